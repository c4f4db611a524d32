"""Cities, countries and zone names in the major languages, offline, from Babel's copy of CLDR."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from babel import Locale
from babel.core import get_global

from tools.kinds.places.supplement import BEST_KNOWN, COUNTRY_ZONE, MAIN_ZONE, MORE_CITIES, NAMESAKES, OTHER_NAMES

_ENGLISH = ("en",)
_OTHERS = ("zh", "zh_Hant", "ja", "ko", "ru", "uk", "es", "pt", "fr", "de", "it", "tr", "ar", "fa", "hi", "id", "vi")
_NOISE = re.compile(r"[\u0300-\u036f\s_.'’,()·・-]")
_SUFFIX = re.compile(r"(市|时间|時間| time)$", re.I)


@dataclass(frozen=True)
class Entry:
    zone: str
    city: str | None = None  # in English; None for a country or a zone's own name


def fold(name: str) -> str:
    """The same for São Paulo, sao paulo and Sao_Paulo."""
    return _NOISE.sub("", unicodedata.normalize("NFKD", name).casefold())


def look_up(name: str) -> list[Entry]:
    """Everything that the name may mean. The first use of a language reads files, so call it in a thread."""
    if found := _named(name):
        return found
    city, _, country = name.replace("，", ",").rpartition(",")
    countries = {country_code(entry.zone) for entry in _named(country) if not entry.city} if city else set()
    return [entry for entry in _named(city) if entry.city and country_code(entry.zone) in countries] if city else []


def country_code(zone: str) -> str:
    return str(get_global("zone_territories").get(zone, ""))


def describe(entry: Entry) -> str:
    country = Locale("en").territories.get(country_code(entry.zone))
    city = entry.city or _city_of(entry.zone)
    return f"{city}, {country}" if country and country not in city and city not in country else city


def _named(name: str) -> list[Entry]:
    keys = fold(name), fold(_SUFFIX.sub("", name.strip()))
    for languages in (_ENGLISH, _OTHERS):
        for key in keys:
            if found := _index(languages).get(key):
                return found
    return []


@cache
def _index(languages: tuple[str, ...]) -> dict[str, list[Entry]]:
    """A name belongs to the first sort of thing that has it: Москва is a city before it is a zone's name."""
    locales = [Locale.parse(language) for language in languages]
    index: dict[str, list[Entry]] = {}
    for names in (_supplement(), _cities(locales), _countries(locales), _zone_names(locales)):
        tier: dict[str, list[Entry]] = {}
        for name, entry in names:
            if entry not in (entries := tier.setdefault(fold(name), [])):
                entries.append(entry)
        index = tier | index
    return index


def _city_of(zone: str) -> str:
    return zone.rpartition("/")[2].replace("_", " ")


def _supplement() -> Iterator[tuple[str, Entry]]:
    for zone, cities in MORE_CITIES.items():
        for spellings in (city.split("|") for city in cities):
            yield from ((name, Entry(zone, spellings[0])) for name in spellings)
    for names, zones in OTHER_NAMES.items():
        yield from ((name, Entry(zone)) for name in names.split("|") for zone in zones)


def _cities(locales: list[Locale]) -> Iterator[tuple[str, Entry]]:
    namesakes = NAMESAKES.split()
    for zone in get_global("zone_territories"):
        if zone.startswith("Etc/") or "/" not in zone or zone.rpartition("/")[2] in namesakes:
            continue
        entry = Entry(zone, _city_of(zone))
        yield _city_of(zone), entry
        yield from ((city, entry) for locale in locales if (city := locale.time_zones.get(zone, {}).get("city")))


def _countries(locales: list[Locale]) -> Iterator[tuple[str, Entry]]:
    best_known = BEST_KNOWN.split()
    for code, zones in get_global("territory_zones").items():
        in_order = sorted(zones, key=lambda zone: zone.rpartition("/")[2] not in best_known)
        entries = [Entry(zone) for zone in ([COUNTRY_ZONE[code]] if code in COUNTRY_ZONE else in_order)]
        names = {locale.territories.get(code) for locale in locales} if code.isalpha() else ()
        yield from ((name, entry) for name in names if name for entry in entries)


def _zone_names(locales: list[Locale]) -> Iterator[tuple[str, Entry]]:
    for zone, family in get_global("meta_zones").items():
        if MAIN_ZONE.get(family, zone) == zone:
            for locale in locales:
                yield from ((name, Entry(zone)) for name in locale.meta_zones.get(family, {}).get("long", {}).values())
