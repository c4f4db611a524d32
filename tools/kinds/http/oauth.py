"""OAuth 2 access tokens, from client credentials or a refresh token.

Many providers replace the refresh token at each use. So one renewal runs at a time, no caller's time limit interrupts
it, and its result is on disk before it is used: a restart, a reload and `nodbot check` all go on from there.
"""

import asyncio
import hashlib
import os
import time
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

import orjson

from tools.contract import ToolContext
from tools.errors import Refused, ToolError
from tools.kinds.http.address import web_url
from tools.kinds.http.settings import Text
from tools.kinds.http.transport import FORM, JSON, Request, Transport, basic_header
from tools.mistakes import Strict
from tools.values import as_number

_SECONDS = 30
_USUAL_LIFE = 3600
_ERROR_CODES = ("invalid_request", "invalid_client", "invalid_grant", "invalid_scope", "unauthorized_client")


class OAuthSettings(Strict):
    token_url: str
    client_id: Text
    client_secret: str = ""
    refresh_token: str | None = None
    scope: str | None = None
    extra: dict[str, Text] = {}  # more fields for the token request, such as audience
    header: str = "Authorization"
    prefix: str | None = None
    token_folder: str = ".nodbot-tokens"


@dataclass(frozen=True, repr=False)
class _Grant:
    access_token: str = ""
    renew_at: float = 0
    refresh_token: str | None = None

    def serves(self, rejected: str | None) -> bool:
        return time.time() < self.renew_at and self.access_token != rejected  # noqa: TID251


class OAuth:
    def __init__(self, settings: OAuthSettings, context: ToolContext) -> None:
        self._settings = settings
        self._url = web_url("token_url", settings.token_url)
        self._transport = Transport.of(context)
        self._grant = _Grant(refresh_token=settings.refresh_token)
        self._renewal: asyncio.Task[None] | None = None
        self.inherited = False  # the token came from the file, not from the provider just now
        self._in_body = not settings.client_secret
        # A new refresh token in the config starts a new file.
        identity = orjson.dumps([settings.token_url, settings.client_id, settings.refresh_token])
        self._file = context.path(settings.token_folder) / f"{hashlib.sha256(identity).hexdigest()[:32]}.json"
        context.cleanup.push_async_callback(self._finish)

    def header(self, token: str) -> dict[str, str]:
        name, prefix = self._settings.header.lower(), self._settings.prefix
        if prefix is None:
            prefix = "Bearer" if name == "authorization" else ""
        return {name: f"{prefix.strip()} {token}".strip()}

    async def token(self, rejected: str | None = None) -> str:
        """Raises only Refused: without a token, the tool's own request is never sent."""
        if not self._grant.serves(rejected):
            if self._renewal is None or self._renewal.done():
                self._renewal = asyncio.create_task(self._renew(rejected))
                self._renewal.add_done_callback(lambda task: task.cancelled() or task.exception())
            await asyncio.shield(self._renewal)
        return self._grant.access_token

    async def _finish(self) -> None:
        if self._renewal:
            await asyncio.wait([self._renewal])

    async def _renew(self, rejected: str | None) -> None:
        try:
            if self._settings.refresh_token:
                await self._renew_on_file(rejected)
            else:
                self._grant = await self._ask()
        except OSError as error:
            reason = error.strerror or type(error).__name__
            raise _failure(f"Tokens cannot be kept in {self._file.parent} ({reason}); set auth.token_folder.") from None

    async def _renew_on_file(self, rejected: str | None) -> None:
        from filelock import AsyncFileLock

        await asyncio.to_thread(_make_folder, self._file.parent)
        async with AsyncFileLock(self._file.with_suffix(".lock"), timeout=2 * _SECONDS):
            if stored := await asyncio.to_thread(_load, self._file):
                self._grant = stored
            self.inherited = self._grant.serves(rejected)
            if not self.inherited:
                self._grant = await self._ask()
                await asyncio.to_thread(_store, self._file, self._grant)

    async def _ask(self) -> _Grant:
        status, answer = await self._post(self._in_body)
        # The standard asks for Basic; many providers read only the form.
        if "access_token" not in answer and status in (200, 400, 401, 403) and not self._in_body:
            status, answer = await self._post(in_body=True)
            self._in_body = "access_token" in answer
        token = answer.get("access_token")
        if status >= 300 or not (isinstance(token, str) and token and token.isprintable()):
            code = f" ({answer['error']})" if answer.get("error") in _ERROR_CODES else ""
            raise _failure(f"{self._url.host} gave no token: HTTP {status}{code}; check the connection's auth.")
        life = float(as_number(answer.get("expires_in")) or _USUAL_LIFE)
        refresh_token = self._grant.refresh_token and (answer.get("refresh_token") or self._grant.refresh_token)
        return _Grant(token, time.time() + life - min(60, life / 2), refresh_token)  # noqa: TID251

    async def _post(self, in_body: bool) -> tuple[int, dict[str, Any]]:
        settings, refresh_token = self._settings, self._grant.refresh_token
        grant_type = "refresh_token" if refresh_token else "client_credentials"
        fields = {"grant_type": grant_type, "refresh_token": refresh_token, "scope": settings.scope, **settings.extra}
        headers = {"content-type": FORM, "accept": JSON}
        if in_body:
            fields |= {"client_id": settings.client_id, "client_secret": settings.client_secret}
        else:
            headers["authorization"] = basic_header(quote(settings.client_id, ""), quote(settings.client_secret, ""))
        body = urlencode({name: value for name, value in fields.items() if value}).encode()
        try:
            async with asyncio.timeout(_SECONDS):
                request = Request("POST", self._url.with_user(None), headers, body)
                reply = await self._transport.write(request, cap=100_000, seconds=_SECONDS)
        except TimeoutError:
            raise _failure(f"{self._url.host} gave no token within {_SECONDS} seconds.") from None
        except ToolError as error:
            raise _failure(error.detail) from None
        with suppress(orjson.JSONDecodeError):
            if isinstance(answer := orjson.loads(reply.body), dict):
                return reply.status, answer
        return reply.status, {}


def _failure(detail: str) -> Refused:
    return Refused("The bot could not sign in to the service.", detail)


def _make_folder(folder: Path) -> None:
    if not folder.is_dir():
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        (folder / ".gitignore").write_text("*\n")


def _load(file: Path) -> _Grant | None:
    try:
        return _Grant(**orjson.loads(file.read_bytes()))
    except (FileNotFoundError, orjson.JSONDecodeError, TypeError):
        return None


def _store(file: Path, grant: _Grant) -> None:
    draft = file.with_suffix(".new")
    draft.touch(mode=0o600)
    with draft.open("wb") as stream:
        stream.write(orjson.dumps(asdict(grant)))
        stream.flush()
        os.fsync(stream.fileno())
    draft.replace(file)
