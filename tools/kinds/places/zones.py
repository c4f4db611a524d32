"""Time zones by their IANA name or their offset, and the clock."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

_OFFSET = re.compile(r"(?:UTC|GMT)(?:\s*([+-])(0?\d|1[0-4])(?::?([0-5]\d))?)?", re.I)


def now() -> datetime:
    return datetime.now(UTC)


@cache
def _zone_names() -> dict[str, str]:
    # Without the bare ones: the zone called EST ignores summer time, which people who say EST do not.
    return {name.lower(): name for name in available_timezones() if "/" in name}


def zone_named(name: str) -> tzinfo | None:
    """The first use lists the zone files, so call it in a thread."""
    if offset := _OFFSET.fullmatch(name.replace("−", "-")):
        ahead = timedelta(hours=int(offset[2] or 0), minutes=int(offset[3] or 0))
        return timezone(-ahead if offset[1] == "-" else ahead)
    known = _zone_names().get(name.lower().replace(" ", "_")) if "/" in name else None
    return ZoneInfo(known) if known else None
