import pytest

from tests.support.open_meteo import NOW, open_meteo
from tests.support.toolbox import opened, run
from tests.support.web import serving, status
from tools.errors import Broke, Refused
from tools.kinds.places.open_meteo import Settings, roots

KEY = "meteo-key-123"


@pytest.fixture
async def server():
    async with serving(open_meteo) as server:
        yield server


@pytest.fixture
async def box(server, tmp_path, monkeypatch):
    monkeypatch.setattr("tools.kinds.places.zones.now", lambda: NOW)
    config = f'[tools.weather]\nkind = "weather"\nroles = ["everyone"]\nurl = "{server.url}"\napi_key = "{KEY}"'
    async with opened(config, tmp_path) as box:
        yield box


async def test_today_is_the_places_today_and_has_the_current_weather(box, server):
    report = await run(box, "weather", city="Tokyo")
    assert (report["place"], report["date"]) == ("Tokyo, Japan", "2027-01-16")
    assert (report["now"]["conditions"], report["now"]["temperature_c"]) == ("overcast", 3)
    assert (report["day"]["conditions"], report["day"]["high_c"]) == ("light rain", 16)
    assert all(("apikey", KEY) in seen.query for seen in server.seen)
    assert box.tools["weather"].action.credit[0] == "Open-Meteo"


@pytest.mark.parametrize(
    ("city", "date", "day"), [("Tokyo", "Tomorrow", 17), ("Boston", "tomorrow", 16), ("Tokyo", "2027-01-31", 31)]
)
async def test_another_day_has_its_own_figures_only(box, city, date, day):
    report = await run(box, "weather", city=city, date=date)
    assert (report["date"], report["day"]["low_c"], "now" in report) == (f"2027-01-{day}", day, False)


@pytest.mark.parametrize(
    ("date", "words"),
    [("2027-01-15", "covers 2027-01-16 to 2027-01-31"), ("2027-02-01", "no forecast"), ("Friday", "YYYY-MM-DD")],
)
async def test_a_date_without_a_forecast_is_refused(box, date, words):
    with pytest.raises(Refused, match=words):
        await run(box, "weather", city="Tokyo", date=date)


@pytest.mark.parametrize(
    ("city", "place"),
    [
        ("北京", "Beijing, China"),
        ("东京", "Tokyo, Japan"),
        ("苏州", "苏州, 江苏, 中国"),
        ("Paris, Texas", "Paris, Texas, United States"),
    ],
)
async def test_native_and_qualified_names_find_the_right_place(box, city, place):
    assert (await run(box, "weather", city=city))["place"] == place


async def test_namesakes_are_mentioned_and_a_place_is_looked_up_once(box, server):
    for _ in range(2):
        assert (await run(box, "weather", city="Paris"))["other_places_of_that_name"] == ["Paris, Texas, United States"]
    assert [seen.path for seen in server.seen] == ["/v1/search", "/v1/forecast", "/v1/forecast"]


async def test_failures_are_worded_and_hold_no_key(box, server):
    with pytest.raises(Refused, match='No place named "Atlantis"'):
        await run(box, "weather", city="Atlantis")
    server.answer = lambda seen: status(400, {"error": True, "reason": f"The key {KEY} is invalid"})
    with pytest.raises(Refused, match=r"The key \[hidden\] is invalid"):
        await box.tools["weather"].action.probe()
    server.answer = lambda seen: open_meteo(seen) if "search" in seen.path else {"daily": None}
    with pytest.raises(Broke, match="could not be read"):
        await run(box, "weather", city="Tokyo")


def test_a_key_selects_the_customers_hosts_and_a_url_overrides_them():
    assert roots(Settings()) == ("https://api.open-meteo.com", "https://geocoding-api.open-meteo.com")
    assert all(root.startswith("https://customer-") for root in roots(Settings(api_key=KEY)))
    assert roots(Settings(url="http://a", geocoding_url="http://b")) == ("http://a", "http://b")
