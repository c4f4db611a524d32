"""Chat Completions: OpenAI's older format, which nearly every other provider and server speaks in some dialect."""

from typing import Any

from bot.models.adapter import Adapter, CallDraft, Ending, Json, Quirk, Reader
from bot.models.encoding import as_fragment, to_json
from bot.models.errors import error_event
from bot.models.history import CallIds, alternating, or_nothing, valid_arguments, valid_name
from bot.models.messages import AssistantMessage, ToolResult, UserMessage
from bot.models.protocol import Request, Usage

_NO_REASONING = " "  # Kimi refuses ""
_NO_SIGNATURE = {"google": {"thought_signature": "skip_thought_signature_validator"}}  # for calls not by Gemini
_ENDINGS = {
    "length": Ending.LENGTH,
    "model_length": Ending.LENGTH,
    "max_tokens": Ending.LENGTH,
    "content_filter": Ending.FILTERED,
    "error": Ending.BROKEN,
    "abort": Ending.BROKEN,
    "insufficient_system_resource": Ending.BROKEN,
    "malformed_function_call": Ending.BROKEN,
}


class ChatAdapter(Adapter):
    path = "/chat/completions"
    quirk_patterns = (
        ("stream_options|include_usage", Quirk.NO_STREAM_OPTIONS),
        ("tool_choice", Quirk.NO_TOOL_CHOICE),
        ("max_completion_tokens", Quirk.MAX_COMPLETION_TOKENS),
        ("reasoning_content.{0,80}(unsupported|not (permitted|allowed|supported))", Quirk.NO_REASONING),
        ("(unknown|unrecognized|unexpected|unsupported|extra_forbidden).{0,80}reasoning_content", Quirk.NO_REASONING),
        ("reasoning_content", Quirk.REASONING_EVERYWHERE),
        ("reasoning_content", Quirk.NO_REASONING),
        ("thought_signature", Quirk.SIGNATURES_EVERYWHERE),
        ("alternate|after role|successive|consecutive|immediately after a user turn", Quirk.ALTERNATING_ROLES),
        ("reasoning_details|signature|extra_content", Quirk.NO_OPAQUE),
    )

    def prepare(self, request: Request, quirks: frozenset[Quirk]) -> tuple[Json, Reader]:
        body: Json = {"model": self.settings.name, "stream": True}
        if Quirk.NO_STREAM_OPTIONS not in quirks:
            body["stream_options"] = {"include_usage": True}
        if limit := self.settings.max_output_tokens:
            body["max_completion_tokens" if Quirk.MAX_COMPLETION_TOKENS in quirks else "max_tokens"] = limit
        if request.tools:
            body["tools"] = [
                {
                    "type": "function",
                    "function": {"name": tool.name, "description": tool.description, "parameters": tool.schema},
                }
                for tool in request.tools
            ]
        body["messages"] = as_fragment(self._messages(request, quirks))
        if request.tools and not request.allow_calls:
            body["tool_choice"] = "none"
        return body, _ChatReader()

    def _messages(self, request: Request, quirks: frozenset[Quirk]) -> list[Json]:
        history = alternating(request.history) if Quirk.ALTERNATING_ROLES in quirks else request.history
        messages: list[Json] = [{"role": "system", "content": request.instructions}] if request.instructions else []
        replies: list[Json] = []
        replayed: set[str] = set()
        ids = CallIds()
        for message in history:
            if isinstance(message, AssistantMessage):
                own = message.origin == self.origin
                sent = _assistant(message, ids, own=own)
                if own and message.opaque:
                    replayed.update(message.opaque)
                    _replay(message.opaque, sent)
                replies.append(sent)
                messages.append(sent)
            else:
                messages.append(_user_or_tool(message, ids))
        if replayed or quirks:
            _fill_in_provider_fields(replies, replayed, quirks)
        return messages


def _user_or_tool(message: UserMessage | ToolResult, ids: CallIds) -> Json:
    if isinstance(message, ToolResult):
        return {"role": "tool", "tool_call_id": ids.of_result(message.call_id), "content": or_nothing(message.content)}
    text = or_nothing(message.content)
    if not message.images:
        return {"role": "user", "content": text}
    images = [{"type": "image_url", "image_url": {"url": url}} for url in message.images]
    return {"role": "user", "content": [{"type": "text", "text": text}, *images]}


def _assistant(message: AssistantMessage, ids: CallIds, *, own: bool) -> Json:
    if not message.calls:
        return {"role": "assistant", "content": or_nothing(message.text)}
    calls = [
        {
            "id": ids.of_call(call, own=own),
            "type": "function",
            "function": {"name": valid_name(call.name), "arguments": valid_arguments(call.arguments)},
        }
        for call in message.calls
    ]
    return {"role": "assistant", "content": message.text or None, "tool_calls": calls}


