"""Anthropic's Messages, with prompt caching.

Anthropic accepts a thinking block only if the instructions, tools and messages before it are unchanged. So each reply
stores a digest of those, and its thinking is replayed only while the digest matches.
"""

from hashlib import sha256

import orjson

from bot.models.adapter import Adapter, CallDraft, Ending, Json, Quirk, Reader
from bot.models.encoding import to_json
from bot.models.errors import AttemptError, error_event
from bot.models.history import NO_USER_MESSAGE, CallIds, or_nothing, valid_arguments, valid_name
from bot.models.messages import AssistantMessage, ToolResult, UserMessage
from bot.models.protocol import Failure, Request, Usage

_MAX_TOKENS = 16_000  # required, and thinking counts towards it
_CACHE = {"cache_control": {"type": "ephemeral"}}
_THINKING = ("thinking", "redacted_thinking")
_ENDINGS = {
    "end_turn": Ending.WHOLE,
    "tool_use": Ending.WHOLE,
    "stop_sequence": Ending.WHOLE,
    "max_tokens": Ending.LENGTH,
    "refusal": Ending.FILTERED,
}


class _Transcript:
    """A request's messages, and a digest of the request so far, computed only when it is asked for."""

    def __init__(self, head: object) -> None:
        self.messages: list[Json] = []
        self._head = head
        self._hash = sha256()
        self._hashed = 0

    def add(self, role: str, blocks: list[Json]) -> None:
        if self.last_role == role:
            self.messages[-1]["content"] += blocks
        else:
            self.messages.append({"role": role, "content": blocks})

    @property
    def last_role(self) -> str:
        return self.messages[-1]["role"] if self.messages else ""

    def digest(self) -> str:
        if not self._hashed:
            self._hash.update(to_json(self._head))
        for message in self.messages[self._hashed :]:
            self._hash.update(to_json(message))
        self._hashed = len(self.messages)
        return self._hash.hexdigest()[:24]


class AnthropicAdapter(Adapter):
    path = "/v1/messages"
    quirk_patterns = (
        ("tool_choice", Quirk.NO_TOOL_CHOICE),
        ("cache_control", Quirk.NO_CACHE_CONTROL),
        ("bound to a different conversation|signature|thinking", Quirk.NO_OPAQUE),
    )

    def prepare(self, request: Request, quirks: frozenset[Quirk]) -> tuple[Json, Reader]:
        # Two cache breakpoints: after the tools and instructions, which conversations share, and after the history.
        cache = {} if Quirk.NO_CACHE_CONTROL in quirks else _CACHE
        limit = self.settings.max_output_tokens or _MAX_TOKENS
        body: Json = {"model": self.settings.name, "stream": True, "max_tokens": limit, **cache}
        if request.tools:
            body["tools"] = [
                {"name": tool.name, "description": tool.description, "input_schema": {"type": "object", **tool.schema}}
                for tool in request.tools
            ]
        if request.instructions.strip():
            body["system"] = [{"type": "text", "text": request.instructions, **cache}]
        transcript = _Transcript([body.get("tools"), body.get("system")])
        self._add_history(request, transcript)
        body["messages"] = transcript.messages
        if request.tools and not request.allow_calls:
            body["tool_choice"] = {"type": "none"}
        return body, _AnthropicReader(transcript)

    def _add_history(self, request: Request, transcript: _Transcript) -> None:
        ids = CallIds()
        for message in request.history:
            if isinstance(message, UserMessage):
                transcript.add("user", _user(message))
            elif isinstance(message, ToolResult):
                transcript.add("user", [_result(message, ids)])
            else:
                if transcript.last_role == "assistant":  # merging the two would alter a message that has thinking
                    transcript.add("user", _user(NO_USER_MESSAGE))
                transcript.add("assistant", _assistant(message, ids, transcript, own=message.origin == self.origin))


def _user(message: UserMessage) -> list[Json]:
    return [*map(_image, message.images), {"type": "text", "text": or_nothing(message.content)}]


def _image(url: str) -> Json:
    header, _, data = url.partition(",")
    media_type = header.removeprefix("data:").partition(";")[0]
    return {"type": "image", "source": {"type": "base64", "media_type": media_type, "data": data}}


