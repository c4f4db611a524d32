"""An operator's scheduled prompts. Each starts an ordinary turn of its user, so a write still needs that user's tap."""

import time
from zoneinfo import ZoneInfo

from bot.conversation import groups
from bot.conversation.alerts import alert_admins
from bot.conversation.visit import Services, Visit
from bot.locales.words import phrase
from bot.schedule.cron import next_firing
from bot.schedule.settings import ScheduledPrompt
from storage import conversations, handoffs, inbox, schedules
from storage.schedules import Plan


async def fire_due(services: Services) -> None:
    database, settings, now = services.database, services.setup.settings, time.time()
    plans = await schedules.plans(database)
    for name in plans.keys() - settings.schedules.keys():
        async with database.transaction() as tx:  # if it comes back, it is new
            await schedules.remove(tx, name)
    for name, schedule in settings.schedules.items():
        zone = ZoneInfo(schedule.timezone or settings.bot.timezone)
        plan, timing = plans.get(name), f"{schedule.cron} {zone}"
        if not plan or plan.timing != timing:
            async with database.transaction() as tx:
                await schedules.plan(tx, name, timing, next_firing(schedule.cron, zone, now))
        elif plan.due_at <= now:
            await _fire(services, schedule, plan, next_firing(schedule.cron, zone, now))


async def _fire(services: Services, schedule: ScheduledPrompt, plan: Plan, following: float) -> None:
    if schedule.chat > 0 and await handoffs.open_for(services.database, schedule.chat):
        return  # it stays due until staff hand back
    async with services.database.transaction() as tx:
        chat_id = await groups.current_id(tx, schedule.chat)
        conversation = await conversations.enter(tx, schedule.user_id, chat_id, schedule.topic or 0)
        # Asked again under the conversation's lock.
        if (chat_id > 0 and await handoffs.open_for(tx, chat_id)) or not await schedules.move(tx, plan, following):
            return
        if not (await Visit.of(services, tx, conversation)).person.roles:
            alert = phrase("⚠️ The scheduled prompt {name} was skipped: user {user} is blocked.")
            await alert_admins(
                services, tx, f"schedule {plan.name}", 3600, alert, name=plan.name, user=schedule.user_id
            )
        elif not any(item.body.get("schedule") == plan.name for item in await inbox.waiting(tx, conversation.id)):
            body = {"text": schedule.prompt, "sent_at": time.time(), "schedule": plan.name}
            await inbox.add(tx, conversation.id, inbox.Kind.MESSAGE, body)
