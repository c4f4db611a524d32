"""The installed command behind microsocks and tinyproxy, with a private authority, all set in .env."""

from contextlib import AsyncExitStack
from datetime import UTC, datetime

import pytest
from aiohttp import web
from mcp.server.mcpserver import MCPServer

from tests.support.asgi import serving_app
from tests.support.mailbox import serving_mail
from tests.support.open_meteo import open_meteo
from tests.support.proxies import PASSWORD, a_proxy
from tests.support.web import serving

pytestmark = pytest.mark.integration


@pytest.fixture(params=["socks5", "http"])
async def proxy(request, tmp_path):
    async with a_proxy(request.param, tmp_path) as made:
        (tmp_path / ".env").write_text(f"ALL_PROXY={made.url}\nSSL_CERT_FILE=ca.pem\n")
        yield made


async def behind_tls(world, authority):
    names = ("TELEGRAM_API_URL", "OPENAI_BASE_URL", "SHOP_URL")
    world.environment |= {name: await authority.front(world.environment[name]) for name in names}
    return [world.environment[name] for name in names]


async def test_telegram_the_model_voice_and_a_write_go_through_the_proxy(sqlite_world, authority, proxy):
    world = sqlite_world
    urls = [*await behind_tls(world, authority), await authority.front(world.model.url)]
    world.configure(f'voice = {{ base_url = "{urls[-1]}", api_key = "${{OPENAI_API_KEY}}" }}')
    world.model.hears = "Where is A1?"
    await world.launch("--log-level", "debug")
    world.customer.send_file("voice", b"OggS")
    await world.told(world.customer, "Heard: Where is A1?")
    card = await world.card(world.clerk)
    world.clerk.tap(card, "Confirm")
    await world.told(world.clerk, "Done")
    assert [url for url in urls if not proxy.carried(url)] == []
    assert PASSWORD not in world.log and "Traceback" not in world.log


async def test_every_kind_of_tool_goes_through_the_proxy(sqlite_world, authority, proxy, monkeypatch):
    monkeypatch.setattr("tests.support.open_meteo.NOW", datetime.now(UTC))
    world, stock = sqlite_world, MCPServer("stock")
    stock.tool(name="count", description="Count the stock.")(lambda: 7)
    async with AsyncExitStack() as stack:
        answers = {
            "token": lambda seen: {"access_token": "a-fresh-token"},
            "api": lambda seen: {"signed": seen.headers["Authorization"] == "Bearer a-fresh-token"},
            "sheet": lambda seen: web.Response(text="sku,name\n1,Sencha\n"),
            "weather": open_meteo,
        }
        plain = {name: (await stack.enter_async_context(serving(one))).url for name, one in answers.items()}
        plain["mcp"] = await stack.enter_async_context(serving_app(stock.streamable_http_app()))
        await stack.enter_async_context(stock.session_manager.run())
        urls = {name: await authority.front(url) for name, url in plain.items()}
        mailbox = await stack.enter_async_context(serving_mail(ssl=authority.context))
        urls["mail"] = f"smtps://localhost:{mailbox.port}"
        world.configure(
            """
            connections.api.url = "{api}"
            connections.api.auth = {{ type = "oauth2", token_url = "{token}", client_id = "i", client_secret = "s" }}
            connections.mail = {{ url = "{mail}", from = "bot@example.com" }}
            mcp_servers.stock = {{ url = "{mcp}/mcp", tools.count.effect = "read" }}
            tools.api = {{ kind = "http", effect = "read", description = "API.", connection = "api", url = "/" }}
            tools.sheet = {{ kind = "table", description = "Teas.", url = "{sheet}/teas.csv" }}
            tools.mail = {{ kind = "email", connection = "mail", allowed = ["example.com"] }}
            [tools.weather]
            kind = "weather"
            url = "{weather}/v1/forecast"
            geocoding_url = "{weather}/v1/search"
            """.format(**urls)
        )
        code, output, errors = await world.command("check")
        assert code == 0, output + errors
        assert [name for name, url in urls.items() if not proxy.carried(url)] == []
        assert "true" in (await world.command("call", "api", "{}"))[1]


async def test_a_wrong_password_for_the_proxy_is_told_everywhere_and_no_proxy_goes_round(
    sqlite_world, authority, proxy
):
    world = sqlite_world
    await behind_tls(world, authority)
    world.environment["ALL_PROXY"] = proxy.url.replace(PASSWORD, "not-the-password")
    code, output, _ = await world.command("check")
    failures = [line for line in output.splitlines() if line.startswith("error")]
    assert code == 1 and len(failures) == 5, output
    assert all("the proxy 127.0.0.1" in line for line in failures) and "not-the-password" not in output, output
    world.environment["NO_PROXY"] = "localhost"
    assert (await world.command("check"))[0] == 0
