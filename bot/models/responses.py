"""OpenAI's Responses, with nothing stored there: reasoning comes back encrypted and is replayed from history."""

from bot.models.adapter import Adapter, CallDraft, Ending, Json, Quirk, Reader
from bot.models.encoding import as_fragment
from bot.models.errors import error_event
from bot.models.history import CallIds, or_nothing, valid_arguments, valid_name
from bot.models.messages import AssistantMessage, ToolCall, ToolResult, UserMessage
from bot.models.protocol import Request, Usage

_ENDINGS = {"max_output_tokens": Ending.LENGTH, "content_filter": Ending.FILTERED}


class ResponsesAdapter(Adapter):
    path = "/responses"
    quirk_patterns = (
        ("tool_choice", Quirk.NO_TOOL_CHOICE),
        (r"""encrypted content is not supported|["'`]include["'`]""", Quirk.NO_INCLUDE),
        ("encrypted|'reasoning'|item with id", Quirk.NO_OPAQUE),
    )

    def prepare(self, request: Request, quirks: frozenset[Quirk]) -> tuple[Json, Reader]:
        body: Json = {"model": self.settings.name, "stream": True, "store": False}
        if Quirk.NO_INCLUDE not in quirks:
            body["include"] = ["reasoning.encrypted_content"]
        if limit := self.settings.max_output_tokens:
            body["max_output_tokens"] = limit
        if request.instructions:
            body["instructions"] = request.instructions
        if request.tools:
            # Strict mode, the default here, would make every optional argument required.
            body["tools"] = [
                {
                    "type": "function",
                    "name": tool.name,
                    "description": tool.description,
                    "parameters": tool.schema,
                    "strict": False,
                }
                for tool in request.tools
            ]
        body["input"] = as_fragment(self._items(request))
        if request.tools and not request.allow_calls:
            body["tool_choice"] = "none"
        return body, _ResponsesReader()

    def _items(self, request: Request) -> list[Json]:
        items: list[Json] = []
        ids = CallIds()
        for message in request.history:
            if isinstance(message, UserMessage):
                items.append(_user(message))
            elif isinstance(message, ToolResult):
                call_id, output = ids.of_result(message.call_id), or_nothing(message.content)
                items.append({"type": "function_call_output", "call_id": call_id, "output": output})
            else:
                items += _assistant(message, ids, own=message.origin == self.origin)
        return items


def _user(message: UserMessage) -> Json:
    text = or_nothing(message.content)
    if not message.images:
        return {"role": "user", "content": text}
    images = [{"type": "input_image", "image_url": url, "detail": "auto"} for url in message.images]
    return {"role": "user", "content": [{"type": "input_text", "text": text}, *images]}


def _assistant(message: AssistantMessage, ids: CallIds, *, own: bool) -> list[Json]:
    calls = [_call(call, ids.of_call(call, own=own)) for call in message.calls]
    if own and message.opaque and sum(item["type"] == "function_call" for item in message.opaque) == len(calls):
        return [item | calls.pop(0) if item["type"] == "function_call" else item for item in message.opaque]
    if calls and not message.text.strip():
        return calls
    return [{"role": "assistant", "content": or_nothing(message.text)}, *calls]


def _call(call: ToolCall, call_id: str) -> Json:
    name, arguments = valid_name(call.name), valid_arguments(call.arguments)
    return {"type": "function_call", "call_id": call_id, "name": name, "arguments": arguments}


class _ResponsesReader(Reader):
    def __init__(self) -> None:
        super().__init__()
        self._items: list[Json] = []
        self._calling = False

    def take(self, event: Json) -> None:
        match event.get("type"):
            case "response.output_text.delta" | "response.refusal.delta":
                self.write(event["delta"])
            case "response.output_item.added":
                self._calling |= event["item"]["type"] == "function_call"
                if event["item"]["type"] == "message" and self.text:
                    self.write("\n\n")
            case "response.output_item.done":
                self._items.append(event["item"])
            case "response.completed" | "response.incomplete":
                self._finish(event["response"], complete=event["type"] == "response.completed")
            case "response.failed":
                raise error_event(event["response"].get("error") or "the response failed")
            case "error" | None:
                raise error_event(event.get("error") or event)

    def opaque(self) -> list[Json] | None:
        """The reply's items in their order. A tool call is a placeholder, filled from the history on replay."""
        items = [item for item in self._items if item["type"] in ("reasoning", "function_call") or _text(item).strip()]
        while items and items[-1]["type"] == "reasoning":  # refused when nothing follows it
            items.pop()
        reasoning = [item for item in items if item["type"] == "reasoning"]
        if reasoning and all(item.get("encrypted_content") or item.get("content") for item in reasoning):
            return [_with_its_id(item) for item in items]
        if any(item.get("phase") for item in items):
            return [_without_its_id(item) for item in items if item["type"] != "reasoning"]
        return None

    def _finish(self, response: Json, *, complete: bool) -> None:
        output = response.get("output") or []
        if len(output) > len(self._items):  # a server that skips the items' own events
            self._items = output
        if not self.text:
            self.write("\n\n".join(filter(None, map(_text, self._items))))
        self.calls = [
            CallDraft(str(item.get("call_id") or ""), str(item.get("name") or ""), [str(item.get("arguments") or "")])
            for item in self._items
            if item["type"] == "function_call"
        ]
        reason = (response.get("incomplete_details") or {}).get("reason", "")
        self.ending = Ending.WHOLE if complete and not reason else _ENDINGS.get(reason, Ending.BROKEN)
        if self._calling and not self.calls and self.ending is not Ending.FILTERED:
            self.ending = Ending.BROKEN
        usage = response.get("usage") or {}
        cached = (usage.get("input_tokens_details") or {}).get("cached_tokens")
        self.usage = Usage(int(usage.get("input_tokens") or 0), int(cached or 0), int(usage.get("output_tokens") or 0))


def _text(item: Json) -> str:
    parts = item.get("content") or () if item["type"] == "message" else ()
    return "".join(part.get("text") or part.get("refusal") or "" for part in parts)


def _with_its_id(item: Json) -> Json:
    """Ids tie each item to the reasoning before it."""
    if item["type"] == "function_call":
        return {key: item[key] for key in ("type", "id") if key in item}
    return {key: value for key, value in item.items() if value is not None}


def _without_its_id(item: Json) -> Json:
    if item["type"] == "function_call":
        return {"type": "function_call"}
    phase = {"phase": item["phase"]} if item.get("phase") else {}
    return {"type": "message", "role": "assistant", "content": _text(item), **phase}
