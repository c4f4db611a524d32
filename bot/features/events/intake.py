"""Takes an event from any sender. It returns only once the event is committed."""

import json
import secrets
from enum import StrEnum
from typing import Any

from bot.features.outreach import queue
from bot.runtime import letters
from bot.runtime.services import Services
from storage import expiring_keys
from storage.expiring_keys import Key
from storage.outreach import Outcome
from tools.values import from_json

MAX_BYTES, _DEEPEST = 2**20, 64
REPEAT_SECONDS = 12 * 3600  # shorter than a day, so that a daily event which always says the same is told daily


class Unreadable(Exception):
    pass


class Fate(StrEnum):
    ACCEPTED = "accepted"
    WAITING = "waiting"  # for the end of quiet hours, or for the shop to say whose account it is
    DUPLICATE = "duplicate"
    IGNORED = "ignored"  # its `when` does not hold
    INCOMPLETE = "incomplete"
    MUTED = "muted"
    UNREACHABLE = "unreachable"


_FATES = {
    None: Fate.IGNORED,
    Outcome.SENT: Fate.ACCEPTED,
    Outcome.WAITING: Fate.WAITING,
    Outcome.INCOMPLETE: Fate.INCOMPLETE,
    Outcome.MUTED: Fate.MUTED,
}


def parse(body: bytes) -> dict[str, Any]:
    """Raises Unreadable."""
    if len(body) > MAX_BYTES:
        raise Unreadable(f"An event may have at most {MAX_BYTES:,} bytes.")
    try:
        event = from_json(body.decode(json.detect_encoding(body)))
    except (ValueError, RecursionError) as error:
        raise Unreadable(f"The event is not JSON: {getattr(error, 'msg', 'it is not UTF-8 text')}.") from None
    if not isinstance(event, dict):
        raise Unreadable('An event must be one JSON object, such as {"order": "A1"}.')
    level: list[Any] = [event]
    for _ in range(_DEEPEST):
        inside = (one.values() if isinstance(one, dict) else one for one in level)
        if not (level := [one for values in inside for one in values if isinstance(one, dict | list)]):
            return event
    raise Unreadable(f"An event may be nested at most {_DEEPEST} levels deep.")


async def accept(
    services: Services, name: str, event: dict[str, Any], key: str | None = None, *, may_recur: bool = False
) -> Fate:
    """Without `once_per`, `key` says which events are the same: for good, or for a while if they `may_recur`."""
    settings, kind = services.config.settings.events[name], f"events.{name}"
    recent = letters.digest(kind, key) if may_recur and not settings.once_per else None
    async with services.database.transaction() as tx:
        if recent and not await expiring_keys.add(tx, Key.EVENT, recent, REPEAT_SECONDS):
            return Fate.DUPLICATE
        lasting = key if key and not recent else secrets.token_hex()
        added = await queue.add(services, tx, kind, settings, {"event": event}, lasting)
        fate = _FATES.get(added.outcome, Fate.UNREACHABLE)
        if recent and fate not in (Fate.ACCEPTED, Fate.WAITING):  # nobody was told, so it may be sent again
            await expiring_keys.take(tx, Key.EVENT, recent)
    return Fate.DUPLICATE if fate is Fate.ACCEPTED and not added.is_new else fate


def lacking(services: Services, name: str, event: dict[str, Any]) -> str:
    """The value for want of which an incomplete event was not told."""
    letter = letters.write(name, services.config.settings.events[name], {"event": event}, "")
    return letter.lacks if letter else ""
