"""Which proxy and which authorities each connection uses."""

import sys
from contextlib import asynccontextmanager

import pytest

from bot.config.load import load_config
from tests.support.ports import free_port
from tests.support.toolbox import run
from tests.support.web import serving, status
from tools.errors import Refused
from tools.mistakes import ConfigError
from tools.network import Network

PROXY = "http://127.0.0.1:3128"


@asynccontextmanager
async def tool(folder, variables, settings):
    (folder / ".env").write_text(variables)
    (folder / "nodbot.toml").write_text(f'model.name = "m"\n[tools.it]\ndescription = "It."\n{settings}')
    toolbox = load_config(folder / "nodbot.toml").toolbox
    try:
        yield toolbox
    finally:
        await toolbox.close()


@pytest.mark.parametrize(
    ("variables", "url", "used"),
    [
        ({"https_proxy": "127.0.0.1:3128"}, "https://localhost:8081", PROXY),
        ({"HTTPS_PROXY": PROXY}, "http://shop.example", None),
        ({"HTTPS_PROXY": PROXY}, "smtp://mail.example", None),
        ({"HTTP_PROXY": PROXY, "ALL_PROXY": "socks5://other"}, "http://shop.example", PROXY),
        ({"all_proxy": "socks5h://127.0.0.1"}, "smtp://mail.example", "socks5://127.0.0.1:1080"),
        ({"ALL_PROXY": "socks://127.0.0.1:7890/"}, "https://shop.example", "socks5://127.0.0.1:7890"),
        ({"ALL_PROXY": PROXY}, "http://localhost:11434/v1", None),
        ({"ALL_PROXY": PROXY}, "http://[::1]/", None),
    ],
)
def test_the_proxy_is_chosen_by_scheme(variables, url, used):
    assert str(Network.of(variables).proxy_for(url)) == str(used)


@pytest.mark.parametrize(
    ("exempt", "url", "is_direct"),
    [
        ("shop.example, localhost", "https://localhost:8081", True),
        (".LocalHost:8081", "https://localhost:8081", True),
        ("*", "https://localhost:8081", True),
        ("host,localhost:1,", "https://localhost:8081", False),
        ("*.shop.example", "https://api.shop.example", True),
        ("shop.example:443", "https://shop.example", True),
        ("shop.example", "https://myshop.example", False),
        ("10.0.0.0/8", "http://10.1.2.3:8080", True),
        ("10.0.0.0/8,2.3", "http://192.0.2.4", False),
        ("[fd00::1]", "http://[fd00::1]", True),
    ],
)
def test_no_proxy_names_hosts_ports_and_ranges(exempt, url, is_direct):
    assert (Network.of({"ALL_PROXY": PROXY, "no_proxy": exempt}).proxy_for(url) is None) == is_direct


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("ALL_PROXY=socks4://me:hunter22@127.0.0.1", "ALL_PROXY must be an HTTP or SOCKS5 proxy"),
        ("HTTPS_PROXY=http://127.0.0.1:port", "HTTPS_PROXY must be"),
        ("SSL_CERT_FILE=missing.pem", "missing.pem, which cannot be read"),
        ("SSL_CERT_FILE=nodbot.toml", "holds no certificate"),
    ],
)
async def test_a_mistake_in_a_variable_is_told_at_load(tmp_path, line, words):
    with pytest.raises(ConfigError, match=words) as raised:
        async with tool(tmp_path, line, 'kind = "calculator"'):
            pass
    assert "hunter22" not in str(raised.value)


async def test_a_private_authority_is_trusted_once_the_env_file_names_it(tmp_path, authority):
    async with serving() as server:
        settings = f'kind = "http"\neffect = "read"\nurl = "{await authority.front(server.url)}"'
        async with tool(tmp_path, "", settings) as toolbox:
            with pytest.raises(Refused) as refused:
                await run(toolbox, "it")
        assert "SSL_CERT_FILE" in refused.value.detail
        async with tool(tmp_path, "SSL_CERT_FILE=ca.pem", settings) as toolbox:
            assert await run(toolbox, "it") == {"ok": True}


@pytest.mark.parametrize("proxy", ["closed http", "closed socks5", "refusing http", "not really socks5"])
async def test_a_write_that_a_proxy_never_passed_on_has_failed_and_is_not_unknown(tmp_path, proxy):
    async with serving(lambda seen: status(407)) as server:
        port = free_port() if "closed" in proxy else server.url.rpartition(":")[2]
        variables = f"ALL_PROXY={proxy.split()[-1]}://me:hunter22@127.0.0.1:{port}"
        settings = f'kind = "http"\nmethod = "POST"\nurl = "https://localhost:{free_port()}"\ntimeout_seconds = 1'
        async with tool(tmp_path, variables, settings) as toolbox:
            with pytest.raises(Refused) as refused:
                await run(toolbox, "it", "key")
    assert f"the proxy 127.0.0.1:{port}" in refused.value.detail and "hunter22" not in refused.value.detail


async def test_a_command_is_given_the_same_rule(tmp_path):
    code = "import os; print(*map(os.getenv, ('all_proxy', 'NO_PROXY', 'SHOP_KEY')))"
    (tmp_path / "show.py").write_text(code)
    settings = f'kind = "command"\neffect = "read"\nargv = ["{sys.executable}", "-S", "show.py"]'
    async with tool(tmp_path, "ALL_PROXY=socks5://127.0.0.1:1080\nNO_PROXY=shop\nSHOP_KEY=k", settings) as toolbox:
        assert await run(toolbox, "it") == "socks5h://127.0.0.1:1080 shop,localhost,127.0.0.1,::1 None"
