"""Polls watches through the gate, as their users. Each tool has its own pollers, so a slow one holds up no other."""

import logging
from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

from bot.chat.outgoing import Notice, Span
from bot.chat.text import visible
from bot.features.schedule import watched
from bot.features.schedule.notifications import lock_private_chat, tell_model
from bot.features.schedule.watches import WATCH, audiences_of, buttons, subject, tell_model_of
from bot.gate.gate import Gate
from bot.locales.words import phrase
from bot.runtime import access
from bot.runtime.access import Audiences
from bot.runtime.services import Services
from bot.runtime.transactions import LockedConversation
from storage import handoffs, inbox, users, watches
from storage.database import StorageError
from storage.watches import Watch
from tools.errors import Refused, ToolError
from tools.values import as_text, to_json

log = logging.getLogger(__name__)

_POLLERS_PER_TOOL = 8
_SHOWN_CHARACTERS = 3000
_READS_PER_POLL = 2  # the user's account may have to be looked up first


@dataclass(frozen=True, slots=True)
class _Reading:
    value: Any
    digest: str
    audiences: Audiences


async def poll_due(services: Services) -> None:
    due = await watches.count_due_by_tool(services.database, services.now())
    running = Counter(task.get_name() for task in services.background) if due else Counter()
    for tool, count in due.items():
        name = f"watches of {tool}"
        for _ in range(min(count, _POLLERS_PER_TOOL - running[name])):
            services.spawn(_poller(services, tool)).set_name(name)


async def _poller(services: Services, tool: str) -> None:
    config = services.config  # a reload waits for this task before it closes the old tools
    try:
        while services.lease.leads and services.config is config and (watch := await _take(services, tool)):
            await _poll(services, watch)
    except StorageError as error:
        log.warning("watches wait for the database: %s", error)
    except Exception:
        log.exception("a watch of %s failed", tool)


async def _take(services: Services, name: str) -> Watch | None:
    tool, now = services.config.toolbox.tools.get(name), services.now()
    longest_poll = _READS_PER_POLL * tool.settings.timeout_seconds if tool else 0
    async with services.database.transaction() as tx:
        return await watches.take_due(
            tx, name, now, now + longest_poll + services.config.settings.watches.interval_seconds
        )


async def _poll(services: Services, watch: Watch) -> None:
    config = services.config
    gate = Gate(config, config.person(await users.get(services.database, watch.user_id)), private=True)
    reading = await _read(gate, watch) if config.admits(gate.person) else None
    async with services.database.transaction() as tx:
        chat = await lock_private_chat(services, tx, watch.user_id)
        if gate.lookup:  # first, since it may take their account away
            await gate.commit(chat)
        if is_withdrawn := _is_withdrawn(chat, watch) or bool(reading and not chat.viewer.may_see(reading.audiences)):
            reading = None
        after = _after(chat, watch, reading)
        if not await watches.settle(tx, watch, after):
            return
        # A row for every poll that found the same, or failed again, would bury the rest of the audit.
        if not gate.lookup and (after.seen != watch.seen or after.failures == 1 or (reading and watch.failures)):
            await gate.commit(chat)
        if not chat.config.admits(chat.person):
            await watches.remove(tx, watch.user_id, watch.id)
        elif is_withdrawn:
            await _end_withdrawn(chat, after)
        else:
            await _conclude(chat, after, reading if after.changes > watch.changes else None)


def _is_withdrawn(chat: LockedConversation, watch: Watch) -> bool:
    """A tool that is missing may only be down, so that alone ends nothing."""
    tool = chat.config.tool(watch.tool)
    return bool(tool and not (tool.settings.watchable and chat.viewer.may_see(audiences_of(chat, watch))))


