"""A scripted model on loopback. It speaks Chat Completions, Responses and Anthropic, and refuses what they refuse."""

import asyncio
import inspect
import itertools
from collections import deque
from dataclasses import dataclass, field

import orjson
from aiohttp import web

from tests.support.model_server_requests import Invalid, Seen, read_request
from tests.support.model_server_streams import STREAMS, Speech

__all__ = ["Call", "Cut", "Fail", "ModelServer", "Raw", "Say", "Seen", "Stall"]


@dataclass
class Say:
    text: str
    reasoning: str = ""
    at_limit: bool = False  # ends at the length limit


@dataclass
class Call:
    calls: list  # of (name, arguments), the arguments a dict or raw text
    text: str = ""
    reasoning: str = ""
    at_limit: bool = False


@dataclass
class Fail:
    status: int
    message: str = "The server had an error."
    headers: dict = field(default_factory=dict)


@dataclass
class Cut:
    """Streams an answer up to just before its finish, then drops the connection or, if `cleanly`, ends the body."""

    answer: Say | Call = field(default_factory=lambda: Say("Half of an"))
    cleanly: bool = False


@dataclass
class Stall:
    """Streams an answer up to just before its finish, then sends only keep-alives."""

    answer: Say | Call = field(default_factory=lambda: Say("Half of an"))


@dataclass
class Raw:
    """Exactly these events: dicts, or bytes that go out as they are."""

    events: list
    content_type: str = "text/event-stream"
    hold_open: bool = False


@dataclass
class Refused:
    reason: str
    body: object


class ModelServer:
    def __init__(self, port=0):
        self.script = None
        self.requests = []  # the valid ones
        self.refused = []
        self.tokens = None  # (input, output), or fn(seen) -> the same; by default, a quarter of the bytes
        self.cached = 0  # the share of the input that is reported as cached
        self.key = None  # when set, any other key gets 401
        self.rule = None  # a provider's own rule: fn(seen) -> the reason for a 400, or None
        self.pause = 0  # seconds between events
        self.hears = None  # the transcript of any recording; None is a provider without that endpoint
        self.recordings = []  # (model, file name, content)
        self._port = port
        self._queue = deque()
        self._numbers = itertools.count(1)

    async def __aenter__(self):
        app = web.Application(client_max_size=64 * 2**20)
        app.router.add_get("/v1/models", self._models)
        app.router.add_post("/v1/{wire:chat/completions|responses|messages}", self._reply)
        app.router.add_post("/v1/audio/transcriptions", self._transcribe)
        self._runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.05)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", self._port, backlog=2048).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}/v1"
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()

    def will(self, *answers):
        self._queue.extend(answers)

    def will_say(self, text):
        self.will(Say(text))

    def will_call(self, name, /, **arguments):
        self.will(Call([(name, arguments)]))

    def will_call_many(self, *calls):
        self.will(Call(list(calls)))

    def will_fail(self, status, times=1):
        self.will(*[Fail(status)] * times)

    async def _models(self, request):
        refusal = self._wrong_key(request)
        return web.json_response({"object": "list", "data": []}) if refusal is None else refusal

    async def _transcribe(self, request):
        if self.hears is None:
            return _error(Fail(404, "Not found"))
        form = await request.post()
        if not form["file"].filename.endswith((".flac", ".mp3", ".mp4", ".m4a", ".ogg", ".wav", ".webm")):
            return _error(Fail(400, "Invalid file format."))
        self.recordings.append((form["model"], form["file"].filename, form["file"].file.read()))
        return web.json_response({"text": self.hears})

    def _wrong_key(self, request):
        key = request.headers.get("x-api-key") or request.headers.get("authorization", "").removeprefix("Bearer ")
        return _error(Fail(401, f"Incorrect API key provided: {key}.")) if self.key not in (None, key) else None

    async def _reply(self, request):
        raw = await request.read()
        if (refusal := self._wrong_key(request)) is not None:
            return refusal
        wire = {"chat/completions": "chat", "messages": "anthropic"}.get(request.match_info["wire"], "responses")
        try:
            seen = read_request(wire, raw, request.headers)
            if self.rule and (reason := self.rule(seen)):
                raise Invalid(reason)
        except Invalid as invalid:
            self.refused.append(Refused(str(invalid), raw))
            return _error(Fail(400, str(invalid)))
        self.requests.append(seen)
        answer = self._queue.popleft() if self._queue else self.script(seen) if self.script else Say("OK")
        if inspect.isawaitable(answer):
            answer = await answer
        if isinstance(answer, Fail):
            return _error(answer)
        return await self._stream(request, seen, answer)

    async def _stream(self, request, seen, answer):
        content_type = answer.content_type if isinstance(answer, Raw) else "text/event-stream"
        response = web.StreamResponse(headers={"Content-Type": content_type})
        frames = [_frame(event) for event in self._events(seen, answer)]
        try:
            await response.prepare(request)
            for frame in frames if self.pause else [b"".join(frames)]:
                await response.write(frame)
                await asyncio.sleep(self.pause)
            while isinstance(answer, Stall) or (isinstance(answer, Raw) and answer.hold_open):
                await response.write(_frame({"type": "ping"}) if seen.wire == "anthropic" else b": keep-alive\n\n")
                await asyncio.sleep(0.05)
        except ConnectionError:
            return response
        if isinstance(answer, Cut) and not answer.cleanly and request.transport:
            request.transport.close()
        return response

    def _events(self, seen, answer):
        if isinstance(answer, Raw):
            return answer.events
        unfinished = isinstance(answer, Cut | Stall)
        said = answer.answer if unfinished else answer
        calls = [
            (f"call{next(self._numbers):05}", name, args if isinstance(args, str) else orjson.dumps(args).decode())
            for name, args in getattr(said, "calls", ())
        ]
        tokens = self.tokens or (len(seen.raw) // 4, 1 + len(said.text + "".join(call[2] for call in calls)) // 4)
        tokens = tokens(seen) if callable(tokens) else tokens
        cached = int(tokens[0] * self.cached)
        speech = Speech(next(self._numbers), said.text, calls, said.reasoning, said.at_limit, tokens, cached)
        start, finish = STREAMS[seen.wire](speech, seen)
        return start if unfinished else start + finish


def _frame(event):
    if isinstance(event, bytes):
        return event
    name = f"event: {event['type']}\n".encode() if "type" in event else b""
    return name + b"data: " + orjson.dumps(event) + b"\n\n"


def _error(fail):
    kind = "invalid_request_error" if fail.status < 500 else "api_error"
    body = {"type": "error", "error": {"type": kind, "message": fail.message}}
    return web.json_response(body, status=fail.status, headers=fail.headers)
