"""The whole bot behind the loopback Bot API, with people who tap the first button of every card."""

import asyncio

from benchmarks.eval.business import tables_of
from benchmarks.eval.cases import NAMES, NOW
from benchmarks.eval.judge import MARK
from bot.app import running
from bot.playground.server import BotApiServer

_DATE = int(NOW.timestamp())
_FORWARDED = {"forward_origin": {"type": "hidden_user", "sender_user_name": "Service", "date": _DATE}}
_BUSY = "SELECT 1 FROM conversations WHERE due_at IS NOT NULL UNION ALL SELECT 1 FROM outbox"
_PATIENCE_SECONDS = 120  # for the bot itself; the model may take as long as it needs
_POLL_SECONDS = 0.05


async def converse(case, business, model, recording):
    """Yields, for each of the case's messages, what the person saw and what was written."""
    async with BotApiServer(record_calls=False) as telegram:
        environment = {"TELEGRAM_BOT_TOKEN": telegram.token, "TELEGRAM_API_URL": telegram.url}
        person = telegram.person(case.user, first_name=NAMES.get(case.user, "Jo"), language_code=case.language)
        staff = {one for holders in tables_of(case.business)["roles"].values() for one in holders} - {case.user}
        people = [person, *(telegram.person(one, first_name=NAMES[one], started=True) for one in sorted(staff))]
        tapped = set()
        async with running(business.config(model, recording.url, environment)) as app:
            for message in case.messages:
                before, writes, card = len(person.messages), [], ""
                person.send(message.say, date=_DATE, **(_FORWARDED if message.forwarded else {}))
                while True:
                    await _until_quiet(telegram, app, recording)
                    if changes := business.changes():
                        writes.append({"changes": changes, "card": card})
                    if not (waiting := _open_cards(people, tapped)):
                        break
                    reader, shown = waiting[0]
                    tapped.add(shown)
                    card = shown.text
                    await reader.tap_data(shown, shown.buttons[0]["callback_data"]).answered(_PATIENCE_SECONDS)
                seen = [_as_seen(one, is_card=one in tapped) for one in person.messages[before:]]
                yield {"seen": seen, "writes": writes}


def _open_cards(people, tapped):
    """Approvers' first, so that each write is finished before the next is confirmed."""
    return [
        (reader, message)
        for reader in reversed(people)
        for message in reader.messages
        if message not in tapped
        and message.buttons
        and not message.buttons[0].get("callback_data", "retry").startswith("retry")
    ]


async def _until_quiet(telegram, app, recording):
    for _ in range(int(_PATIENCE_SECONDS / _POLL_SECONDS)):
        await asyncio.sleep(_POLL_SECONDS)
        while recording.is_waiting:
            await asyncio.sleep(_POLL_SECONDS)
        if not telegram.unacknowledged and not await app.database.all(_BUSY):
            return
    raise TimeoutError(f"The bot never came to rest.\n{telegram.transcript()}")


def _as_seen(message, *, is_card):
    """Without the raw results, which are folded away under an answer. The footer is its last line, in italics."""
    units = message.text.encode("utf-16-le")
    folded = [2 * one["offset"] for one in message.entities if one["type"] == "expandable_blockquote"]
    text = units[: min(folded, default=None)].decode("utf-16-le").strip()
    italics = [
        units[2 * one["offset"] : 2 * (one["offset"] + one["length"])].decode("utf-16-le")
        for one in message.entities
        if one["type"] == "italic"
    ]
    last = text.rpartition("\n")[2]
    has_footer = not is_card and not last.startswith(MARK) and any(one.endswith(last) for one in italics)
    return {"text": text, "is_card": is_card, "footer": last if has_footer else ""}
