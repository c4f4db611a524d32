import subprocess
import sys

import pytest

from bot.models.protocol import Usage
from bot.models.settings import Prices
from tests.support.model_talk import ask
from tools.mistakes import ConfigError

PRICES = {"input": 1, "output": 2}


@pytest.mark.parametrize(
    ("table", "environment", "words"),
    [
        ({"base_url": None}, {}, "OPENAI_API_KEY is not set"),
        ({"base_url": None}, {"OPENAI_API_KEY": " ", "OPENAI_BASE_URL": ""}, "OPENAI_API_KEY is not set"),
        ({"base_url": None, "api": "anthropic"}, {"OPENAI_API_KEY": "k"}, "ANTHROPIC_API_KEY is not set"),
        ({"base_url": None}, {"OPENAI_BASE_URL": "localhost:11434"}, "OPENAI_BASE_URL is not a whole address"),
        ({"base_url": "http://localhost:port"}, {}, "base_url is not a whole address"),
        ({"base_url": "http://me:SECRET@localhost/v1"}, {}, "give any key as api_key"),
        ({}, {"OPENAI_API_KEY": "“SECRET”"}, "OPENAI_API_KEY holds a character"),
        ({"fallback": {"name": "b"}}, {"OPENAI_API_KEY": "SECRET"}, "model.fallback.api_key is not set"),
        ({"fallback": {"name": "b", "retrys": 1}}, {}, 'did you mean "retries"'),
        ({"prices": PRICES, "fallback": {"name": "b", "prices": PRICES | {"currency": "EUR"}}}, {}, "give them in USD"),
        ({"extra_body": {"stream": False}}, {}, 'extra_body sets "stream"'),
        ({"chat_template": "x.jinja"}, {}, 'only used with api = "local"'),
    ],
)
async def test_a_mistake_names_its_key_and_no_secret(connect, table, environment, words):
    with pytest.raises(ConfigError, match=words) as caught:
        connect(environment, **table)
    assert "SECRET" not in str(caught.value)


@pytest.mark.parametrize("ending", ["", "/", "/chat/completions"])
async def test_a_custom_address_needs_no_key_and_speaks_chat(connect, server, monkeypatch, ending):
    monkeypatch.setenv("OPENAI_API_KEY", "from-the-process")
    await ask(connect({"OPENAI_BASE_URL": server.url + ending}, base_url=None))
    assert (server.requests[0].wire, "from-the-process" in str(server.requests[0].headers)) == ("chat", False)


async def test_the_table_overrides_the_environment(connect, server):
    server.key = "from-the-table"
    model = connect({"OPENAI_API_KEY": "other", "OPENAI_BASE_URL": f"{server.url}/other"}, api_key="from-the-table")
    assert (await ask(model)).message.text == "OK"


def test_openai_itself_gets_responses_and_opening_loads_no_sdk():
    code = """
import sys, pathlib
from bot.models.connect import open_model
from bot.models.settings import ModelSettings
model = open_model(ModelSettings(name="m"), {"OPENAI_API_KEY": "k"}, pathlib.Path(), str)
print(model._adapter.path, {"openai", "anthropic", "httpx2", "xllamacpp"} & sys.modules.keys())
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "/responses set()\n"


def test_cached_tokens_have_their_own_price():
    usage = Usage(input=3_000_000, cached=2_000_000, output=500_000)
    assert [Prices(input=2, cached=cached, output=10).cost(usage) for cached in (0.5, None)] == [8, 11]
