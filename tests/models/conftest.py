import pytest

from bot.models import endpoint, remote
from bot.models.connect import open_model
from bot.models.settings import ModelSettings
from tests.support.model_server import ModelServer
from tools.mistakes import parse_table


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(remote, "FIRST_PAUSE_SECONDS", 0.001)
    monkeypatch.setattr(endpoint, "LINGER_SECONDS", 0.3)


@pytest.fixture
async def server():
    async with ModelServer() as server:
        yield server


@pytest.fixture
async def connect(server, tmp_path):
    opened = []

    def connect(environment=None, hide=str, **table):
        table = table if table.get("api") == "local" else {"name": "m", "base_url": server.url} | table
        opened.append(open_model(parse_table(ModelSettings, table), environment or {}, tmp_path, hide))
        return opened[-1]

    yield connect
    for model in opened:
        await model.close()


@pytest.fixture(params=["chat", "responses", "anthropic"])
def api(request):
    return request.param


@pytest.fixture
def model(connect, api):
    return connect(api=api)
