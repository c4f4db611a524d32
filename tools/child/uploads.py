"""A person's file as a function's argument."""

import io
from collections.abc import Mapping
from types import NoneType, UnionType
from typing import IO, Annotated, Any, BinaryIO, Union, get_args, get_origin

Files = Mapping[str, tuple[str, str, bytes]]  # by handle: name, content type, content


class SentFile(io.BytesIO):
    def __init__(self, name: str, content_type: str, content: bytes) -> None:
        super().__init__(content)
        self.name, self.content_type = name, content_type


def as_handles(hint: Any, *, is_declared: bool) -> Any:
    """The hint with `str` in place of the file; None if it is no file, list of files, or optional one of those."""
    origin, inner = get_origin(hint), [one for one in get_args(hint) if one is not NoneType]
    if hint in (BinaryIO, IO[bytes], io.BytesIO):
        return str
    if hint in (bytes, Any, list):
        return {bytes: str, Any: Any, list: list[str]}[hint] if is_declared else None
    is_wrapper = origin is Annotated or (origin in (list, Union, UnionType) and len(inner) == 1)
    if not is_wrapper or (handle := as_handles(inner[0], is_declared=is_declared)) is None:
        return None
    return list[handle] if origin is list else handle if origin is Annotated else handle | None  # type: ignore[valid-type]


def takes_bytes(hint: Any) -> bool:
    return hint is bytes or any(map(takes_bytes, get_args(hint) if get_origin(hint) is not IO else ()))


def with_files(value: Any, files: Files, *, as_bytes: bool) -> Any:
    """A check is given no files, so its handles stay."""
    if isinstance(value, list):
        return [with_files(item, files, as_bytes=as_bytes) for item in value]
    if isinstance(value, dict):
        return {name: with_files(item, files, as_bytes=as_bytes) for name, item in value.items()}
    if not (isinstance(value, str) and value in files):
        return value
    return files[value][2] if as_bytes else SentFile(*files[value])
