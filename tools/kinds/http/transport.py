"""Sends requests. A write goes out once, on its own connection; a read may follow redirects on its own origin."""

import asyncio
from base64 import b64encode
from collections.abc import Mapping
from dataclasses import dataclass
from io import BytesIO
from typing import Self

import aiohttp
from yarl import URL

from tools.answers.backpressure import wait_for_memory
from tools.contract import ToolContext
from tools.errors import Broke, Refused
from tools.files import Upload
from tools.network import Network
from tools.network.sessions import failure_reason, http_session, try_connecting

JSON = "application/json"
FORM = "application/x-www-form-urlencoded"
_REDIRECTS = (301, 302, 303, 307, 308)
_MAX_REDIRECTS = 5
_CONNECT_SECONDS = 10
_NEVER_CONNECTED = (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError)
_LARGE_BYTES = 2**18


class TypedText(str):
    """A part of a multipart form that has a media type, and is no file."""

    content_type: str

    @classmethod
    def of(cls, text: str, content_type: str) -> Self:
        part = cls(text)
        part.content_type = content_type
        return part


Parts = list[tuple[str, str | Upload]]  # of a multipart form


@dataclass(frozen=True, slots=True, repr=False)
class Request:
    method: str
    url: URL
    headers: dict[str, str]  # names in lower case
    body: bytes | Parts | None = None

    def with_headers(self, headers: Mapping[str, str]) -> "Request":
        return Request(self.method, self.url, {**self.headers, **headers}, self.body)


@dataclass(frozen=True, slots=True, repr=False)
class Reply:
    status: int
    content_type: str
    charset: str | None
    location: str | None
    body: bytes
    cut: bool  # the body went on past the cap


class Transport:
    def __init__(self, context: ToolContext) -> None:
        self._network = Network.of(context.environment)
        self._sessions: dict[bool, aiohttp.ClientSession] = {}
        context.cleanup.push_async_callback(self._close)

    @classmethod
    def of(cls, context: ToolContext) -> Self:
        return context.shared(cls, lambda: cls(context))

    async def read(self, request: Request, *, cap: int, seconds: float) -> Reply:
        for _ in range(_MAX_REDIRECTS + 1):
            reply = await self._exchange(request, cap, seconds, once=False)
            if reply.status not in _REDIRECTS or not reply.location:
                return reply
            request = _redirected(request, reply.status, reply.location)
        raise Broke("The service kept redirecting the request.", f"{_host(request.url)} redirects in a loop.")

    async def write(self, request: Request, *, cap: int, seconds: float) -> Reply:
        return await self._exchange(request, cap, seconds, once=True)

    async def probe(self, url: URL) -> None:
        """Connect, TLS included, and send nothing: there is no request that is harmless on every API."""
        try:
            async with asyncio.timeout(_CONNECT_SECONDS):
                await try_connecting(self._session(once=True), url)
        except (aiohttp.ClientError, OSError) as error:
            raise _unreachable(url, error) from None

    async def _exchange(self, request: Request, cap: int, seconds: float, *, once: bool) -> Reply:
        try:
            async with self._session(once).request(
                request.method,
                request.url,
                headers=request.headers,
                data=_payload(request.body),
                allow_redirects=False,
                # Give up connecting before the time limit, after which a write's outcome would count as unknown.
                timeout=aiohttp.ClientTimeout(total=None, connect=min(_CONNECT_SECONDS, seconds * 0.9)),
            ) as response:
                body = await _read_up_to(response, cap + 1)
        except _NEVER_CONNECTED as error:
            raise _unreachable(request.url, error) from None
        except (aiohttp.ClientError, OSError) as error:
            raise _disconnected(request.url, error) from None
        location = response.headers.get("Location")
        return Reply(response.status, response.content_type, response.charset, location, body[:cap], len(body) > cap)

    def _session(self, once: bool) -> aiohttp.ClientSession:
        if once not in self._sessions:
            self._sessions[once] = http_session(
                self._network,
                reuse=not once,
                headers={"User-Agent": "nodbot"},
                middlewares=(_never_resend,) if once else (),
            )
        return self._sessions[once]

    async def _close(self) -> None:
        for session in self._sessions.values():
            await session.close()


def _payload(body: bytes | Parts | None) -> bytes | BytesIO | aiohttp.FormData | None:
    """Made for each attempt, since sending uses it up. From a BytesIO, aiohttp sends a piece at a time."""
    if not isinstance(body, list):
        return BytesIO(body) if body and len(body) > _LARGE_BYTES else body
    form = aiohttp.FormData(quote_fields=False, default_to_multipart=True)  # names in UTF-8, as browsers send them
    for name, part in body:
        if isinstance(part, Upload):
            form.add_field(name, BytesIO(part.content), filename=part.name, content_type=part.content_type)
        else:
            form.add_field(name, part, content_type=part.content_type if isinstance(part, TypedText) else None)
    return form


async def _never_resend(request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType) -> aiohttp.ClientResponse:
    """On these errors aiohttp would send a GET, PUT or DELETE again, even after a fresh connection."""
    try:
        return await send(request)
    except _NEVER_CONNECTED:
        raise
    except (aiohttp.ClientOSError, aiohttp.ServerDisconnectedError) as error:
        raise _disconnected(request.url, error) from None


async def _read_up_to(response: aiohttp.ClientResponse, limit: int) -> bytes:
    """Counts bytes after decompression, which aiohttp does a piece at a time."""
    chunks: list[bytes] = []
    stated = None if "Content-Encoding" in response.headers else response.content_length
    size, at_most = 0, min(stated or limit, limit)
    while size < limit and (chunk := await response.content.read(min(limit - size, 65_536))):
        chunks.append(chunk)
        size += len(chunk)
        await wait_for_memory(at_most if stated else size, at_most)
    return b"".join(chunks)


def _redirected(request: Request, status: int, location: str) -> Request:
    here = request.url
    try:
        there = here.join(URL(location))
    except ValueError:
        there = URL()
    if not is_same_origin(here, there) or there.user is not None or there.password is not None:
        detail = f"{_host(here)} redirects to {there.scheme}://{_host(there)}; if that is right, put it in url."
        raise Refused("The service redirected the request to another address, which is not followed.", detail)
    if status in (307, 308) or request.method == "HEAD" or (status != 303 and request.method != "POST"):
        return Request(request.method, there, request.headers, request.body)
    return Request("GET", there, {name: value for name, value in request.headers.items() if name != "content-type"})


def is_same_origin(one: URL, other: URL) -> bool:
    return (one.scheme, one.host, one.port) == (other.scheme, other.host, other.port)


def basic_header(username: str, password: str) -> str:
    return "Basic " + b64encode(f"{username}:{password}".encode()).decode()


def _host(url: URL) -> str:
    return url.host_port_subcomponent or ""


def _unreachable(url: URL, error: Exception) -> Refused:
    reason = failure_reason(error)
    return Refused("The service cannot be reached right now.", f"Could not connect to {_host(url)}: {reason}.")


def _disconnected(url: URL, error: Exception) -> Broke:
    return Broke("The connection broke before the service had answered.", f"{_host(url)}: {type(error).__name__}.")
