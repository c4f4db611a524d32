"""From what a user types to IANA zones, offline. The first use reads files, so call it in a thread."""

import re
from datetime import UTC, datetime, timedelta
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from tools.kinds.places.zones import zone_named

_BARE_OFFSET = re.compile(r"[+−-]\d")
_LONGEST_NAME = 100


@cache
def load_places() -> None:
    """After this, a lookup is quick enough for the event loop."""
    zones_meant("no/such place")
    zones_meant("+5:30")


def places_are_loaded() -> bool:
    return bool(load_places.cache_info().currsize)


def zones_meant(text: str) -> list[str]:
    """One zone for each clock that the text may mean."""
    from tools.kinds.places.atlas import look_up

    name = text.strip().rstrip(".!。")
    if not name or len(name) > _LONGEST_NAME:
        return []
    zone = zone_named(f"UTC{name}" if _BARE_OFFSET.match(name) else name)
    if isinstance(zone, ZoneInfo):
        return [zone.key]
    if zone:
        return _with_offset(zone.utcoffset(None) or timedelta())
    by_clock: dict[tuple[timedelta | None, ...], str] = {}
    for entry in look_up(name):
        by_clock.setdefault(_clock(entry.zone), entry.zone)
    return list(by_clock.values())


def _clock(zone: str) -> tuple[timedelta | None, ...]:
    """Its offsets in winter and in summer."""
    year = datetime.now(UTC).year
    return tuple(ZoneInfo(zone).utcoffset(datetime(year, month, 15)) for month in (1, 7))


def _with_offset(offset: timedelta) -> list[str]:
    hours, part = divmod(offset, timedelta(hours=1))
    if not part:
        return [f"Etc/GMT{-hours:+}" if hours else "UTC"] if hours >= -12 else []
    # IANA has no plain zones for part hours, so a place stands in: one without summer time, if there is any.
    now = datetime.now(UTC)
    places = [zone for zone in _part_hour_zones() if now.astimezone(ZoneInfo(zone)).utcoffset() == offset]
    return sorted(places, key=lambda zone: (len(set(_clock(zone))), zone != "Asia/Kolkata", zone))[:1]


@cache
def _part_hour_zones() -> list[str]:
    hour = timedelta(hours=1)
    return [zone for zone in available_timezones() if "/" in zone and (_clock(zone)[0] or hour) % hour]
