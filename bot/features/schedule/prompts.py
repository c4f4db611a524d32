"""An operator's scheduled prompts. Each starts an ordinary turn of its user, so a write still needs that user's tap."""

from zoneinfo import ZoneInfo

from bot.config.cron import next_firing
from bot.config.schedules import ScheduledPrompt
from bot.locales.words import phrase
from bot.runtime import groups
from bot.runtime.alerts import alert_admins
from bot.runtime.queued import QueuedMessage
from bot.runtime.services import Services
from storage import conversations, handoffs, inbox, schedules, users
from storage.clock import NEVER
from storage.database import Queries
from storage.schedules import Plan

_STOPPED = "stopped"  # in place of a timing, so a schedule that can run again starts from then


async def fire_due(services: Services) -> None:
    database, settings, now = services.database, services.config.settings, services.now()
    plans = await schedules.plans(database)
    for name in plans.keys() - settings.schedules.keys():
        async with database.transaction() as tx:  # if it comes back, it is new
            await schedules.remove(tx, name)
    for name, schedule in settings.schedules.items():
        zone = ZoneInfo(schedule.timezone or settings.bot.timezone)
        plan, timing = plans.get(name), f"{schedule.cron} {zone}"
        if alert := await _why_stopped(services, database, schedule):
            if not plan or plan.timing != _STOPPED:
                await _stop(services, name, schedule, alert)
        elif not plan or plan.timing != timing:
            async with database.transaction() as tx:
                await schedules.plan(tx, name, timing, next_firing(schedule.cron, zone, now))
        elif plan.due_at <= now:
            await _fire(services, schedule, plan, next_firing(schedule.cron, zone, now))


async def _why_stopped(services: Services, db: Queries, schedule: ScheduledPrompt) -> str | None:
    """The alert for the admins, if the schedule's group or user has lost access."""
    if not schedule.has_its_chat(services.config.settings.bot.groups):
        return phrase("⚠️ The scheduled prompt {name} has stopped: the group {group} is not in bot.groups.")
    person = services.config.person(await users.get(db, schedule.user_id))
    if person.user.blocked:
        return phrase("⚠️ The scheduled prompt {name} has stopped: user {user} is blocked.")
    return None if person.roles else phrase("⚠️ The scheduled prompt {name} has stopped: user {user} holds no role.")


async def _stop(services: Services, name: str, schedule: ScheduledPrompt, alert: str) -> None:
    async with services.database.transaction() as tx:
        chat_id = await groups.current_id(tx, schedule.chat)
        conversation = await conversations.enter(tx, schedule.user_id, chat_id, schedule.topic or 0)
        for item in await _waiting(tx, conversation.id, name):
            await inbox.remove(tx, item.id)
        if await schedules.plan(tx, name, _STOPPED, NEVER):
            values = {"name": name, "user": schedule.user_id, "group": schedule.chat}
            await alert_admins(services, tx, f"schedule {name}", 0, alert, **values)


async def _fire(services: Services, schedule: ScheduledPrompt, plan: Plan, following: float) -> None:
    if schedule.chat > 0 and await handoffs.open_for(services.database, schedule.chat):
        return  # it stays due until staff hand back
    async with services.database.transaction() as tx:
        chat_id = await groups.current_id(tx, schedule.chat)
        conversation = await conversations.enter(tx, schedule.user_id, chat_id, schedule.topic or 0)
        # Asked again under the conversation's lock.
        if (chat_id > 0 and await handoffs.open_for(tx, chat_id)) or not await schedules.move(tx, plan, following):
            return
        if await _why_stopped(services, tx, schedule):
            return
        if not await _waiting(tx, conversation.id, plan.name):
            body = QueuedMessage(schedule.prompt, services.now(), schedule=plan.name)
            await inbox.add(tx, conversation.id, inbox.Kind.MESSAGE, body)


async def _waiting(db: Queries, conversation_id: int, name: str) -> list[inbox.Item]:
    """A prompt may still be waiting behind an open card."""
    messages = (item for item in await inbox.waiting(db, conversation_id) if item.kind == inbox.Kind.MESSAGE)
    return [item for item in messages if item.read(QueuedMessage).schedule == name]
