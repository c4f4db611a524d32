"""One provider's server, reached through its SDK. Bodies go out as bytes and come back as raw events."""

import asyncio
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from bot.models.encoding import from_json
from bot.models.setbacks import Setback, Silence, refusal

if TYPE_CHECKING:
    import httpx2

MAX_STREAM_BYTES = 32_000_000  # about 128,000 tokens, at one event each
MAX_STREAM_SECONDS = 900
_CONNECT_SECONDS = 5
_LINGER_SECONDS = 2  # after a whole reply, for its usage and a reusable connection
_KEEP_ALIVES = ("ping", "keepalive")


class Endpoint:
    def __init__(self, url: str, key: str, *, anthropic: bool = False, direct: bool = False) -> None:
        self.url = url
        self.host = urlsplit(url).netloc
        self.key = key
        self._anthropic = anthropic
        self._direct = direct  # never through a proxy

    @cached_property
    def _sdk(self) -> Any:
        if self._anthropic:
            import anthropic

            return anthropic
        import openai

        return openai

    @cached_property
    def _client(self) -> Any:
        import httpx2

        # To aiohttp, 0 is no limit, whereas None would mean 100.
        limits = httpx2.Limits(max_connections=0, keepalive_expiry=30)
        client = self._sdk.AsyncAnthropic if self._anthropic else self._sdk.AsyncOpenAI
        return client(
            base_url=self.url,
            api_key=self.key or "none",  # without one, the SDK would look in os.environ
            max_retries=0,
            timeout=httpx2.Timeout(None, connect=_CONNECT_SECONDS),
            http_client=self._sdk.DefaultAioHttpClient(
                limits=limits, follow_redirects=False, trust_env=not self._direct
            ),
        )

    async def stream(self, path: str, body: bytes, take: Callable[[list[Any]], bool], silence: float) -> None:
        """Gives `take` the events as they come; it answers whether the reply is whole. Fails only by Setback."""
        client, clock = self._client, asyncio.get_running_loop().time
        import aiohttp
        import httpx2

        whole, last_moment = False, clock() + MAX_STREAM_SECONDS
        try:
            async with asyncio.timeout(silence) as limit:
                response = await client.post(path, content=body, cast_to=httpx2.Response, stream=False, options=_RAW)
                try:
                    splitter = _Splitter(response)
                    async for chunk in response.aiter_bytes():
                        if events := splitter.feed(chunk):
                            whole = take(events)
                            limit.reschedule(min(last_moment, clock() + (_LINGER_SECONDS if whole else silence)))
                    take(splitter.rest())
                finally:
                    await response.aclose()
        except self._sdk.APIStatusError as error:
            raise refusal(error.status_code, error.response.content, error.response.headers) from None
        except (self._sdk.APIConnectionError, httpx2.HTTPError, aiohttp.ClientError, OSError) as error:
            if whole:
                return
            if limit.expired():
                late = clock() >= last_moment
                what = (
                    f"wrote for {MAX_STREAM_SECONDS} s" if late else f"was silent for {silence:g} s (silence_seconds)"
                )
                raise Silence(what) from None
            cause = error.__cause__ if isinstance(error, self._sdk.APIConnectionError) else error
            raise Setback(f"could not be reached, or hung up: {str(cause or error) or type(cause).__name__}") from None

    async def list_models(self) -> Setback | None:
        """The provider's refusal, if it gives one soon."""
        client = self._client
        import aiohttp
        import httpx2

        try:
            async with asyncio.timeout(_CONNECT_SECONDS):
                await client.get("/v1/models" if self._anthropic else "/models", cast_to=httpx2.Response)
        except self._sdk.APIStatusError as error:
            return refusal(error.status_code, error.response.content, error.response.headers)
        except (self._sdk.APIConnectionError, httpx2.HTTPError, aiohttp.ClientError, OSError):
            pass
        return None

    async def close(self) -> None:
        if "_client" in vars(self):
            await self._client.close()


# What the SDKs' own `with_streaming_response` sends, to get the response unread.
_RAW = {"headers": {"X-Stainless-Raw-Response": "stream"}}


class _Splitter:
    """Server-sent events, or one JSON document from a server that does not stream."""

    def __init__(self, response: "httpx2.Response") -> None:
        self._document = "json" in response.headers.get("content-type", "")
        self._pending: list[bytes] = []
        self._size = 0

    def feed(self, chunk: bytes) -> list[Any]:
        self._size += len(chunk)
        if self._size > MAX_STREAM_BYTES:
            raise Setback(f"sent over {MAX_STREAM_BYTES // 1_000_000} MB in one reply")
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
            raise Setback("sent an event that is not JSON") from None
        return [event for event in events if event.get("type") not in _KEEP_ALIVES]
