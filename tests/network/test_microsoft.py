"""Microsoft 365 mail and Azure OpenAI, on loopback imitations."""

import base64
import json
from urllib.parse import parse_qsl

import aiohttp
import pytest
from aiosmtpd.smtp import AuthResult

from bot.models.connect import open_model
from bot.models.messages import UserMessage
from bot.models.protocol import Request
from bot.models.settings import ModelSettings, VoiceSettings
from bot.models.transcription import transcribe
from tests.support.mailbox import Mailbox, serving_mail
from tests.support.model_server import ModelServer
from tests.support.toolbox import build, opened, run
from tests.support.web import serving
from tools.mistakes import ConfigError

MAIL = """
[connections.mail]
url = "smtp://127.0.0.1:{port}"
{login}
auth = {{ type = "oauth2", token_url = "{url}", client_id = "app", client_secret = "its-secret", scope = "smtp" }}
[tools.mail]
kind = "email"
connection = "mail"
allowed = ["example.com"]
"""
VERSION = ("api-version", "2025-04-01-preview")


async def test_mail_signs_in_with_a_token_and_replaces_one_that_is_refused(tmp_path, monkeypatch, authority):
    logins = []

    async def xoauth2(_mailbox, _server, arguments):
        logins.append(base64.b64decode(arguments[1]).decode())
        return AuthResult(success="token-1" not in logins[-1], handled=False)

    monkeypatch.setattr(Mailbox, "auth_XOAUTH2", xoauth2, raising=False)
    async with (
        serving(lambda seen: {"access_token": f"token-{len(provider.seen)}"}) as provider,
        serving_mail(auth_required=True, tls_context=authority.context) as mailbox,
        opened(MAIL.format(port=mailbox.port, url=provider.url, login='user = "bot@example.com"'), tmp_path) as tools,
    ):
        for _ in range(2):
            await run(tools, "mail", to="a@example.com", subject="Hi", body="Hi")
    assert logins == [f"user=bot@example.com\1auth=Bearer token-{number}\1\1" for number in (1, 2, 2)]
    assert len(mailbox.messages) == 2
    assert dict(parse_qsl(provider.seen[0].body.decode())) == {"grant_type": "client_credentials", "scope": "smtp"}


@pytest.mark.parametrize(("login", "words"), [("", "user is missing"), ('password = "p"', "not used with auth")])
def test_a_token_needs_a_mailbox_and_no_password(tmp_path, login, words):
    with pytest.raises(ConfigError, match=words):
        build(MAIL.format(port=1, url="http://127.0.0.1:1", login=login), tmp_path)


@pytest.mark.parametrize("path", ["/openai/deployments/mine/chat/completions", "/openai/responses"])
async def test_azures_target_uri_works_as_pasted_for_the_model_and_for_voice(tmp_path, path):
    async def azure(seen):
        if seen.path.endswith("/transcriptions"):
            return {"text": "Hello"}
        method = "/responses" if seen.path.endswith("/responses") else "/chat/completions"
        async with aiohttp.request("POST", model.url + method, json=json.loads(seen.body)) as answer:
            return aiohttp.web.Response(body=await answer.read(), content_type=answer.content_type)

    async with ModelServer() as model, serving(azure) as server:
        settings = ModelSettings(name="mine", base_url=f"{server.url}{path}?{'='.join(VERSION)}", api_key="azure-key")
        opened_model = open_model(settings, {}, tmp_path, str)
        try:
            assert (await opened_model.reply(Request("Help.", (), [UserMessage("Hi")]))).message.text == "OK"
        finally:
            await opened_model.close()
        assert await transcribe(VoiceSettings(name="ears"), settings, {}, "ogg", b"OggS", 1) == "Hello"
    assert [(seen.path, seen.query, seen.headers["api-key"]) for seen in server.seen] == [
        (sent, [VERSION], "azure-key") for sent in (path, "/openai/deployments/ears/audio/transcriptions")
    ]
