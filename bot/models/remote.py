"""A model behind HTTP. All retries happen here: after a transient failure, and with a rewritten request."""

import asyncio
import logging
import random
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from cachetools import LRUCache

from bot.models import billing
from bot.models.adapter import Adapter, Json, Quirk, Reader
from bot.models.attempt import Attempt, ReplyTooLong, UnwantedCalls
from bot.models.encoding import to_json
from bot.models.endpoint import Endpoint
from bot.models.errors import AttemptError, StreamTimeout
from bot.models.history import images_in, opaque_in, without
from bot.models.protocol import Failure, ModelError, Reply, Request
from bot.models.settings import ModelSettings
from bot.models.truncation import ContextGauge, Forecast, probe
from tools.portable.gemini import for_gemini

log = logging.getLogger(__name__)

FIRST_PAUSE_SECONDS = 0.3
MAX_PAUSES_SECONDS = 30  # in total; after that it is better to tell the user of the failure
_MAX_TIMEOUTS = 2
_PROBE_OUTPUT_TOKENS = 16  # the least that Responses takes
_ABOUT_ONE_CONVERSATION = frozenset({Quirk.NO_OPAQUE, Quirk.NO_IMAGES})
_ABOUT_IMAGES = re.compile(r"image|vision|multimodal", re.IGNORECASE)
_ABOUT_GEMINI_SCHEMAS = re.compile(r"function_?declarations", re.IGNORECASE)  # a gateway may hide the model's name
_KEY_LIKE = re.compile(r"\S*\*{3,}\S*|\bsk-[\w-]{6,}")  # providers quote a wrong key, whole or in part


