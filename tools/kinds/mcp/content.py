"""The parts of a result: a value for the rules and the model, any text that adds to it, and files for the user."""

import json
from base64 import b64decode
from collections.abc import Iterable
from dataclasses import dataclass, field
from email.message import Message
from mimetypes import guess_extension
from pathlib import PurePosixPath
from typing import Any, Self
from urllib.parse import unquote

from mcp import types

from tools.child.plain import plain
from tools.decoding import decoded
from tools.kinds.mcp.repack import PACKED
from tools.values import as_text, json_or_text, to_json

_TEXTUAL = ("json", "xml", "yaml", "toml")  # how the media types of text end, beside text/*


@dataclass
class Content:
    texts: list[str] = field(default_factory=list)  # one for each part
    resources: list[str] = field(default_factory=list)  # the addresses of the embedded ones
    files: dict[str, bytes] = field(default_factory=dict)

    @classmethod
    def of(cls, parts: Iterable[types.ContentBlock]) -> Self:
        content = cls()
        for part in parts:
            content.texts.append(content._read(part))
        return content

    def _read(self, part: types.ContentBlock) -> str:
        match part:
            case types.TextContent():
                return part.text
            case types.ResourceLink():
                details = "; ".join(filter(None, (part.title, part.description, part.mime_type)))
                return f"{part.name}: {part.uri}" + (f" ({details})" if details else "")
            case types.EmbeddedResource(resource=resource):
                self.resources.append(uri := str(resource.uri))
                if isinstance(resource, types.TextResourceContents):
                    return resource.text
                name = PurePosixPath(unquote(uri.partition("?")[0]).replace("\\", "/")).name[-100:]
                return self._binary(name or "file", resource.mime_type or "", resource.blob)
        return self._binary("picture" if part.type == "image" else part.type, part.mime_type, part.data)

    def _binary(self, name: str, media_type: str, data: str) -> str:
        try:
            content = b64decode(f"{data}==", altchars="-_")  # some servers leave out the padding
        except ValueError:
            return f"({name}, which is damaged)"
        header = Message()
        header["content-type"] = media_type = media_type if "/" in media_type else "application/octet-stream"
        kind = header.get_content_type()
        if kind.startswith("text/") or (kind.startswith("application/") and kind.endswith(_TEXTUAL)):
            return decoded(content, header.get_content_charset())
        path = PurePosixPath(name)
        # Python's own table lacks some common types, such as audio/wav.
        ending = path.suffix or guess_extension(kind) or f".{header.get_content_subtype().removeprefix('x-')[:10]}"
        name = path.stem + ending
        if name in self.files:
            name = f"{path.stem}-{len(self.files) + 1}{ending}"
        self.files[name] = content
        return f"(the file {name}, {len(content)} bytes, not shown)"


def value_and_rest(texts: list[str], structured: Any) -> tuple[Any, list[str]]:
    """The result's value, and the texts that say something which it does not."""
    parts = [json_or_text(text) for text in texts]
    if isinstance(structured, dict) and list(structured) == [PACKED]:
        [structured] = json_or_text(structured[PACKED])
    if structured is None:
        return parts[0] if len(parts) == 1 else parts, []
    value = _value(parts, structured)
    members = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    said = {_spelling(one) for one in (value, structured, *members)} | {""}
    return value, [text for text, part in zip(texts, parts, strict=True) if _spelling(part) not in said]


def _value(parts: list[Any], structured: Any) -> Any:
    # A server may round long fractions. The text that says the same still has their digits.
    if same := [part for part in parts if _rounded(part) == structured]:
        return same[0]
    # The Python SDK wraps whatever is not an object as {"result": …}, but not in the text beside it.
    if isinstance(structured, dict) and list(structured) == ["result"]:
        structured = structured["result"]
    if isinstance(structured, str):
        return json_or_text(structured)
    return next((one for one in (parts, *parts) if _rounded(one) == structured), plain(structured))


def _rounded(value: Any) -> Any:
    return json.loads(to_json(value))


def _spelling(value: Any) -> str:
    """Equal for a value and a text that only repeats it."""
    if isinstance(value, str):
        value = json_or_text(value)
    if isinstance(value, dict | list):
        return json.dumps(_rounded(value), sort_keys=True)
    return as_text(value).strip().removesuffix(".0")
