"""A short form of a large schema, for the model, which is sent it with every request. The gate checks the full one.

Every argument is named. The room that is left goes to the keys of inner objects and then to descriptions, each time
starting with what is required or usual, and near the top.
"""

import heapq
import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Any

from tools.contract import JsonSchema
from tools.files import kinds_of
from tools.schemas import types_of
from tools.values import as_text, to_json

# Sizes of a definition in bytes, at about four to a token.
USUAL_SIZE = 3800
MAX_SIZE = 8000
_SHARE_FOR_KEYS = 0.6
_FEW_KEYS = 8
_LEAST_FOR_DESCRIPTIONS = 400  # bytes, as are the others
_LONGEST_ENUM = 300
_LONGEST_DESCRIPTION = 160
_OF_A_VALUE = ("format", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "default")
_NUMBER_FORMATS = ("int32", "int64", "float", "double")
_ORDER_LINES = re.compile(r"(line_?)?items", re.IGNORECASE)  # often optional, though hardly a call goes without them
_MARKUP = re.compile(r"\]\([^)]*\)|\[(?=[^\]]*\]\()|</?\w+(?: [^<>]*)?/?>")


def size_of(value: Any) -> int:
    return len(to_json(value).encode())


@dataclass
class _Pending:
    """An object whose keys have not been listed yet."""

    shown: JsonSchema
    forms: list[JsonSchema]
    depth: int  # how many optional fields lead to it, not counting the usual ones
    members: dict[str, JsonSchema] = field(default_factory=dict)
    inner: list["_Pending"] = field(default_factory=list)
    descriptions: list[tuple[int, JsonSchema, str]] = field(default_factory=list)  # (depth, where, text)

    def prepare(self, usual: Collection[str]) -> int:
        """Works out its keys, and gives their size."""
        sources: dict[str, list[Any]] = {}
        for form in self.forms:
            for name, one in form.get("properties", {}).items():
                sources.setdefault(name, []).append(one)
        for name, ones in sources.items():
            depth = self.depth + (name not in self.required and name not in usual and not _ORDER_LINES.fullmatch(name))
            self.members[name] = _bare(ones, depth, self.inner)
            forms = list(_forms(ones))
            if len(ones) > 1 and any(form.keys() & {"enum", "const"} for form in forms):
                continue  # it tells alternatives apart, so each description is true of one only
            texts = list(dict.fromkeys(form["description"] for form in forms if form.get("description")))
            examples = dict.fromkeys(as_text(one) for form in forms for one in form.get("examples", ()))
            if len(ones) > 1 and texts[1:] and len(examples) > 1:  # some specs tell them apart only in words
                self.descriptions.append((depth, self.members[name], _opening(f"Such as {', '.join(examples)}")))
            elif texts:
                self.descriptions.append((depth, self.members[name], _opening(texts[0])))
        return size_of({"properties": self.members, "required": self.required})

    @property
    def required(self) -> list[str]:
        first, *others = (form.get("required", []) for form in self.forms)
        return [name for name in first if all(name in other for other in others)]

    @property
    def commonest(self) -> list[str]:
        """The required keys, and those that the most alternatives have."""
        names = Counter(name for form in self.forms for name in (*form.get("required", ()), *form["properties"]))
        return [name for name, _ in names.most_common(_FEW_KEYS)]

    def open(self) -> None:
        self.shown["properties"] = self.members
        if self.required:
            self.shown["required"] = self.required


