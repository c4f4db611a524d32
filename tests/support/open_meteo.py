"""Answers as Open-Meteo's documentation says it does, for `tests.support.web.serving`."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from tests.support.web import status

NOW = datetime(2027, 1, 15, 20, 30, tzinfo=UTC)
FIELDS = ("name", "admin1", "country", "timezone", "population", "language")
PLACES = [
    dict(zip(FIELDS, row, strict=True), latitude=index, longitude=index)
    for index, row in enumerate(
        [
            ("Tokyo", "Tokyo", "Japan", "Asia/Tokyo", 9_000_000, "en"),
            ("Beijing", "Beijing", "China", "Asia/Shanghai", 18_000_000, "en"),
            ("北京", "重庆市", "中国", "Asia/Shanghai", 0, "zh"),
            ("苏州", "江苏", "中国", "Asia/Shanghai", 5_000_000, "zh"),
            ("Paris", "Île-de-France", "France", "Europe/Paris", 2_100_000, "en"),
            ("Paris", "Texas", "United States", "America/Chicago", 25_000, "en"),
            ("Córdoba", "Córdoba", "Argentina", "America/Argentina/Cordoba", 1_400_000, "en"),
            ("Córdoba", "Andalusia", "Spain", "Europe/Madrid", 330_000, "en"),
            ("Boston", "Massachusetts", "United States", "America/New_York", 650_000, "en"),
            ("Boston", "England", "United Kingdom", "Europe/London", 41_000, "en"),
        ]
    )
]


def open_meteo(seen):
    query = dict(seen.query)
    if seen.path == "/v1/search":
        name, language = (
            query["name"].replace("o", "ó", 1) if query["name"] == "Cordoba" else query["name"],
            query["language"],
        )
        found = [place for place in PLACES if place["name"].startswith(name) and place["language"] == language]
        return {"results": found} if found else {"generationtime_ms": 0.1}
    if seen.path != "/v1/forecast" or int(query["forecast_days"]) > 16:
        return status(400, {"error": True, "reason": "Invalid request"})
    place = PLACES[int(float(query["latitude"]))]
    today = NOW.astimezone(ZoneInfo(place["timezone"]) if query.get("timezone") == "auto" else UTC).date()
    days = [today + timedelta(days=ahead) for ahead in range(int(query["forecast_days"]))]
    daily = {name: [day.day for day in days] for name in query["daily"].split(",")}  # each figure is its day's number
    return {
        "current": dict.fromkeys(query["current"].split(","), 3),
        "daily": daily | {"time": [str(day) for day in days], "weather_code": [61] * len(days)},
    }
