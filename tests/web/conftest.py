import aiohttp
import pytest

from bot.telegram import receiver
from bot.telegram.registration import Registration
from tests.support.ports import Ports
from tests.support.world import a_world


@pytest.fixture(autouse=True)
def _short_waits(monkeypatch):
    monkeypatch.setattr(receiver, "_LOOK_SECONDS", 0.05)
    monkeypatch.setattr(receiver, "_CONFLICT_LINGERS_SECONDS", 0.3)
    monkeypatch.setattr(Registration, "rest_seconds", 0.1)


@pytest.fixture
async def ports():
    async with aiohttp.ClientSession(cookie_jar=aiohttp.CookieJar(unsafe=True)) as session:
        yield Ports(session)


@pytest.fixture
async def postgres_world(tmp_path, migrated_postgres_url):
    async with a_world(tmp_path, migrated_postgres_url) as made:
        yield made
