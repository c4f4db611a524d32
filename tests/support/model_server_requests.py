"""Reads a request of any wire format into one shape, and refuses it where the real service would."""

import hashlib
import re
from dataclasses import dataclass, field

import orjson

from tests.support.model_server_schemas import refusals


class Invalid(Exception):
    pass


@dataclass
class SeenCall:
    id: str
    name: str
    arguments: dict


@dataclass
class SeenMessage:
    role: str  # user, assistant or tool
    text: str = ""
    calls: list = field(default_factory=list)
    call_id: str = ""  # of a tool result
    images: list = field(default_factory=list)


@dataclass
class Seen:
    wire: str
    body: dict
    raw: bytes = field(repr=False)
    headers: dict = field(repr=False)
    instructions: str = ""
    tools: list = field(default_factory=list)
    allow_calls: bool = True  # False when tool_choice is none
    messages: list = field(default_factory=list)

    @property
    def schemas(self):
        tools = [tool.get("function", tool) for tool in self.body.get("tools", ())]
        return {tool["name"]: tool.get("input_schema") or tool.get("parameters", {}) for tool in tools}


def read_request(wire, raw, headers):
    try:
        seen = Seen(wire, orjson.loads(raw), raw, {name.lower(): value for name, value in headers.items()})
        check(seen.body["model"], "model is required")
        check(seen.body.get("stream") is True, "this server only streams")
        check(seen.body.get("tools") != [], "tools: [] is too short")
        check("tools" in seen.body or "tool_choice" not in seen.body, "tool_choice is only allowed with tools")
        seen.allow_calls = seen.body.get("tool_choice") not in ("none", {"type": "none"})
        {"chat": _read_chat, "responses": _read_responses, "anthropic": _read_anthropic}[wire](seen, seen.body)
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise Invalid(f"malformed request: {error!r}") from error
    _check_tools(seen)
    _check_history(seen.messages)
    return seen


def check(holds, reason):
    if not holds:
        raise Invalid(reason)


def signature(body, position, thinking):
    """Binds thinking to the system prompt, the tools and the messages before it."""
    bound = [body.get("system"), body.get("tools"), body["messages"][:position], thinking]
    return hashlib.sha256(orjson.dumps(bound)).hexdigest()


def _check_tools(seen):
    check(len(set(seen.tools)) == len(seen.tools), "tool names must be unique")
    check(seen.wire != "chat" or len(seen.tools) <= 128, "tools: array too long, the maximum length is 128")
    for name in seen.tools + [call.name for message in seen.messages for call in message.calls]:
        check(re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name), f"invalid tool name {name!r}")
    for schema in seen.schemas.values():
        for reason in refusals(schema, gemini="gemini" in seen.body["model"]):
            raise Invalid(reason)


def _check_history(messages):
    check(messages and messages[0].role == "user", "the first message must be the user's")
    check(messages[-1].role != "assistant", "the conversation must not end with the assistant")
    used, waiting = set(), set()
    for message in messages:
        if message.role == "tool":
            check(message.call_id in waiting, f"tool result {message.call_id!r} answers no open call")
            waiting.remove(message.call_id)
            continue
        check(not waiting, f"tool calls without results: {sorted(waiting)}")
        check(message.text.strip() or message.calls or message.images, f"empty {message.role} message")
        for call in message.calls:
            check(call.id and call.id not in used, f"missing or duplicate call id {call.id!r}")
            check(isinstance(call.arguments, dict), "a call's arguments must be an object")
            used.add(call.id)
            waiting.add(call.id)
    check(not waiting, f"tool calls without results: {sorted(waiting)}")


def _parts(content, kind, key="text"):
    if isinstance(content, str):
        return [content] if key == "text" else []
    return [part[key] for part in content or () if part["type"] == kind]


def _read_chat(seen, body):
    seen.tools = [tool["function"]["name"] for tool in body.get("tools", ())]
    for position, message in enumerate(body["messages"]):
        role, content = message["role"], message.get("content")
        text = "".join(_parts(content, "text"))
        if role == "system":
            check(position == 0, "the system message must come first")
            seen.instructions = text
            continue
        check(role in ("user", "assistant", "tool"), f"unknown role {role!r}")
        check(message.get("tool_calls") != [], "tool_calls: [] is too short")
        calls = [
            SeenCall(call["id"], call["function"]["name"], orjson.loads(call["function"]["arguments"]))
            for call in message.get("tool_calls", ())
        ]
        check(all(len(call.id) <= 40 for call in calls), "a call's id is too long")
        images = [image["url"] for image in _parts(content, "image_url", "image_url")]
        seen.messages.append(SeenMessage(role, text, calls, message.get("tool_call_id", ""), images))