class RemoteModel:
    def __init__(
        self,
        settings: ModelSettings,
        adapter: Adapter,
        endpoint: Endpoint,
        table: str,
        key_source: str,
        hide: Callable[[str], str],
        *,
        may_truncate: bool = False,
    ) -> None:
        self._settings = settings
        self._adapter = adapter
        self._endpoint = endpoint
        self._table = table
        self._key_source = key_source
        self._hide = hide
        self._label = hide(f"The model {settings.name} at {endpoint.host}")
        self._quirks: frozenset[Quirk] = frozenset({Quirk.GEMINI_SCHEMAS} if "gemini" in settings.name.lower() else ())
        self._for_gemini: LRUCache[bytes, Json] = LRUCache(2000)
        # Hashes of the images and opaque parts that were refused, so that only those are left out later.
        self._refused: LRUCache[int, bool] = LRUCache(50_000)
        self._starts_in_thought = False
        self._gauge = ContextGauge() if may_truncate else None

    async def reply(self, request: Request) -> Reply:
        quirks, retries = self._quirks, _RetryBudget(self._settings.retries)
        while True:
            try:
                reply = await self._attempt(request, quirks)
            except AttemptError as error:
                if quirk := self._next_quirk(error, request, quirks):
                    quirks |= {quirk}
                elif (pause := retries.pause_after(error)) is not None:
                    log.info("%s Trying again in %.1f s.", self._explain(error), pause)
                    await asyncio.sleep(pause)
                else:
                    raise ModelError(error.failure, self._explain(error), input_tokens=error.input_tokens) from None
            else:
                self._learn(request, quirks)
                return reply

    async def check_key(self) -> None:
        error = await self._endpoint.list_models()
        if not error or error.failure is not Failure.KEY or error.status not in (400, 401):
            return
        # A key that may chat but not list models is refused here too, but that error mentions its scopes.
        if not re.search("scope|permission", error.body, re.IGNORECASE):
            raise ModelError(Failure.KEY, self._explain(error))

    async def close(self) -> None:
        await self._endpoint.close()

    async def _attempt(self, request: Request, quirks: frozenset[Quirk]) -> Reply:
        tools = {tool.name for tool in request.tools}
        request = self._rewritten(request, quirks)
        gauge = self._gauge
        forecast = gauge and gauge.forecast(request)
        if gauge and forecast and gauge.is_too_long(forecast):
            raise self._overflow(gauge)
        body, reader = self._adapter.prepare(request, quirks)
        attempt = await self._send(request, body, reader)
        if gauge and forecast and reader.usage.input:
            await self._check_count(gauge, forecast, reader.usage.input, quirks)
        try:
            message, cut_short = attempt.message(self._adapter.origin, tools)
        except AttemptError as error:
            error.input_tokens = reader.usage.input
            raise
        self._starts_in_thought = attempt.starts_in_thought
        return Reply(message, reader.usage, self._settings.name, cut_short)

    async def _send(self, request: Request, body: Json, reader: Reader) -> Attempt:
        content = to_json(body | self._settings.extra_body)
        attempt, is_billed = Attempt(request, reader, starts_in_thought=self._starts_in_thought), True
        try:
            with suppress(ReplyTooLong):
                await self._endpoint.stream(self._adapter.path, content, attempt.take, self._settings.silence_seconds)
        except AttemptError as error:
            is_billed = attempt.has_begun or isinstance(error, StreamTimeout)  # a refusal or no connection is free
            raise
        finally:
            if is_billed:
                billing.add_attempt(request, reader, self._settings)
        return attempt

    async def _check_count(self, gauge: ContextGauge, forecast: Forecast, count: int, quirks: frozenset[Quirk]) -> None:
        """Raises an overflow when the server read only a part of the request."""
        if gauge.needs_probe(forecast, count):
            async with gauge.probing:
                if gauge.needs_probe(forecast, count):  # another conversation's probe may have settled it
                    await self._measure(gauge, forecast, quirks)
        if gauge.was_cut(forecast, count):
            raise self._overflow(gauge)
        gauge.note_count(forecast, count)

    async def _measure(self, gauge: ContextGauge, forecast: Forecast, quirks: frozenset[Quirk]) -> None:
        # Well above this request, so that a server which drops nothing is probed only a few times in all.
        words = int(min(forecast.expected * 2, max(forecast.expected, self._settings.context_tokens) * 1.25))
        settings = self._settings.model_copy(update={"max_output_tokens": _PROBE_OUTPUT_TOKENS})
        request = probe(words)
        body, reader = type(self._adapter)(settings, self._adapter.origin).prepare(request, quirks)
        with suppress(AttemptError):
            await self._send(request, body, reader)
        gauge.note_probe(words, reader.usage.input)
        if gauge.window:
            log.warning("%s", self._overflow(gauge))

    def _overflow(self, gauge: ContextGauge) -> ModelError:
        explanation = (
            f"{self._label} reads only about {gauge.window:,} tokens."
            " Its server drops the rest without an error. Raise the server's context size (OLLAMA_CONTEXT_LENGTH) and"
            f" restart the bot, or set {self._table}.context_tokens below it."
        )
        return ModelError(Failure.OVERFLOW, explanation, room=gauge.room())

    def _rewritten(self, request: Request, quirks: frozenset[Quirk]) -> Request:
        if Quirk.NO_TOOL_CHOICE in quirks and not request.allow_calls:
            request = replace(request, tools=())
        if Quirk.GEMINI_SCHEMAS in quirks:
            request = replace(request, tools=[replace(one, schema=self._reduced(one.schema)) for one in request.tools])
        no_images = Quirk.NO_IMAGES in quirks or not self._settings.vision
        if no_images or self._refused or Quirk.NO_OPAQUE in quirks:
            history = without(
                request.history,
                images=lambda image: no_images or hash(image) in self._refused,
                opaque=lambda part: Quirk.NO_OPAQUE in quirks or hash(part) in self._refused,
            )
            request = replace(request, history=list(history), history_tokens=None)
        return request

    def _reduced(self, schema: Json) -> Json:
        if (key := to_json(schema)) not in self._for_gemini:
            self._for_gemini[key] = for_gemini(schema)
        return self._for_gemini[key]

    def _next_quirk(self, error: AttemptError, request: Request, tried: frozenset[Quirk]) -> Quirk | None:
        """A rewrite that may cure the error. Each is tried only once, so the retries end."""
        candidates = [Quirk.NO_TOOL_CHOICE] if isinstance(error, UnwantedCalls) else []
        if _ABOUT_GEMINI_SCHEMAS.search(error.body):
            candidates.append(Quirk.GEMINI_SCHEMAS)
        # llama.cpp answers 500 when its template refuses a request.
        if error.failure is Failure.REQUEST or error.status == 500:
            candidates += [quirk for regex, quirk in self._adapter.quirk_patterns if re.search(regex, error.body, re.I)]
        if _may_be_about_images(error) and images_in(self._rewritten(request, tried).history):
            candidates.append(Quirk.NO_IMAGES)
        return next((quirk for quirk in candidates if quirk not in tried), None)

    def _learn(self, request: Request, quirks: frozenset[Quirk]) -> None:
        """Remembers the quirks with which a request succeeded."""
        if quirks is self._quirks:
            return
        if Quirk.NO_IMAGES in quirks:
            log.warning("%s refused a request with images, and answered without them.", self._settings.name)
            self._refused.update((hash(image), True) for image in images_in(request.history))
        if Quirk.NO_OPAQUE in quirks:
            self._refused.update((hash(part), True) for part in opaque_in(request.history))
        if learnt := quirks - self._quirks - _ABOUT_ONE_CONVERSATION:
            log.info("Requests to %s now use %s.", self._settings.name, ", ".join(sorted(q.name for q in learnt)))
            self._quirks |= learnt

    def _explain(self, error: AttemptError) -> str:
        what = str(error)
        if len(self._endpoint.key) > 3:
            what = what.replace(self._endpoint.key, "[key]")
        what = self._hide(what)[:500]  # hidden first, or the cut could leave half of a secret
        what = _KEY_LIKE.sub("[key]", " ".join(what.split())).rstrip(".")
        what = what.encode(errors="replace").decode()
        return f"{self._label} {what}. {self._fix(error)}".strip()

    def _fix(self, error: AttemptError) -> str:
        table = self._table
        if error.failure is Failure.KEY:
            return f"Check {self._key_source}, and the account's credit."
        if error.failure is Failure.OVERFLOW:
            return f"Set {table}.context_tokens below the model's context size."
        if "does not support tools" in error.body:  # Ollama
            return "Choose a model that calls tools, or give this one a TEMPLATE with .Tools in its Modelfile."
        if "/v1/responses" in error.body and self._adapter.path != "/responses":
            return f'Set {table}.api = "responses".'
        if error.status in (404, 405) or 300 <= error.status < 400:
            return f"Check {table}.name, {table}.api and the base URL, which for most servers ends in /v1."
        return ""


def _may_be_about_images(error: AttemptError) -> bool:
    """Servers without vision word their errors in many ways, often without the word "image"."""
    if error.status == 413 or (error.failure is Failure.REQUEST and error.status in (400, 415, 422)):
        return True
    return error.status in (404, 500) and bool(_ABOUT_IMAGES.search(error.body))


class _RetryBudget:
    def __init__(self, retries: int) -> None:
        self._retries = retries
        self._failures = 0
        self._timeouts = 0
        self._paused = 0.0

    def pause_after(self, error: AttemptError) -> float | None:
        """Seconds until the next attempt, or None when there should be none."""
        pause = max(error.wait, FIRST_PAUSE_SECONDS * 2.0**self._failures * random.uniform(0.75, 1.25))
        self._failures += 1
        self._timeouts += isinstance(error, StreamTimeout)
        self._paused += pause
        spent = self._failures > self._retries or self._timeouts >= _MAX_TIMEOUTS or self._paused > MAX_PAUSES_SECONDS
        return None if spent or error.failure is not Failure.UNAVAILABLE else pause