def _result(result: ToolResult, ids: CallIds) -> Json:
    block = {"type": "tool_result", "tool_use_id": ids.of_result(result.call_id), "content": or_nothing(result.content)}
    return {**block, "is_error": True} if result.is_error else block


def _assistant(message: AssistantMessage, ids: CallIds, transcript: _Transcript, *, own: bool) -> list[Json]:
    calls = [
        {
            "type": "tool_use",
            "id": ids.of_call(call, own=own),
            "name": valid_name(call.name),
            "input": orjson.Fragment(valid_arguments(call.arguments)),  # keeps each number as it was written
        }
        for call in message.calls
    ]
    if own and message.opaque and message.opaque["after"] == transcript.digest():
        blocks = message.opaque["blocks"]
        if sum(block["type"] == "tool_use" for block in blocks) == len(calls):
            return [calls.pop(0) if block["type"] == "tool_use" else block for block in blocks]
    if calls and not message.text.strip():
        return calls
    return [{"type": "text", "text": or_nothing(message.text)}, *calls]


class _AnthropicReader(Reader):
    def __init__(self, transcript: _Transcript) -> None:
        super().__init__()
        self._transcript = transcript
        self._blocks: dict[int, tuple[Json, list[str]]] = {}  # each as it started, and the pieces of its text
        self._tokens: dict[str, int] = {}

    def take(self, event: Json) -> None:
        match event.get("type"):
            case "content_block_delta":
                self._take_delta(event["delta"], *self._blocks[event["index"]])
            case "content_block_start":
                self._start(event["index"], event["content_block"])
            case "message_start":
                self._count(event["message"].get("usage"))
            case "message_delta":
                self._count(event.get("usage"))
                self._finish(event["delta"].get("stop_reason"))
            case "error" | None:
                raise error_event(event.get("error") or event)

    def opaque(self) -> Json | None:
        """The reply's blocks in their order. A tool call is a placeholder, filled from the history on replay."""
        if not any(block["type"] in _THINKING for block, _ in self._blocks.values()):
            return None
        blocks = []
        for block, pieces in self._blocks.values():
            kind, text = block["type"], "".join(pieces)
            if kind in _THINKING:
                blocks.append(block | {"thinking": text} if kind == "thinking" else block)
            elif kind == "tool_use":
                blocks.append({"type": kind})
            elif kind == "text" and text.strip():
                blocks.append({"type": kind, "text": text})
        return {"after": self._transcript.digest(), "blocks": blocks}

    def _start(self, index: int, block: Json) -> None:
        pieces = [block.get("text") or block.get("thinking") or ""]
        self._blocks[index] = block, pieces
        if block["type"] == "text":
            self.write(pieces[0])

    def _take_delta(self, delta: Json, block: Json, pieces: list[str]) -> None:
        if delta["type"] == "signature_delta":
            block["signature"] = block.get("signature", "") + delta["signature"]
            return
        pieces.append(str(delta.get("text") or delta.get("partial_json") or delta.get("thinking") or ""))
        if block["type"] == "text":
            self.write(pieces[-1])

    def _finish(self, reason: str | None) -> None:
        if reason == "model_context_window_exceeded":
            raise AttemptError("ran out of context while it answered", Failure.OVERFLOW)
        if reason:
            self.ending = _ENDINGS.get(reason, Ending.BROKEN)
        self.calls = [
            CallDraft(str(block.get("id") or ""), str(block["name"]), [_arguments(block, pieces)])
            for block, pieces in self._blocks.values()
            if block["type"] == "tool_use"
        ]

    def _count(self, usage: Json | None) -> None:
        self._tokens |= {key: count for key, count in (usage or {}).items() if isinstance(count, int)}
        new, written, cached, output = (
            self._tokens.get(f"{kind}_tokens", 0)
            for kind in ("input", "cache_creation_input", "cache_read_input", "output")
        )
        self.usage = Usage(new + written + cached, cached, output)


def _arguments(block: Json, pieces: list[str]) -> str:
    return "".join(pieces) or to_json(block.get("input") or {}).decode()