def _read_responses(seen, body):
    check(body.get("store") is False, "this server stores nothing: send store=false")
    check(all(tool["strict"] is False for tool in body.get("tools", ())), "the schema is not valid in strict mode")
    seen.instructions = body.get("instructions", "")
    seen.tools = [tool["name"] for tool in body.get("tools", ())]
    for item, following in zip(body["input"], [*body["input"][1:], {}], strict=True):
        kind = item.get("type", "message")
        if kind == "reasoning":
            check(item.get("encrypted_content"), f"Item with id {item['id']!r} not found. Items are not persisted.")
            check(item["encrypted_content"].startswith("sealed:"), "invalid_encrypted_content")
            follows = following.get("type") in ("function_call", "reasoning") or following.get("role") == "assistant"
            check(follows, "Item of type 'reasoning' was provided without its required following item.")
        elif kind == "function_call":
            check(len(item["call_id"]) <= 64, "call_id is too long")
            if not seen.messages or seen.messages[-1].role != "assistant" or _ends_a_turn(body["input"], item):
                seen.messages.append(SeenMessage("assistant"))
            seen.messages[-1].calls.append(SeenCall(item["call_id"], item["name"], orjson.loads(item["arguments"])))
        elif kind == "function_call_output":
            seen.messages.append(SeenMessage("tool", item["output"], call_id=item["call_id"]))
        else:
            check(item["role"] in ("user", "assistant"), f"unknown role {item['role']!r}")
            text = "".join(_parts(item["content"], "input_text" if item["role"] == "user" else "output_text"))
            images = _parts(item["content"], "input_image", "image_url")
            seen.messages.append(SeenMessage(item["role"], text, images=images))


def _ends_a_turn(items, call):
    return items[items.index(call) - 1].get("phase") == "final_answer"


def _read_anthropic(seen, body):
    check("anthropic-version" in seen.headers, "anthropic-version: header is required")
    check(body["max_tokens"] > 0, "max_tokens is required")
    check(not body.keys() & {"temperature", "top_p", "top_k"}, "sampling parameters are not permitted")
    check(seen.raw.count(b'"cache_control"') <= 4, "at most 4 blocks may have cache_control")
    check(all(text.strip() for text in _parts(body.get("system"), "text")), "system: text must be non-empty")
    seen.instructions = "".join(_parts(body.get("system"), "text"))
    seen.tools = [tool["name"] for tool in body.get("tools", ())]
    check(
        all(tool["input_schema"]["type"] == "object" for tool in body.get("tools", ())), "input_schema: not an object"
    )
    for position, message in enumerate(body["messages"]):
        content = message["content"]
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
        check(blocks and all(text.strip() for text in _parts(blocks, "text")), "text blocks must be non-empty")
        check(message["role"] in ("user", "assistant"), f"unknown role {message['role']!r}")
        if message["role"] == "user":
            _read_anthropic_user(seen, blocks, body["messages"][position - 1]["role"])
            continue
        for block in blocks:
            if block["type"] == "thinking":
                bound = block["signature"] == signature(body, position, block["thinking"])
                check(bound, "Invalid `signature` in `thinking` block: it is bound to a different conversation.")
        calls = [SeenCall(use["id"], use["name"], use["input"]) for use in blocks if use["type"] == "tool_use"]
        check(all(re.fullmatch(r"[A-Za-z0-9_-]+", call.id) for call in calls), "tool_use.id: invalid characters")
        seen.messages.append(SeenMessage("assistant", "".join(_parts(blocks, "text")), calls))


def _read_anthropic_user(seen, blocks, previous_role):
    images = []
    for block in blocks:
        if block["type"] == "tool_result":
            check(previous_role == "assistant", "each tool_result must be in the message after its tool_use")
            text = "".join(_parts(block["content"], "text"))
            check(text or not block.get("is_error"), "content cannot be empty if is_error is true")
            seen.messages.append(SeenMessage("tool", text, call_id=block["tool_use_id"]))
        elif block["type"] == "image":
            images.append(f"data:{block['source']['media_type']};base64,{block['source']['data']}")
        else:
            seen.messages.append(SeenMessage("user", block["text"], images=images))
            images = []