def outline(schema: JsonSchema, room: int, described: Collection[str], usual: Collection[str] = ()) -> JsonSchema:
    """About `room` bytes, unless the arguments' names alone take more. Those in `described` keep their whole text.

    `usual` are the keys that an ordinary call has, at any depth.
    """
    top = _Pending({"type": "object", "required": [], "additionalProperties": False}, [schema], 0)
    top.prepare(usual)
    top.open()
    for name in top.members.keys() & described:
        if text := schema["properties"][name].get("description"):
            top.members[name]["description"] = text
    used, opened = size_of(top.shown), [top]
    waiting = [(one.depth, one.prepare(usual), place, one) for place, one in enumerate(top.inner)]
    heapq.heapify(waiting)
    places, closed = len(waiting), []
    while waiting:
        _, size, _, pending = heapq.heappop(waiting)
        if used + size <= room * _SHARE_FOR_KEYS or (not pending.depth and used + size <= room):
            used += size
            pending.open()
            opened.append(pending)
            for one in pending.inner:
                heapq.heappush(waiting, (one.depth, one.prepare(usual), places := places + 1, one))
        else:
            closed.append(pending)
    left = max(room - used, _LEAST_FOR_DESCRIPTIONS)
    # The names alone of an object's keys are much shorter, and a model can often guess their types.
    keys = [(one.depth, one.shown, f"Keys: {', '.join(one.members)}") for one in closed]
    keys += [(one.depth, one.shown, f"Some keys: {', '.join(one.commonest)}") for one in closed]
    left -= _describe(keys, left * 2 // 3)
    _describe([one for pending in opened for one in pending.descriptions], left)
    return top.shown


def _describe(descriptions: list[tuple[int, JsonSchema, str]], room: int) -> int:
    """Adds those that fit, and gives their size."""
    used = 0
    for _, shown, text in sorted(descriptions, key=lambda one: one[0]):
        if "description" not in shown and used + (size := size_of({"description": text})) <= room:
            shown["description"] = text
            used += size
    return used


def _forms(schemas: list[Any]) -> Iterator[JsonSchema]:
    for one in schemas:
        if isinstance(one, dict):
            yield one
            yield from _forms([inner for word in ("anyOf", "oneOf", "allOf") for inner in one.get(word, ())])


def _bare(schemas: list[Any], depth: int, objects: list[_Pending]) -> JsonSchema:
    """Its types, with the alternatives of each type as one. Objects are left without keys, and added to `objects`."""
    by_type: dict[str, list[JsonSchema]] = {}
    for form in _forms(schemas):
        if kinds_of(form):
            return dict(form)
        implied = ["object"] if "properties" in form else ["array"] if "items" in form else []
        for kind in types_of(form) or implied or [""] * bool(form.keys() & {"enum", "const"}):
            by_type.setdefault(kind, []).append(form)
    if len(by_type) > 1:
        by_type.pop("null", None)
    shown = [_of_type(kind, forms, depth, objects) for kind, forms in by_type.items()]
    return shown[0] if len(shown) == 1 else {"anyOf": shown} if shown else {}


def _of_type(kind: str, forms: list[JsonSchema], depth: int, objects: list[_Pending]) -> JsonSchema:
    shown: JsonSchema = {"type": kind} if kind else {}
    if kind == "array":
        shown["items"] = _bare([form.get("items") for form in forms], depth, objects)
    elif kind == "object":
        if listed := [form for form in forms if form.get("properties")]:
            objects.append(_Pending(shown, listed, depth))
    elif all(form.keys() & {"enum", "const"} for form in forms):
        values = [one for form in forms for one in form.get("enum", [form.get("const")]) if one is not None]
        if 0 < size_of(values := list({to_json(one): one for one in values}.values())) - 2 <= _LONGEST_ENUM:
            shown["enum"] = values
    elif len(forms) == 1:
        shown |= {word: forms[0][word] for word in _OF_A_VALUE if word in forms[0]}
        if shown.get("format") in _NUMBER_FORMATS:
            del shown["format"]
    return shown


def _opening(text: str) -> str:
    """Its first sentences, without links."""
    text = " ".join(_MARKUP.sub("", text).split())
    if len(text) <= _LONGEST_DESCRIPTION:
        return text
    whole = re.match(r".+(?:[.!?](?= )|。)", text[: _LONGEST_DESCRIPTION + 1])
    return whole[0] if whole else f"{text[:_LONGEST_DESCRIPTION]}…"
