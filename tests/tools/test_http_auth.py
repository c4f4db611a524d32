import asyncio
import time
from base64 import b64encode
from urllib.parse import parse_qsl

import pytest

from tests.support.toolbox import opened, run
from tests.support.web import serving, status
from tools.errors import Broke, Refused

SECRET = "client-secret-1"
BASIC = "Basic " + b64encode(f"app:{SECRET}".encode()).decode()
REFRESH = 'auth.refresh_token = "refresh-0"'


class Provider:
    """Each refresh token works once, and only the newest access token is good."""

    def __init__(self):
        self.issued, self.writes, self.revoked = 0, 0, False
        self.reads_basic, self.header, self.prefix, self.api_status = True, "Authorization", "Bearer ", 200
        self.asked, self.may_answer = asyncio.Event(), asyncio.Event()
        self.may_answer.set()

    async def __call__(self, seen):
        if seen.path == "/token":
            return await self.token(seen, dict(parse_qsl(seen.body.decode())))
        if self.revoked or seen.headers.get(self.header) != f"{self.prefix}access-{self.issued}":
            return status(401)
        self.writes += 1
        return status(self.api_status, {})

    async def token(self, seen, form):
        known = seen.headers.get("Authorization") == BASIC if self.reads_basic else form.get("client_secret") == SECRET
        if not known:
            return status(401, {"error": "invalid_client", "error_description": SECRET})
        if form["grant_type"] == "refresh_token" and form["refresh_token"] != f"refresh-{self.issued}":
            return status(400, {"error": "invalid_grant"})
        self.issued, self.revoked = self.issued + 1, False
        self.asked.set()
        await self.may_answer.wait()
        return {"access_token": f"access-{self.issued}", "refresh_token": f"refresh-{self.issued}", "expires_in": "600"}


@pytest.fixture
def provider():
    return Provider()


@pytest.fixture
async def start(provider, tmp_path):
    async with serving(provider) as server:
        yield lambda lines="", secret=SECRET: opened(
            f"""
            [tools.pay]
            kind = "http"
            description = "Pay."
            connection = "shop"
            method = "POST"
            [connections.shop]
            url = "{server.url}"
            auth.type = "oauth2"
            auth.token_url = "{server.url}/token"
            auth.client_id = "app"
            auth.client_secret = "{secret}"
            {lines}
            """,
            tmp_path,
        )


@pytest.mark.parametrize(
    "lines",
    [
        f'url = "http://HOST"\nauth = {{ type = "basic", username = "app", password = "{SECRET}" }}',
        f'url = "http://app:{SECRET}@HOST"',
    ],
)
async def test_basic_auth_is_sent(tmp_path, lines):
    async with serving() as server:
        tool = '[tools.it]\nkind = "http"\ndescription = "It."\nconnection = "shop"\n[connections.shop]\n'
        async with opened(tool + lines.replace("HOST", server.url[7:]), tmp_path) as box:
            await run(box, "it")
    assert server.seen[0].headers["Authorization"] == BASIC


async def test_concurrent_calls_share_one_token_and_one_renewal(start, provider):
    async with start() as box:
        await asyncio.gather(*(run(box, "pay") for _ in range(10)))
        provider.revoked = True
        await asyncio.gather(*(run(box, "pay") for _ in range(10)))
    assert (provider.issued, provider.writes) == (2, 20)


async def test_a_token_is_renewed_before_it_expires(start, provider, monkeypatch):
    async with start() as box:
        await run(box, "pay")
        later = time.time() + 590
        monkeypatch.setattr(time, "time", lambda: later)
        await run(box, "pay")
    assert provider.issued == 2


async def test_a_provider_with_its_own_header_that_reads_only_the_form(start, provider):
    provider.reads_basic, provider.header, provider.prefix = False, "X-Shop-Token", ""
    async with start('auth.header = "X-Shop-Token"') as box:
        await run(box, "pay")
    assert provider.writes == 1


async def test_a_write_that_may_have_run_is_not_sent_again(start, provider):
    provider.api_status = 503
    async with start() as box:
        with pytest.raises(Broke):
            await run(box, "pay")
    assert provider.writes == 1


async def test_without_a_token_nothing_is_sent_and_no_secret_is_told(start, provider):
    async with start(secret="wrong") as box:
        for attempt in (run(box, "pay"), box.tools["pay"].action.probe()):
            with pytest.raises(Refused) as caught:
                await attempt
            assert "invalid_client" in caught.value.detail
            assert SECRET not in caught.value.detail + caught.value.message
    assert provider.writes == 0


async def test_a_rotated_refresh_token_survives_a_reload_and_a_restart(start, provider, tmp_path):
    async with start(REFRESH) as old, start(REFRESH) as new:
        await asyncio.gather(run(old, "pay"), run(new, "pay"))
        for box in (new, old):
            provider.revoked = True
            await run(box, "pay")
    provider.revoked = True
    async with start(REFRESH) as box:
        await run(box, "pay")
    assert (provider.issued, provider.writes) == (4, 5)
    [file] = tmp_path.glob(".nodbot-tokens/*.json")
    assert file.stat().st_mode & 0o077 == 0


async def test_a_caller_that_gives_up_does_not_lose_the_new_refresh_token(start, provider):
    provider.may_answer.clear()
    async with start(REFRESH) as box:
        call = asyncio.create_task(run(box, "pay"))
        await provider.asked.wait()
        call.cancel()
        provider.may_answer.set()
    async with start(REFRESH) as box:
        await run(box, "pay")
    assert (provider.issued, provider.writes) == (1, 1)


async def test_a_refresh_token_is_not_spent_when_its_successor_could_not_be_kept(start, provider, tmp_path):
    (tmp_path / ".nodbot-tokens").touch()
    async with start(REFRESH) as box:
        with pytest.raises(Refused) as caught:
            await run(box, "pay")
    assert "token_folder" in caught.value.detail and provider.issued == 0
