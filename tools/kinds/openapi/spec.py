"""Reads an OpenAPI document, and the files beside it that it refers to. Nothing is fetched."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from tools.schemas import Unusable, pointed_at

_METHODS = ("get", "head", "post", "put", "patch", "delete")
_MAX_BYTES = 50_000_000
_MAX_HOPS = 20


@dataclass(frozen=True)
class Operation:
    id: str
    method: str
    path: str
    fields: dict[str, Any]
    path_item: dict[str, Any]


class Spec:
    def __init__(self, file: Path) -> None:
        self._folder = file.resolve().parent
        self._documents: dict[Path, Any] = {}
        self.root = self._document(file.resolve())
        if not isinstance(self.root, dict) or not str(self.root.get("openapi")).startswith("3."):
            raise Unusable('is not OpenAPI 3 (it lacks "openapi": "3.x"); convert a Swagger 2 file first')
        self._add_fields_of_subtypes()

    def operations(self) -> Iterator[Operation]:
        taken: set[str] = set()
        for path, item in (self.root.get("paths") or {}).items():
            item = self.follow(item or {}) if path.startswith("/") else {}
            for method in (method for method in _METHODS if method in item):
                name = str(item[method].get("operationId") or "")
                if not name or name in taken:
                    name = re.sub(r"\W+", "_", method + path).strip("_")
                taken.add(name)
                yield Operation(name, method.upper(), path, item[method], item)

    def follow(self, node: Any) -> Any:
        for _ in range(_MAX_HOPS):
            if "$ref" not in node:
                return node
            node = self.resolve(node["$ref"]) | {word: value for word, value in node.items() if word != "$ref"}
        raise Unusable("has references that go round in a circle")

    def resolve(self, reference: str) -> Any:
        name, _, pointer = reference.partition("#")
        file = (self._folder / unquote(name)).resolve()
        if "://" in name or not file.is_relative_to(self._folder):
            raise Unusable(f'refers to "{name}", outside the spec\'s folder; copy that file beside the spec')
        return pointed_at(self._document(file), f"#{pointer}")

    def _add_fields_of_subtypes(self) -> None:
        """A schema with a discriminator stands for any that extends it, so it may have their fields too."""
        schemas = (self.root.get("components") or {}).get("schemas") or {}
        extensions = []
        for parts in (one["allOf"] for one in schemas.values() if isinstance(one, dict) and "allOf" in one):
            with suppress(Unusable, AttributeError, TypeError):  # a broken one fails only the operations that use it
                targets = [self.resolve(part["$ref"]) if "$ref" in part else part for part in parts]
                for index, base in enumerate(targets):
                    if "discriminator" in base and "properties" in base and not base.keys() & {"oneOf", "anyOf"}:
                        parts[index] = dict(base)  # as it is now, without the fields of the other subtypes
                        added = (one.get("properties", {}).items() for one in targets if one is not base)
                        extensions += [(base, base["properties"].keys(), fields) for fields in added]
        for base, own, fields in extensions:
            for name, field in fields:
                if name not in own:
                    other = base["properties"].get(name, field)
                    base["properties"] = base["properties"] | {
                        name: field if other == field else {"anyOf": [other, field]}
                    }

    def _document(self, file: Path) -> Any:
        if file not in self._documents:
            self._documents[file] = _read(file)
            _qualify(self._documents[file], file.relative_to(self._folder))
        return self._documents[file]


def _qualify(document: Any, file: Path) -> None:
    """Make each reference name its file, from the spec's folder, so that it means the same wherever it is used."""
    waiting, seen = [document], set()
    while waiting:
        node = waiting.pop()
        if not isinstance(node, dict | list) or id(node) in seen:  # YAML's aliases share nodes
            continue
        seen.add(id(node))
        waiting += node.values() if isinstance(node, dict) else node
        if isinstance(node, dict) and isinstance(reference := node.get("$ref"), str) and "://" not in reference:
            name, _, pointer = reference.partition("#")
            node["$ref"] = f"{(file.parent / name if name else file).as_posix()}#{pointer}"


def _read(file: Path) -> Any:
    try:
        if file.stat().st_size > _MAX_BYTES:
            raise Unusable(f"needs {file.name}, which is over {_MAX_BYTES // 1_000_000} MB; cut it down")
        content = file.read_bytes()
        return json.loads(content) if file.suffix.lower() == ".json" else _yaml(content, file.name)
    except OSError as error:
        raise Unusable(f"cannot be read ({file.name}: {error.strerror}); paths are relative to the config") from None
    except json.JSONDecodeError as error:
        raise Unusable(f"is not JSON ({file.name}, line {error.lineno}: {error.msg})") from None
    except (ValueError, RecursionError):
        raise Unusable(f"cannot be read as text ({file.name}); save it as UTF-8") from None


def _yaml(content: bytes, name: str) -> Any:
    import yaml

    try:
        return yaml.load(content, _loader())
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        where = f"{name}, line {mark.line + 1}" if mark else name
        raise Unusable(f"is not YAML ({where}: {getattr(error, 'problem', 'save it as UTF-8')})") from None


@cache
def _loader() -> Any:
    """A safe loader with the plain values of YAML 1.2, as OpenAPI requires: NO, 2027-01-01 and 007 stay text."""
    import yaml

    base = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    loader: Any = type("Loader", (base,), {"yaml_implicit_resolvers": {}})
    for tag, pattern in (
        ("null", r"~|null|Null|NULL|"),
        ("bool", r"true|True|TRUE|false|False|FALSE"),
        ("int", r"-?(0|[1-9]\d*)"),
        ("float", r"-?(0|[1-9]\d*)(\.\d*)?([eE][-+]?\d+)?"),
        ("merge", "<<"),
    ):
        loader.add_implicit_resolver(f"tag:yaml.org,2002:{tag}", re.compile(f"({pattern})$"), None)
    return loader
