"""Open-Meteo's geocoder and forecast, reached as any `http` read is."""

import asyncio
import re
from dataclasses import dataclass
from typing import Any

from cachetools import TTLCache

from tools.contract import Invocation, ToolContext
from tools.errors import Broke, Refused
from tools.kinds import http
from tools.kinds.http.address import web_url
from tools.kinds.http.connection import Connection
from tools.kinds.places.atlas import fold, look_up
from tools.settings import Effect, ToolSettings

CREDIT = ("Open-Meteo", "https://open-meteo.com/")
_POINT = re.compile(r"(-?\d{1,2}(?:\.\d+)?) ?, ?(-?\d{1,3}(?:\.\d+)?)", re.ASCII)
_LARGE_CITY = 100_000
# The geocoder matches a native name only under its own language.
_LANGUAGES = (
    ("[\u3040-\u30ff]", ("ja",)),
    ("[\u3400-\u9fff]", ("zh", "ja")),
    ("[\uac00-\ud7af]", ("ko",)),
    ("[\u0400-\u04ff]", ("ru", "uk")),
    ("[\u0600-\u06ff]", ("ar", "fa")),
    ("[\u0370-\u03ff]", ("el",)),
    ("[\u0590-\u05ff]", ("he",)),
    ("[\u0900-\u097f]", ("hi",)),
    ("[\u0e00-\u0e7f]", ("th",)),
)


class Settings(ToolSettings):
    api_key: str | None = None
    url: str | None = None  # one root that serves /v1/forecast and /v1/search
    geocoding_url: str | None = None


@dataclass(frozen=True)
class Place:
    name: str
    region: str
    country: str
    country_code: str
    latitude: float
    longitude: float
    zone: str | None
    population: int

    @property
    def label(self) -> str:
        return ", ".join(dict.fromkeys(filter(None, (self.name, self.region, self.country))))


def roots(settings: Settings) -> tuple[str, str]:
    """Of the forecast and of the geocoder. Paying customers have hosts of their own."""
    prefix = "https://customer-" if settings.api_key else "https://"
    geocoder = settings.geocoding_url or settings.url or f"{prefix}geocoding-api.open-meteo.com"
    return settings.url or f"{prefix}api.open-meteo.com", geocoder


class Endpoint:
    def __init__(
        self, key: str, root: str, path: str, names: tuple[str, ...], settings: Settings, context: ToolContext
    ) -> None:
        url = web_url(key, root.rstrip("/").removesuffix(path).removesuffix("/v1"))
        url = url.update_query(apikey=settings.api_key) if settings.api_key else url
        query = {name: f"{{{name}}}" for name in names}
        request = http.Settings(effect=Effect.READ, url=path, query=query, timeout_seconds=settings.timeout_seconds)
        self._action = http.HttpAction(request, Connection(url), context)

    async def get(self, **query: object) -> dict[str, Any]:
        if not isinstance(answer := await self._action.run(Invocation(query)), dict):
            raise unreadable()
        return answer


def unreadable() -> Broke:
    return Broke("The service's answer could not be read.", "The reply is not in Open-Meteo's format; check url.")


class Geocoder:
    def __init__(self, settings: Settings, context: ToolContext) -> None:
        key = "geocoding_url" if settings.geocoding_url else "url"
        self._endpoint = Endpoint(
            key, roots(settings)[1], "/v1/search", ("name", "count", "language"), settings, context
        )
        self._known: TTLCache[str, list[Place]] = TTLCache(maxsize=1000, ttl=86_400)

    async def find(self, name: str) -> list[Place]:
        """At least one place: the likeliest, then its namesakes."""
        name = " ".join(name.replace("，", ",").split())
        if point := _POINT.fullmatch(name):  # a location that the user shared
            return [Place(name, "", "", "", float(point[1]), float(point[2]), None, 0)]
        if (places := self._known.get(name)) is None:
            if not (places := await self._find(name)):
                raise Refused(f'No place named "{name}" was found. Try its English name, as "City" or "City, Country".')
            self._known[name] = places
        return places

    async def _find(self, name: str) -> list[Place]:
        places = await self._search(name)
        city, _, qualifier = (part.strip() for part in name.partition(","))
        if qualifier:
            return _within(qualifier, places) or places or _within(qualifier, await self._search(city))
        if not places or places[0].population < _LARGE_CITY:
            # Under its native name, a capital may be missing while villages of that name are listed.
            for entry in (await asyncio.to_thread(look_up, name))[:1]:
                if entry.city and fold(entry.city) != fold(name):
                    return await self._search(entry.city) or places
        return places

    async def _search(self, name: str) -> list[Place]:
        for language in next((codes for script, codes in _LANGUAGES if re.search(script, name)), ("en",)):
            answer = await self._endpoint.get(name=name, count=20, language=language)
            try:
                places = [_place(result) for result in answer.get("results") or ()]
            except (KeyError, TypeError, ValueError):
                raise unreadable() from None
            if places:  # the geocoder also lists names that merely begin alike
                return [place for place in places if _is_candidate(place, name, places[0])]
        return []


def _is_candidate(place: Place, name: str, first: Place) -> bool:
    return fold(place.name) in (fold(first.name), fold(name.partition(",")[0]))


def _within(qualifier: str, places: list[Place]) -> list[Place]:
    wanted = {fold(part) for part in qualifier.split(",")}
    return [place for place in places if wanted <= {fold(place.region), fold(place.country), fold(place.country_code)}]


def _place(result: dict[str, Any]) -> Place:
    return Place(
        name=result["name"],
        region=result.get("admin1") or "",
        country=result.get("country") or "",
        country_code=result.get("country_code") or "",
        latitude=float(result["latitude"]),
        longitude=float(result["longitude"]),
        zone=result.get("timezone"),
        population=int(result.get("population") or 0),
    )
