"""Separates the words meant for the user from reasoning and calls that a model wrote among them."""

import json
import re
from collections.abc import Callable, Container
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from bot.models.adapter import CallDraft
from bot.models.encoding import to_json

# A tag right after a backtick is quoted code, and is left alone.
_THINK = r"(?:think|thinking|thought)"
_THOUGHT = re.compile(rf"(?<!`)<({_THINK})>.*?(?:</\1>|\Z)", re.DOTALL)
_END_OF_THOUGHT = re.compile(rf"(?<!`)</{_THINK}>")
_MARKED_CALL = re.compile(
    r"(?<!`)(?:<(tool_call|function_calls?)>.*?(?:</\1>|\Z)|<function=.*?(?:</function>|\Z)"
    r"|(?:\[TOOL_CALLS\]|<\|python_tag\|>|<\|tool_call|<｜tool▁call|<｜DSML｜).*)",
    re.DOTALL,
)
_CALL_START = re.compile(r'\{\s*"(?:name|tool|type|id|function|function_call|tool_calls?|arguments|parameters)"\s*:')
_NAME = re.compile(r'\{\s*"(?:name|tool)"\s*:\s*"([^"]*)"\s*,\s*"(?:arguments|parameters|args|input)"')
_GAP = "\0"  # where a call was
_WRAPPED_GAPS = re.compile(r"(?:```\w*\s*)?(?:\[\s*)?\0[\0\s,;]*\]?(?:\s*```(?!\w))?")
_UNDECIDED = re.compile(r"(?:```\w*\s*)?(?:\[\s*)?\{|<[^\s<>]{0,24}\Z|\[[A-Z_]*\s*\Z|`{1,3}\w*\s*\Z")
_LONGEST_OPENING = 40
_MAX_CANDIDATES = 64


@dataclass(slots=True)
class Prose:
    text: str
    calls: list[CallDraft] = field(default_factory=list)
    garbled: bool = False  # a call was begun that cannot be read


def starts_in_thought(content: str) -> bool:
    """Some chat templates open the <think> tag themselves, so that the model only closes it."""
    return "</th" in content and bool(_END_OF_THOUGHT.search(_THOUGHT.sub("", content)))


def so_far(content: str) -> str:
    """The start of a reply, up to anything that may yet turn out to be a tag or a call."""
    text = _without_thoughts(content)
    if _may_be_marked(text):
        text = _MARKED_CALL.sub("", text)
    end = text.find("{") if "{" in text else len(text)
    undecided = _UNDECIDED.search(text, max(0, end - _LONGEST_OPENING))
    return (text[: undecided.start()] if undecided else text).strip()


def separate(content: str, tools: Container[str], is_quoted: Callable[[str], bool] = lambda _text: False) -> Prose:
    """JSON that the model quotes from a result or from the user (`is_quoted`) is never read as a call."""
    prose = Prose(_without_thoughts(content).replace(_GAP, ""))
    if _may_be_marked(prose.text):
        for marked in _MARKED_CALL.finditer(prose.text):
            calls = _take_calls(marked[0], None).calls
            prose.calls += calls
            prose.garbled |= not calls
        prose.text = _MARKED_CALL.sub("", prose.text)
    if "{" in prose.text:
        bare = _take_calls(prose.text, tools, is_quoted)
        prose = Prose(bare.text, prose.calls + bare.calls, prose.garbled or bare.garbled)
    prose.text = prose.text.strip()
    return prose


def _may_be_marked(text: str) -> bool:
    return "<" in text or "[TOOL_CALLS]" in text


def _without_thoughts(content: str) -> str:
    return _END_OF_THOUGHT.split(_THOUGHT.sub("", content))[-1] if "<" in content else content


def _take_calls(text: str, tools: Container[str] | None, is_quoted: Callable[[str], bool] | None = None) -> Prose:
    """Other JSON is content, and stays. With `tools` None, any name makes a call."""
    found, position = Prose(text), 0
    for _ in range(_MAX_CANDIDATES):
        if not (start := _CALL_START.search(found.text, position)):
            break
        try:
            value, position = json.JSONDecoder(parse_float=Decimal).raw_decode(found.text, start.start())
            calls = _calls_in(value, None if value.keys() == {"name", "arguments"} else tools)
        except (ValueError, TypeError, ArithmeticError, RecursionError):
            position, calls = start.end(), []
            if tools and (named := _NAME.match(found.text, start.start())) and named[1] in tools:
                found.text, found.garbled = found.text[: start.start()] + _GAP, True
        if calls and not (is_quoted and is_quoted(found.text[start.start() : position])):
            found.calls += calls
            found.text, position = found.text[: start.start()] + _GAP + found.text[position:], start.start()
    else:
        if found.calls:  # a model stuck repeating itself
            found.text, found.garbled = found.text[: position + 1], True
    if _GAP in found.text:
        found.text = _WRAPPED_GAPS.sub("", found.text)
    return found


def _calls_in(value: Any, tools: Container[str] | None) -> list[CallDraft]:
    if isinstance(value, list):
        return [call for item in value for call in _calls_in(item, tools)]
    if not isinstance(value, dict):
        return []
    for wrapper in ("tool_calls", "tool_call", "function_call", "function"):
        if isinstance(value.get(wrapper), dict | list):
            return _calls_in(value[wrapper], tools)
    name = value.get("name") or value.get("tool") or value.get("function")
    key = next((key for key in ("arguments", "parameters", "args", "input") if key in value), None)
    if not isinstance(name, str) or "description" in value:  # with a description, it is a tool's definition
        return []
    if tools is not None and (name not in tools or key is None):
        return []
    arguments = value[key] if key else {}
    return [CallDraft("", name, [arguments if isinstance(arguments, str) else to_json(arguments).decode()])]
