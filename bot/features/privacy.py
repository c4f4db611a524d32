"""/export, /forget, and how long things are kept."""

import asyncio
import gzip
import secrets
import time
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Any

import orjson

from bot.conversation import confirming, reports
from bot.conversation.incoming import Tap, Written
from bot.conversation.outgoing import Button, Card, File, Span
from bot.conversation.visit import Change, Command, Context, Feature, Services, Visit
from bot.features.identity import code_mark
from bot.locales.words import Words, phrase
from storage import audit, confirmations, conversations, counters, history, inbox, marks, outbox, users
from storage.database import Queries
from storage.json_text import load

_EXPORT, _FORGET = "export", "forget"
_EXPORT_EVERY_SECONDS = 60
_PLAIN_UP_TO_BYTES = 10_000_000
_BATCH = 500  # rows deleted in one transaction, so that chats are never held up
_DAY_SECONDS = 86_400


async def _ask_to_export(visit: Visit, _message: Written) -> None:
    if await marks.place(visit.tx, f"export:{visit.person.id}", _EXPORT_EVERY_SECONDS):
        await inbox.add(visit.tx, visit.conversation.id, inbox.Kind.ERRAND, {}, errand=_EXPORT)
    else:
        await visit.say("You have just had an export. Please wait a minute.")


async def _export(context: Context, _item: inbox.Item) -> Change:
    database, person = context.services.database, context.person
    data = {
        "profile": person.identity
        | {"name": person.user.name, "language": person.user.language, "timezone": person.user.timezone},
        "roles": sorted(person.roles),
        "conversations": [
            await _messages(context, one) for one in await conversations.ids_of_user(database, person.id)
        ],
        "writes": await _writes(database, person.id),
    }
    for contribute in context.services.features.exports:
        data |= await contribute(database, person.id)
    file = File("my-data.json", orjson.dumps(data, option=orjson.OPT_INDENT_2))
    if len(file.content) > _PLAIN_UP_TO_BYTES:
        file = File("my-data.json.gz", await asyncio.to_thread(gzip.compress, file.content))

    async def send(visit: Visit) -> None:
        await visit.send(file)

    return send


def _iso(at: float) -> str:
    return datetime.fromtimestamp(at, UTC).isoformat(timespec="seconds")


async def _messages(context: Context, conversation_id: int) -> list[dict[str, Any]]:
    tools, messages = context.setup.config.toolbox.tools, []
    for row in await history.after(context.services.database, conversation_id, 0):
        body = {key: value for key, value in load(row["body"]).items() if value and key not in ("opaque", "origin")}
        if row["role"] == "tool" and not reports.may_see_raw(context, tools.get(body["name"])):
            body.pop("content", None)
        messages.append({"time": _iso(row["at"]), "role": row["role"], **body})
    return messages


async def _writes(db: Queries, user_id: int) -> list[dict[str, Any]]:
    """As their cards showed them, without the values that only the operator sees."""
    return [
        {"time": _iso(one.created_at), "tool": one.tool, "arguments": one.proposal["arguments"], "state": one.state}
        for one in await confirmations.of_user(db, user_id)
    ]


async def _ask_to_forget(visit: Visit, _message: Written) -> None:
    await confirming.withdraw_pending(visit)
    token = secrets.token_urlsafe(12)
    await marks.place(visit.tx, f"forget:{visit.person.id}:{token}", visit.setup.limits.confirmation_seconds)
    await visit.send(_question(visit.words, token))


def _question(words: Words, token: str) -> Card:
    question = words(
        "Erase our conversations and what I know about you? This cannot be undone. "
        "The record of changes that you asked for, such as refunds, is kept."
    )
    buttons = [
        Button(words("Confirm"), f"{_FORGET}:y:{token}", "danger"),
        Button(words("Cancel"), f"{_FORGET}:n:{token}"),
    ]
    return Card(f"forget:{token}", [Span(question)], [], [buttons])


async def _on_tap(visit: Visit, tap: Tap) -> str:
    decision, _, token = tap.data.removeprefix(f"{_FORGET}:").partition(":")
    if await marks.take(visit.tx, f"forget:{visit.person.id}:{token}") is None:
        return visit.words("This button no longer works.")
    if decision == "y":
        await _forget(visit)
        await visit.say("Done. I have erased our conversations and what I knew about you.")
    else:
        await visit.say("Nothing was erased.")
    await visit.services.outbox.update(visit.tx, visit.address, replace(_question(visit.words, token), buttons=[]))
    return ""


async def _forget(asker: Visit) -> None:
    services, tx, user_id = asker.services, asker.tx, asker.person.id
    for conversation_id in await conversations.ids_of_user(tx, user_id):
        visit = await Visit.to(services, tx, conversation_id)
        await confirming.withdraw_pending(visit)
        await conversations.interrupt(tx, visit.conversation)
        await conversations.save_prompt(tx, visit.conversation, None)
        await inbox.erase(tx, conversation_id)
        await conversations.start_history_after(
            tx, visit.conversation, await history.erase(tx, conversation_id), None, afresh=True
        )
        services.windows.drop(conversation_id)
    await outbox.erase(tx, user_id)
    await audit.erase_reads(tx, user_id)
    await users.erase_identity(tx, user_id)
    await marks.take(tx, code_mark(user_id))
    for erase in services.features.erasers:
        await erase(tx, user_id)
    await audit.record(tx, audit.Entry(user_id, "/forget", "admin", "ok"))
    services.spawn(services.database.scrub())


async def apply_retention(services: Services) -> None:
    database, retention, now = services.database, services.setup.settings.retention, time.time()
    async with database.transaction() as tx:
        await marks.purge(tx)
        await counters.purge(tx, (datetime.now(UTC) - timedelta(days=3)).date().isoformat())
    if retention.history_days:
        before = now - retention.history_days * _DAY_SECONDS
        for conversation_id, turn_id in await history.last_turns_before(database, before):
            await _erase_old_turns(services, conversation_id, turn_id)
        async with database.transaction() as tx:
            await inbox.purge_news(tx, before)
        await _purge_audit(services, writes=False, before=before)
    if retention.writes_days:
        # A day at least: that is how far back a card looks for an identical write.
        before = now - max(retention.writes_days, 1) * _DAY_SECONDS
        await _purge_audit(services, writes=True, before=before)
        purged = _BATCH
        while purged == _BATCH:
            async with database.transaction() as tx:
                purged = await confirmations.purge(tx, before, _BATCH)


async def _erase_old_turns(services: Services, conversation_id: int, turn_id: int) -> None:
    async with services.database.transaction() as tx:
        conversation = await conversations.lock(tx, conversation_id)
        if conversation.turn and conversation.turn["id"] <= turn_id:  # still waiting for an identity
            await confirming.withdraw_pending(await Visit.of(services, tx, conversation))
            await conversations.interrupt(tx, conversation)
        last_id = max(await history.erase(tx, conversation_id, turn_id), conversation.history_after)
        # A summary retells what has just been erased.
        await conversations.start_history_after(tx, conversation, last_id, None)


async def _purge_audit(services: Services, *, writes: bool, before: float) -> None:
    while ids := await audit.older_than(services.database, writes=writes, before=before, limit=_BATCH):
        async with services.database.transaction() as tx:
            await audit.remove(tx, ids)


FEATURE = Feature(
    commands=[
        Command("export", phrase("Get a copy of your data"), _ask_to_export),
        Command("forget", phrase("Erase your data"), _ask_to_forget),
    ],
    taps={_FORGET: _on_tap},
    errands={_EXPORT: _export},
    jobs=[(3600, apply_retention)],
)
