"""Open-Meteo's forecast for a city. The result names the place that matched, and its dates are that place's."""

from collections.abc import Mapping
from datetime import date, timedelta, timezone
from typing import Any
from zoneinfo import ZoneInfo

from tools.contract import Action, Invocation, ToolContext
from tools.errors import Refused
from tools.kinds.places import zones
from tools.kinds.places.open_meteo import CREDIT, Endpoint, Geocoder, Place, Settings, roots, unreadable
from tools.settings import Effect

__all__ = ["Settings", "build"]

_DAYS_AHEAD = {"today": 0, "now": 0, "tomorrow": 1, "今天": 0, "明天": 1, "后天": 2}
_CURRENT = {
    "temperature_2m": "temperature_c",
    "apparent_temperature": "feels_like_c",
    "relative_humidity_2m": "humidity_percent",
    "wind_speed_10m": "wind_kmh",
}
_DAILY = {
    "temperature_2m_max": "high_c",
    "temperature_2m_min": "low_c",
    "precipitation_sum": "precipitation_mm",
    "precipitation_probability_max": "precipitation_chance_percent",
}
_QUERY = {
    "timezone": "auto",
    "forecast_days": 16,
    "current": ",".join([*_CURRENT, "weather_code"]),
    "daily": ",".join([*_DAILY, "weather_code"]),
}
_CONDITIONS = {
    0: "clear", 1: "mostly clear", 2: "partly cloudy", 3: "overcast", 45: "fog", 48: "freezing fog",
    51: "light drizzle", 53: "drizzle", 55: "heavy drizzle", 56: "light freezing drizzle", 57: "freezing drizzle",
    61: "light rain", 63: "rain", 65: "heavy rain", 66: "light freezing rain", 67: "freezing rain",
    71: "light snow", 73: "snow", 75: "heavy snow", 77: "snow grains",
    80: "light showers", 81: "showers", 82: "violent showers", 85: "light snow showers", 86: "heavy snow showers",
    95: "thunderstorm", 96: "thunderstorm with hail", 99: "thunderstorm with heavy hail",
}  # fmt: skip


def build(settings: Settings, context: ToolContext) -> Action:
    forecast = Endpoint(
        "url", roots(settings)[0], "/v1/forecast", ("latitude", "longitude", *_QUERY), settings, context
    )
    return Weather(Geocoder(settings, context), forecast)


class Weather(Action):
    description = "Get a city's weather: now, or on a day up to 15 days ahead. Tell the user which place matched."
    effect = Effect.READ
    harmless = True
    credit = CREDIT
    schema = {
        "properties": {
            "city": {
                "type": "string",
                "minLength": 1,
                "maxLength": 100,
                "description": 'Best in English, such as "Tokyo" or "Paris, Texas"; or "latitude, longitude".',
            },
            "date": {"type": "string", "description": "YYYY-MM-DD, today or tomorrow, in that city. Default: today."},
        },
        "required": ["city"],
    }

    def __init__(self, geocoder: Geocoder, forecast: Endpoint) -> None:
        self._geocoder = geocoder
        self._forecast = forecast

    def check(self, values: Mapping[str, Any]) -> None:
        _wanted(values)

    async def run(self, invocation: Invocation) -> Any:
        wanted = _wanted(invocation.values)
        place, *namesakes = await self._geocoder.find(invocation.values["city"])
        answer = await self._forecast.get(latitude=place.latitude, longitude=place.longitude, **_QUERY)
        try:
            report = _report(place, wanted, answer)
        except (LookupError, TypeError, ValueError, AttributeError):
            raise unreadable() from None
        others = list(dict.fromkeys(other.label for other in namesakes if other.label != place.label))
        return report | ({"other_places_of_that_name": others[:3]} if others else {}) | {"source": CREDIT[0]}

    async def probe(self) -> None:
        await self.run(Invocation({"city": "Tokyo"}))


def _wanted(values: Mapping[str, Any]) -> date | timedelta:
    text = (values.get("date") or "").strip().lower() or "today"
    if text in _DAYS_AHEAD:
        return timedelta(days=_DAYS_AHEAD[text])
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise Refused("date must be YYYY-MM-DD, today or tomorrow.") from None


def _report(place: Place, wanted: date | timedelta, answer: dict[str, Any]) -> dict[str, Any]:
    zone = ZoneInfo(place.zone) if place.zone else timezone(timedelta(seconds=answer["utc_offset_seconds"]))
    today = zones.now().astimezone(zone).date()
    day = today + wanted if isinstance(wanted, timedelta) else wanted
    days = answer["daily"]["time"]
    if day.isoformat() not in days:
        raise Refused(f"There is no forecast for {day}. In {place.label} it covers {days[0]} to {days[-1]}.")
    index = days.index(day.isoformat())
    forecast = {name: column[index] for name, column in answer["daily"].items()}
    report = {"place": place.label, "timezone": str(zone), "date": day.isoformat(), "weekday": f"{day:%A}"}
    current = {"now": _figures(answer["current"], _CURRENT)} if day == today and "current" in answer else {}
    return {**report, **current, "day": _figures(forecast, _DAILY)}


def _figures(given: Mapping[str, Any], names: Mapping[str, str]) -> dict[str, Any]:
    figures = {"conditions": _CONDITIONS.get(given.get("weather_code", -1))}
    figures |= {ours: given.get(theirs) for theirs, ours in names.items()}
    return {name: value for name, value in figures.items() if value is not None}
