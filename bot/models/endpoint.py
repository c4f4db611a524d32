"""One provider's server. Its SDK supplies the headers and the HTTP client; bytes go out and raw events come back."""

import asyncio
import importlib
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from bot.models.address import Address
from bot.models.encoding import from_json
from bot.models.errors import AttemptError, StreamTimeout, refusal
from tools.network import Network, name_of

if TYPE_CHECKING:
    import httpx2

MAX_STREAM_BYTES = 32_000_000  # about 128,000 tokens, at one event each
MAX_STREAM_SECONDS = 900
LINGER_SECONDS = 2.0  # after a whole reply, for its usage and a reusable connection
_MAX_REFUSAL_BYTES = 64_000
_CONNECT_SECONDS = 5
_CLOSED_SECONDS = 2  # a closed connection fails at once
_KEEP_ALIVES = ("ping", "keepalive")


class Endpoint:
    def __init__(self, address: Address, key: str, network: Network, *, anthropic: bool = False) -> None:
        self.address = address
        self.host = urlsplit(address.root).netloc
        self.key = key
        self._network, self._anthropic = network, anthropic

    @cached_property
    def _connection(self) -> "_Connection":
        """Made on first use, since it loads an SDK."""
        return _Connection(self.address, self.key, self._network, anthropic=self._anthropic)

    async def stream(self, path: str, body: bytes, take: Callable[[list[Any]], bool], silence: float) -> None:
        """Passes events to `take`, which returns whether the reply has ended. Raises only AttemptError."""
        connection, clock = self._connection, asyncio.get_running_loop().time
        whole, deadline = False, clock() + MAX_STREAM_SECONDS
        try:
            async with asyncio.timeout(silence) as limit, connection.open("POST", path, body) as response:
                parser = _EventParser(response)
                async for chunk in response.aiter_bytes():
                    if events := parser.feed(chunk):
                        whole = take(events)
                        limit.reschedule(min(deadline, clock() + (LINGER_SECONDS if whole else silence)))
                if not whole:
                    take(parser.rest())
        except connection.errors as error:
            if whole:
                return
            if not limit.expired():
                reason = str(error) or type(error).__name__
                raise AttemptError(f"could not be reached{connection.route}, or hung up: {reason}") from None
            if clock() >= deadline:
                raise StreamTimeout(f"was still writing after {MAX_STREAM_SECONDS} s") from None
            raise StreamTimeout(f"was silent for {silence:g} s, the limit set by silence_seconds") from None

    async def list_models(self) -> AttemptError | None:
        """Returns the provider's error, or None if it accepts the request or does not answer in time."""
        connection, path = self._connection, "/v1/models" if self._anthropic else "/models"
        try:
            async with asyncio.timeout(_CONNECT_SECONDS), connection.open("GET", path):
                return None
        except AttemptError as refused:
            return refused
        except connection.errors:
            return None

    async def close(self) -> None:
        if "_connection" in vars(self):
            await self._connection.close()


class _Connection:
    """Sends through the SDK's HTTP client. The SDK's own `post` would double the CPU of a request."""

    def __init__(self, address: Address, key: str, network: Network, *, anthropic: bool) -> None:
        import aiohttp
        import httpx2
        from socksio import SOCKSError

        sdk = importlib.import_module("anthropic" if anthropic else "openai")
        url = address.root
        proxy = network.proxy_for(url)
        self.route = f" through {name_of(proxy)}" if proxy else ""
        # The client on aiohttp takes less CPU, but knows no SOCKS. To it 0 connections is no limit, and None is 100.
        client, most = (sdk.DefaultAsyncHttpxClient, None) if proxy else (sdk.DefaultAioHttpClient, 0)
        self._http: httpx2.AsyncClient = client(
            limits=httpx2.Limits(max_connections=most, keepalive_expiry=30),
            follow_redirects=False,
            **network.httpx_options(url),
        )
        self._headers = _sdk_headers(sdk.Anthropic if anthropic else sdk.OpenAI, url, key)
        self._headers.update(address.key_headers(key))
        self._extensions = {"timeout": httpx2.Timeout(None, connect=_CONNECT_SECONDS).as_dict()}
        self._address = cache(lambda path: httpx2.URL(address.url_of(path)))
        self._request = httpx2.Request
        self._may_reuse = False
        self.errors = (httpx2.HTTPError, httpx2.InvalidURL, aiohttp.ClientError, OSError, SOCKSError)

    @asynccontextmanager
    async def open(self, method: str, path: str, body: bytes | None = None) -> AsyncIterator["httpx2.Response"]:
        address = self._address(path)
        request = self._request(method, address, headers=self._headers, content=body, extensions=self._extensions)
        response = await self._send(request)
        try:
            if not response.is_success:
                raise refusal(response.status_code, await _error_body(response), response.headers)
            yield response
        finally:
            await response.aclose()

    async def _send(self, request: "httpx2.Request") -> "httpx2.Response":
        """A kept connection may turn out to be closed, as llama.cpp's is after each stream. That is no failure."""
        clock = asyncio.get_running_loop().time
        started = clock()
        try:
            response = await self._http.send(request, stream=True)
        except self.errors:
            if not self._may_reuse or clock() - started > _CLOSED_SECONDS:
                raise
            self._may_reuse = False
            response = await self._http.send(request, stream=True)
        self._may_reuse = True
        return response

    async def close(self) -> None:
        await self._http.aclose()


def _sdk_headers(client_class: Callable[..., Any], url: str, key: str) -> "httpx2.Headers":
    """The headers that the SDK sends, read from one request to a stub. Nothing leaves this process."""
    import httpx2

    stub = httpx2.Client(transport=httpx2.MockTransport(lambda _request: httpx2.Response(200)))
    # Given no key, the SDK would look in os.environ.
    with client_class(base_url=url, api_key=key or "none", http_client=stub) as client:
        sent = client.post("/", cast_to=httpx2.Response, body={}).request.headers
    # X-Stainless is telemetry. It is half of the headers, and their cost grows with the square of their number.
    dropped = (b"x-stainless", b"content-length")
    return httpx2.Headers([(name, value) for name, value in sent.raw if not name.lower().startswith(dropped)])


async def _error_body(response: "httpx2.Response") -> bytes:
    body = b""
    async for chunk in response.aiter_bytes():
        body += chunk
        if len(body) > _MAX_REFUSAL_BYTES:
            break
    return body


class _EventParser:
    """Server-sent events, or one JSON document from a server that does not stream."""

    def __init__(self, response: "httpx2.Response") -> None:
        self._document = "json" in response.headers.get("content-type", "")
        self._pending: list[bytes] = []
        self._size = 0

    def feed(self, chunk: bytes) -> list[Any]:
        self._size += len(chunk)
        if self._size > MAX_STREAM_BYTES:
            raise AttemptError(f"sent over {MAX_STREAM_BYTES // 1_000_000} MB in one reply")
        self._pending.append(chunk)
        if self._document or b"\n" not in chunk:
            return []
        *lines, unfinished = b"".join(self._pending).split(b"\n")
        self._pending = [unfinished]
        return self._events(lines)

    def rest(self) -> list[Any]:
        rest = b"".join(self._pending).strip()
        return self._events([b"data:" + rest] if rest.startswith(b"{") else rest.split(b"\n"))

    @staticmethod
    def _events(lines: list[bytes]) -> list[Any]:
        try:
            events = [from_json(line[5:]) for line in lines if line.startswith((b"data: {", b"data:{"))]
        except (ValueError, RecursionError):
            raise AttemptError("sent an event that is not JSON") from None
        return [event for event in events if event.get("type") not in _KEEP_ALIVES]
