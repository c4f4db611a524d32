"""Cron as Unix reads it. At a clock change, a fixed time fires once: never twice, and never not at all."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, tzinfo
from itertools import pairwise

from cronsim import CronSim, CronSimError

_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
_UP_TO_SUNDAY = re.compile(r"\b([1-6]|mon|tue|wed|thu|fri|sat)-(?:sun|0)\b")
_HOW = 'use five fields (minute, hour, day, month, weekday), such as "0 8 * * mon-fri".'
_DAY_MINUTES = 1440


def checked_cron(text: str) -> str:
    """Returns the form that the other functions take. An error's text is shown after the setting's name."""
    fields = _NICKNAMES.get(text.strip().lower(), text).lower().split()
    if len(fields) != 5:
        raise ValueError(f'is "{text}"; {_HOW}')
    cron = " ".join([*fields[:4], _UP_TO_SUNDAY.sub(r"\1-7", fields[4])])
    try:
        first = next(CronSim(cron, datetime.now(UTC)), None)
    except CronSimError as error:
        raise ValueError(f'is "{text}", which has a {str(error).lower()}; {_HOW}') from None
    if first is None:
        raise ValueError(f'is "{text}", which names no day that exists.')
    return cron


def firings(cron: str, zone: tzinfo, after: float) -> Iterator[float]:
    for local in CronSim(cron, datetime.fromtimestamp(after, zone)):
        # When an hour is repeated, 01:30 of its first pass is earlier than 01:10 of its second.
        if local.timestamp() > after:
            yield (after := local.timestamp())


def next_firing(cron: str, zone: tzinfo, after: float) -> float:
    return next(firings(cron, zone, after))


def shortest_gap_minutes(cron: str) -> int:
    """Ignores the day, month and weekday fields."""
    parsed = CronSim(cron, datetime.now(UTC))
    times = sorted(hour * 60 + minute for hour in parsed.hours for minute in parsed.minutes)
    return min(later - earlier for earlier, later in pairwise([*times, times[0] + _DAY_MINUTES]))


def in_english(cron: str) -> str:
    return CronSim(cron, datetime.now(UTC)).explain()
