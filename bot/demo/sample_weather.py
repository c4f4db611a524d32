"""Made-up weather for a few cities, in Open-Meteo's format. Each place's name says that it is sample data."""

from dataclasses import dataclass
from datetime import timedelta
from zoneinfo import ZoneInfo

from aiohttp import web

from tools.kinds.places import zones

_DAYS = 16
_SKIES = ((2, 10, 0.0), (61, 70, 2.4), (0, 0, 0.0), (3, 30, 0.2))  # WMO code, chance of rain, millimetres


@dataclass(frozen=True)
class City:
    name: str
    name_zh: str
    zone: str
    latitude: float
    longitude: float
    celsius: int


CITIES = (
    City("London", "伦敦", "Europe/London", 51.51, -0.13, 12),
    City("Tokyo", "东京", "Asia/Tokyo", 35.69, 139.69, 17),
    City("Beijing", "北京", "Asia/Shanghai", 39.91, 116.4, 14),
    City("Shanghai", "上海", "Asia/Shanghai", 31.22, 121.46, 19),
    City("New York", "纽约", "America/New_York", 40.71, -74.01, 13),
    City("Paris", "巴黎", "Europe/Paris", 48.85, 2.35, 15),
    City("Berlin", "柏林", "Europe/Berlin", 52.52, 13.41, 11),
)


def application() -> web.Application:
    application = web.Application()
    application.add_routes([web.get("/v1/search", _search), web.get("/v1/forecast", _forecast)])
    return application


async def _search(request: web.Request) -> web.Response:
    name = request.query.get("name", "").lower()
    results = [
        {
            "name": f"{city.name_zh}（示例数据）" if name == city.name_zh else f"{city.name} (sample data)",
            "latitude": city.latitude,
            "longitude": city.longitude,
            "timezone": city.zone,
            "population": 1_000_000,
        }
        for city in CITIES
        if name in (city.name.lower(), city.name_zh)
    ]
    return web.json_response({"results": results} if results else {})


async def _forecast(request: web.Request) -> web.Response:
    city = next((city for city in CITIES if str(city.latitude) == request.query.get("latitude")), None)
    if city is None:
        return web.json_response({"error": True, "reason": "The sample data has no such place."}, status=400)
    today = zones.now().astimezone(ZoneInfo(city.zone)).date()
    codes, chances, millimetres = zip(
        *(_SKIES[(city.celsius + day) % len(_SKIES)] for day in range(_DAYS)), strict=True
    )
    daily = {
        "time": [str(today + timedelta(days=day)) for day in range(_DAYS)],
        "weather_code": codes,
        "temperature_2m_max": [city.celsius + 3 + day % 3 for day in range(_DAYS)],
        "temperature_2m_min": [city.celsius - 4 + day % 2 for day in range(_DAYS)],
        "precipitation_probability_max": chances,
        "precipitation_sum": millimetres,
    }
    current = {"weather_code": codes[0], "temperature_2m": city.celsius, "wind_speed_10m": 11}
    return web.json_response({"timezone": city.zone, "current": current, "daily": daily})
