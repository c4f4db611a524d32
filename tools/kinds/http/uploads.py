"""A person's file among the values of a request."""

from base64 import b64encode
from collections.abc import Iterable, Mapping
from typing import Any

from tools.files import Upload, file_parameters, kinds_of, replacing_files
from tools.mistakes import mistake

_FIELDS = ("name", "type", "size", "base64")
_NOT_OPENED = Upload("file", "application/octet-stream", b"")  # for the check before a card


class FileValue(dict[str, Any]):
    """Its keys are what a placeholder can name, as in {photo.name}."""

    def __init__(self, upload: Upload, *, with_base64: bool) -> None:
        super().__init__(name=upload.name, type=upload.content_type, size=len(upload.content))
        self.upload = upload
        if with_base64:
            self["base64"] = b64encode(upload.content).decode()


def with_files(
    parameters: Mapping[str, Any], values: Mapping[str, Any], opened: Mapping[str, Upload], names: Iterable[str]
) -> dict[str, Any]:
    """`names` are those that the request uses."""
    with_base64 = any(name.endswith(".base64") for name in names)

    def value_of(handle: str) -> FileValue:
        return FileValue(opened.get(handle, _NOT_OPENED), with_base64=with_base64)

    return dict(replacing_files({"properties": parameters}, values, value_of))


def check_uses(parameters: Mapping[str, Any], uploaded: set[str], as_text: set[str]) -> None:
    """Each file is really sent. `uploaded` are the names in multipart or as the body, and `as_text` all the others."""
    for name in file_parameters(parameters):
        fields = {f"{name}.{field}" for field in _FIELDS} if kinds_of(parameters[name]) else set()
        is_misused = any(one.partition(".")[0] == name and one not in fields for one in as_text)
        if is_misused or not (name in uploaded or f"{name}.base64" in fields & (uploaded | as_text)):
            ways = f'in multipart, as body = "{{{name}}}", or as "{{{name}.base64}}"' if fields else "in multipart"
            raise mistake(f"parameters.{name}", f"is a file, which the request does not send as one; send it {ways}.")