def _replay(opaque: Json, sent: Json) -> None:
    for key in ("reasoning_content", "reasoning_details"):
        if key in opaque:
            sent[key] = opaque[key]
    for call, extra in zip(sent.get("tool_calls", ()), opaque.get("extra_content", ()), strict=False):
        if extra:
            call["extra_content"] = extra


def _fill_in_provider_fields(replies: list[Json], replayed: set[str], quirks: frozenset[Quirk]) -> None:
    """A provider that requires its reasoning or signatures also requires them on replies that it did not make."""
    if Quirk.NO_REASONING in quirks:
        for reply in replies:
            reply.pop("reasoning_content", None)
    elif "reasoning_content" in replayed or Quirk.REASONING_EVERYWHERE in quirks:
        for reply in replies:
            reply.setdefault("reasoning_content", _NO_REASONING)
    if "extra_content" in replayed or Quirk.SIGNATURES_EVERYWHERE in quirks:
        for reply in replies:
            if "tool_calls" in reply:
                reply["tool_calls"][0].setdefault("extra_content", _NO_SIGNATURE)


class _ChatReader(Reader):
    def __init__(self) -> None:
        super().__init__()
        self._at_index: dict[int, int] = {}  # the stream's index → the place in `calls`
        self._reasoning: list[str] = []
        self._details: list[Any] = []
        self._extras: dict[int, Any] = {}

    def take(self, event: Json) -> None:
        if error := event.get("error"):
            raise error_event(error)
        if usage := event.get("usage"):
            cached = (usage.get("prompt_tokens_details") or {}).get("cached_tokens")
            self.usage = Usage(
                int(usage.get("prompt_tokens") or 0),
                int(cached or usage.get("prompt_cache_hit_tokens") or usage.get("cached_tokens") or 0),
                int(usage.get("completion_tokens") or 0),
            )
        for choice in event.get("choices") or ():
            if choice.get("index"):
                continue
            if delta := choice.get("delta") or choice.get("message"):
                self._take_delta(delta)
            if (reason := choice.get("finish_reason")) and self.ending in (None, Ending.WHOLE):
                self.ending = _ENDINGS.get(reason.lower(), Ending.WHOLE)

    def opaque(self) -> Json | None:
        parts = {
            "reasoning_content": "".join(self._reasoning),
            "reasoning_details": self._details,
            "extra_content": self._extras and [self._extras.get(place) for place in range(len(self.calls))],
        }
        return {key: part for key, part in parts.items() if part} or None

    def _take_delta(self, delta: Json) -> None:
        if content := delta.get("content") or delta.get("refusal"):
            if not isinstance(content, str):  # Mistral's reasoning models send typed parts
                content = "".join(part["text"] for part in content if part["type"] == "text")
            self.write(content)
        if reasoning := delta.get("reasoning_content"):
            self._reasoning.append(str(reasoning))
        if details := delta.get("reasoning_details"):
            self._details += details
        for part in delta.get("tool_calls") or ():
            self._take_call(part)

    def _take_call(self, part: Json) -> None:
        function = part.get("function") or {}
        call_id, name, arguments = str(part.get("id") or ""), str(function.get("name") or ""), function.get("arguments")
        if not isinstance(arguments, str):
            arguments = "" if arguments is None else to_json(arguments).decode()
        place = self._place(part.get("index"), call_id, name, arguments)
        call = self.calls[place]
        call.id = call.id or call_id
        if name != call.name:  # some servers repeat the name, and some send it in pieces
            call.name += name
        call.arguments.append(arguments)
        if extra := part.get("extra_content"):
            self._extras[place] = extra

    def _place(self, index: int | None, call_id: str, name: str, arguments: str) -> int:
        """Which call a piece belongs to. Neither the index nor the id can be relied on alone."""
        latest = len(self.calls) - 1 if self.calls else None
        place = latest if index is None else self._at_index.get(index)
        if call_id and not name and place is not None and self.calls[place].id != call_id:
            place = next((at for at, call in enumerate(self.calls) if call.id == call_id), place)
        if place is None or (name and _is_another(self.calls[place], call_id, name, arguments)):
            place = len(self.calls)
            self.calls.append(CallDraft())
        if index is not None:
            self._at_index[index] = place
        return place


def _is_another(call: CallDraft, call_id: str, name: str, arguments: str) -> bool:
    if not call.name:
        return False
    if call_id and call.id and call_id != call.id:
        return True
    if name != call.name:
        return any(call.arguments) or (call_id == call.id and arguments.startswith("{"))
    if not arguments.lstrip().startswith("{"):
        return False
    written = "".join(call.arguments)
    return valid_arguments(written) == written
