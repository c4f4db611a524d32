"""A person's file as an argument. The argument is a short handle; only the action that runs gets the content."""

import re
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from pydantic import field_validator

from tools.errors import Refused
from tools.schemas import JsonSchema, subschemas
from tools.settings import ToolSettings

KINDS = ("photo", "video", "audio", "pdf", "file")  # a handle begins with one; "file" is any other
HANDLE_LETTERS = 8
_ENDING = f"-[a-z2-7]{{{HANDLE_LETTERS}}}$"
_PATTERN = re.compile(r"\^\(([a-z|]+)\)" + re.escape(_ENDING))
_FOR_THE_MODEL = "The handle of a file that the user has sent. If they have sent none, ask for it."


@dataclass(frozen=True, slots=True)
class Upload:
    name: str
    content_type: str
    content: bytes = field(repr=False)


OpenFile = Callable[[str], Awaitable[Upload]]  # takes a handle; raises Refused


async def no_files(_handle: str) -> Upload:
    raise Refused("Files can be used only in the chat that they were sent to.")


class SettingsWithFiles(ToolSettings):
    """For a kind whose parameters may have `type = "file"`."""

    @field_validator("parameters")
    @classmethod
    def _files_as_handles(cls, parameters: dict[str, JsonSchema]) -> dict[str, JsonSchema]:
        return {name: _with_handles(name, declared) for name, declared in parameters.items()}


def _with_handles(name: str, declared: Any) -> Any:
    if not isinstance(declared, dict):
        return declared
    if declared.get("type") == "file":
        accepted = declared.get("accept", list(KINDS))
        if not (isinstance(accepted, list) and accepted and all(kind in KINDS for kind in accepted)):
            raise ValueError(f"has a wrong accept for {name}; list some of: {', '.join(KINDS)}.")
        rest = {word: value for word, value in declared.items() if word != "accept"}
        return rest | file_schema(accepted, declared.get("description", ""))
    inner = {"items": _with_handles(name, declared["items"])} if "items" in declared else {}
    if isinstance(members := declared.get("properties"), dict):
        inner["properties"] = {key: _with_handles(f"{name}.{key}", one) for key, one in members.items()}
    return declared | inner


def file_schema(kinds: Sequence[str] = KINDS, description: str = "") -> JsonSchema:
    """Plain JSON Schema, which every provider takes. Its pattern is also what marks it as a file."""
    said = f"{str(description).strip().rstrip('.')}. {_FOR_THE_MODEL}" if description else _FOR_THE_MODEL
    return {"type": "string", "pattern": f"^({'|'.join(kinds)}){_ENDING}", "description": said}


def kinds_of(schema: Any) -> list[str]:
    """Those that this very value may be; none if it is no file."""
    found = _PATTERN.fullmatch(str(schema.get("pattern"))) if isinstance(schema, dict) else None
    return found[1].split("|") if found else []


def kinds_within(schema: Any) -> set[str]:
    return {kind for _, one in subschemas(schema) for kind in kinds_of(one)}


def file_parameters(parameters: Mapping[str, Any]) -> list[str]:
    """The names of those that are files or hold some."""
    return [name for name, schema in parameters.items() if kinds_within(schema)]


def replacing_files(schema: Any, value: Any, make: Callable[[str], Any]) -> Any:
    """The value, with what `make` gives for each handle in it."""
    if not isinstance(schema, dict):
        return value
    if isinstance(value, list):
        return [replacing_files(schema.get("items"), item, make) for item in value]
    if isinstance(value, Mapping):
        members = schema.get("properties", {})
        return {name: replacing_files(members.get(name), inner, make) for name, inner in value.items()}
    return make(value) if isinstance(value, str) and kinds_of(schema) else value


def handles_in(schema: Any, value: Any) -> Iterator[tuple[str, list[str]]]:
    """Each text that stands where a file should, with the kinds that it may be."""
    if not isinstance(schema, dict):
        return
    if isinstance(value, list):
        for item in value:
            yield from handles_in(schema.get("items"), item)
    elif isinstance(value, Mapping):
        for name, inner in schema.get("properties", {}).items():
            yield from handles_in(inner, value.get(name))
    elif isinstance(value, str) and (kinds := kinds_of(schema)):
        yield value, kinds


async def open_all(parameters: Mapping[str, Any], values: Mapping[str, Any], open_file: OpenFile) -> dict[str, Upload]:
    """By handle."""
    handles = dict(handles_in({"properties": parameters}, values))
    return {handle: await open_file(handle) for handle in handles}
