import pytest

from tests.support.open_meteo import NOW, open_meteo
from tests.support.web import serving, status
from tools.contract import Invocation, ToolContext
from tools.errors import Refused
from tools.kinds import time


@pytest.fixture
async def server():
    async with serving(open_meteo) as server:
        yield server


@pytest.fixture
async def ask(server, tmp_path, monkeypatch):
    monkeypatch.setattr("tools.kinds.places.zones.now", lambda: NOW)
    context = ToolContext(tmp_path, timezone="Asia/Kathmandu")
    action = time.build(time.Settings(url=server.url), context)
    async with context.cleanup:
        yield lambda **values: action.run(Invocation(values))


async def test_the_answer_names_the_place_and_its_own_date(ask):
    assert await ask(city="东京") == {
        "place": "Tokyo, Japan",
        "timezone": "Asia/Tokyo",
        "date": "2027-01-16",
        "weekday": "Saturday",
        "time": "05:30:00",
        "utc_offset": "+09:00",
    }


async def test_without_a_city_it_is_the_bots_own_time(ask):
    assert (await ask())["time"] == "02:15:00"


@pytest.mark.parametrize(
    ("zone", "names"),
    [
        ("Asia/Shanghai", ["北京", "北京市", "北京时间", "Beijing", "上海", "China", "中国标准时间"]),
        ("America/New_York", ["new york", "纽约", "Нью-Йорк", "america/new york", "EST", "Eastern Time"]),
        ("Europe/Moscow", ["Москва", "Moskau", "モスクワ", "Петербург"]),
        ("America/Sao_Paulo", ["São Paulo", " SAO PAULO "]),
        ("Europe/Paris", ["Paris", "Paris, France", "巴黎，法国"]),
        ("Asia/Kolkata", ["India", "Calcutta", "Mumbai"]),
        ("Asia/Seoul", ["서울"]),
        ("UTC+08:00", ["GMT+8"]),
        ("UTC-03:30", ["utc-3:30"]),
        ("UTC", ["UTC"]),
    ],
)
async def test_known_names_are_answered_offline(ask, server, zone, names):
    assert {name: (await ask(city=name))["timezone"] for name in names} == dict.fromkeys(names, zone)
    assert server.seen == []


@pytest.mark.parametrize("name", ["CST", "IST", "Australia", "美国", "Georgia", "Washington", "Granada", "Cordoba"])
async def test_a_name_with_several_times_is_not_guessed(ask, name):
    with pytest.raises(Refused, match="more than one time"):
        await ask(city=name)


@pytest.mark.parametrize(
    ("country", "city"),
    [
        ("Australia", "Sydney"),
        ("Россия", "Moscow"),
        ("Canada", "Toronto"),
        ("Brazil", "Sao Paulo"),
        ("美国", "Chicago"),
    ],
)
async def test_a_countrys_clocks_are_named_by_cities_that_people_know(ask, country, city):
    with pytest.raises(Refused, match=city):
        await ask(city=country)


@pytest.mark.parametrize(
    ("name", "place"),
    [("Paris, Texas", "Paris, Texas, United States"), ("Boston", "Boston, Massachusetts, United States")],
)
async def test_other_names_are_geocoded(ask, name, place):
    assert (await ask(city=name))["place"] == place


@pytest.mark.parametrize("name", ["Nowhere", "Paris, Peru", "../../etc/localtime", "Asia/", "Norfolk", ","])
async def test_an_unknown_name_is_refused(ask, name):
    with pytest.raises(Refused, match="No place named"):
        await ask(city=name)


async def test_when_the_geocoder_is_down_the_model_is_told_what_still_works(ask, server):
    server.answer = lambda seen: status(503)
    with pytest.raises(Refused, match="IANA zone"):
        await ask(city="Boston")
