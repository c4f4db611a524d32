"""The time in a city or zone. Known names are answered offline; a name with several times is never guessed."""

import asyncio
from datetime import timedelta, tzinfo
from functools import lru_cache
from typing import Any
from zoneinfo import ZoneInfo

from tools.contract import Action, Invocation, ToolContext
from tools.errors import Refused, ToolError
from tools.kinds.places import zones
from tools.kinds.places.atlas import describe, look_up
from tools.kinds.places.open_meteo import CREDIT, Geocoder, Settings
from tools.settings import Effect

__all__ = ["Settings", "build"]

Choice = tuple[str, tzinfo]  # a place, and its zone
_CLEARLY_LARGER = 10  # a city with this many times the people of any namesake is the one that is meant


def build(settings: Settings, context: ToolContext) -> Action:
    return Clock(Geocoder(settings, context), context.timezone)


class Clock(Action):
    description = "Get the current date and time in a city or time zone."
    effect = Effect.READ
    harmless = True
    schema = {
        "properties": {
            "city": {
                "type": "string",
                "maxLength": 100,
                "description": 'Such as "Tokyo", "Portland, Maine" or "Europe/Paris". Omit it for our local time.',
            }
        }
    }

    def __init__(self, geocoder: Geocoder, home: str) -> None:
        self._geocoder = geocoder
        self._home = home

    async def run(self, invocation: Invocation) -> Any:
        if not (name := (invocation.values.get("city") or "").strip()):
            return _reading(self._home, ZoneInfo(self._home))
        if choices := await asyncio.to_thread(_offline, name):
            return _reading(*_only(name, choices))
        return await self._geocoded(name)

    async def _geocoded(self, name: str) -> dict[str, Any]:
        try:
            places = await self._geocoder.find(name)
        except ToolError as error:
            raise Refused(f"{error.message} An IANA zone, such as Europe/Paris, always works.", error.detail) from None
        largest = max(place.population for place in places)
        likely = [place for place in places if place.population * _CLEARLY_LARGER >= largest]
        choices = await asyncio.to_thread(
            lambda: [(place.label, zone) for place in likely if (zone := zones.zone_named(place.zone or ""))]
        )
        if not choices:
            raise Refused(f'The time zone of "{name}" is not known. Give a city there, or an IANA zone.')
        return _reading(*_only(name, choices)) | {"place_found_by": CREDIT[0]}


@lru_cache(maxsize=1000)
def _offline(name: str) -> list[Choice]:
    if zone := zones.zone_named(name):
        return [(str(zone), zone)]
    return [(describe(entry), ZoneInfo(entry.zone)) for entry in look_up(name)]


def _only(name: str, choices: list[Choice]) -> Choice:
    now = zones.now()
    by_offset: dict[timedelta | None, Choice] = {}
    for choice in choices:
        by_offset.setdefault(now.astimezone(choice[1]).utcoffset(), choice)
    if len(by_offset) > 1:
        options = "; ".join(f"{place} ({zone})" for place, zone in by_offset.values())
        raise Refused(f'"{name}" has more than one time, as in: {options}. Ask which is meant, then give its zone.')
    return choices[0]


def _reading(place: str, zone: tzinfo) -> dict[str, Any]:
    local = zones.now().astimezone(zone)
    return {
        "place": place,
        "timezone": str(zone),
        "date": f"{local:%Y-%m-%d}",
        "weekday": f"{local:%A}",
        "time": f"{local:%H:%M:%S}",
        "utc_offset": local.isoformat(timespec="seconds")[19:],
    }