async def _end_withdrawn(chat: LockedConversation, watch: Watch) -> None:
    """It is silent for a few checks first, so that a slip in the config does not end everyone's watches."""
    if watch.failures < chat.config.settings.watches.failures_before_notice and watch.expires_at > chat.now():
        return
    await watches.remove(chat.tx, watch.user_id, watch.id)
    tool = chat.config.tool(watch.tool)
    heading = chat.words("This watch has ended, since you no longer have access to it:")
    title = chat.words.known(tool.title) if tool else watch.tool
    await chat.send(Notice([Span(f"🔔 {heading} ", "bold"), Span(title, "quoted")], is_bulk=True))
    await tell_model(chat, f"{WATCH} {watch.id}", {WATCH: watch.id, "ended": "the user no longer has access"})


async def _read(gate: Gate, watch: Watch) -> _Reading | None:
    try:
        value = await watched.read_value(gate, watch.tool, watch.target)
    except ToolError as error:
        if all(entry.outcome == "ok" for entry in gate.entries):  # it was not the tool that failed
            gate.note_refusal(watch.tool, to_json(watch.target.arguments), Refused(error.message))
        return None
    return _Reading(value, watched.digest(value), gate.audiences_of(watch.tool))


def _after(chat: LockedConversation, watch: Watch, reading: _Reading | None) -> Watch:
    due_at = min(chat.now() + chat.config.settings.watches.interval_seconds, watch.expires_at)
    if not reading:
        return replace(watch, due_at=due_at, failures=watch.failures + 1)
    target = watch.target
    is_news = watched.meets_condition(reading.value, target) if target.has_condition else reading.digest != watch.seen
    changes, audiences = watch.changes + is_news, access.encode(reading.audiences)
    return replace(watch, due_at=due_at, failures=0, seen=reading.digest, changes=changes, audiences=audiences)


async def _conclude(chat: LockedConversation, watch: Watch, change: _Reading | None) -> None:
    settings, has_expired = chat.config.settings.watches, watch.expires_at <= chat.now()
    if change:
        is_last = has_expired or watch.target.has_condition or watch.changes >= settings.max_changes
        await _tell_change(chat, watch, change.value, is_last=is_last)
    elif has_expired:
        await watches.remove(chat.tx, watch.user_id, watch.id)
        await chat.send(Notice(_headed(chat, watch, phrase("This watch has expired:")), is_bulk=True))
        await tell_model_of(chat, watch, ended="expired")
    elif watch.failures == settings.failures_before_notice:
        heading = phrase("I have not been able to check this for a while, and will keep trying:")
        await chat.send(Notice(_headed(chat, watch, heading), buttons(chat, watch), is_bulk=True))
        await tell_model_of(chat, watch, problem="Its checks are failing, and the user has been told.")


def _headed(chat: LockedConversation, watch: Watch, heading: str) -> list[Span]:
    return [Span(f"🔔 {chat.words(heading)} ", "bold"), *subject(chat, watch)]


async def _tell_change(chat: LockedConversation, watch: Watch, value: Any, *, is_last: bool) -> None:
    tool = chat.config.toolbox.tools.get(watch.tool)
    text = chat.config.secrets.hide(as_text(value))[: tool.settings.max_result_chars if tool else 0]
    shown = text[:_SHOWN_CHARACTERS] if chat.viewer.may_see_raw(audiences_of(chat, watch)) else None
    spans = _headed(chat, watch, phrase("This has changed:"))
    if shown is not None:
        spans += [Span("\n" + chat.words("Now:") + " "), Span(visible(shown), "value")]
    if tool and tool.action.credit:
        spans.append(Span("\n" + " ".join(tool.action.credit)))
    if is_last:
        await watches.remove(chat.tx, watch.user_id, watch.id)
        spans.append(Span("\n" + chat.words("This watch has ended.")))
    await chat.send(Notice(spans, () if is_last else buttons(chat, watch), is_bulk=True))
    note = "The user has been shown this." if shown is not None else "It has changed. Tell the user what it is now."
    source = chat.words.known(tool.title) if tool and shown is None else ""
    await tell_model_of(chat, watch, source=source, now=text, goes_on=not is_last, note=note)
    if shown is None and not await handoffs.open_for(chat.tx, watch.user_id):
        await inbox.add(chat.tx, chat.conversation.id, inbox.Kind.RESUME)
