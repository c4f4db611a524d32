"""One operation as the settings and the schema of an `http` tool."""

import re
from collections.abc import Collection
from typing import Any

from jsonschema import Draft202012Validator

from tools.contract import JsonSchema
from tools.kinds.http.transport import FORM, JSON
from tools.kinds.openapi.spec import Operation, Spec
from tools.masking import SECRET_NAME
from tools.schemas import Unusable, inlined
from tools.settings import ToolSettings
from tools.values import as_text

_OUR_HEADERS = ("accept", "content-type", "content-length", "authorization", "idempotency-key")
_KEY_IN_QUERY = re.compile(r"api[-_]?key|access[-_]?token", re.I)
_SEPARATORS = {"form": ",", "spaceDelimited": " ", "pipeDelimited": "|"}
_KEPT_WORDS = {*Draft202012Validator.VALIDATORS, "description", "examples", "readOnly", "then", "else"}
_CHOICES = {"anyOf", "oneOf", "allOf"}


class Translation:
    """`supplied` holds (place, name in lower case) of each parameter that the config fills in by itself."""

    def __init__(
        self, spec: Spec, operation: Operation, common: ToolSettings, supplied: Collection[tuple[str, str]]
    ) -> None:
        self._spec = spec
        self._common = common
        self._properties: dict[str, Any] = {}
        self._required: list[str] = []
        self._in_path: dict[str, str] = {}
        self.request: dict[str, Any] = {"method": operation.method, "headers": {}, "query": {}, "join": {}}
        given = [*(operation.path_item.get("parameters") or ()), *(operation.fields.get("parameters") or ())]
        parameters = {(one["in"], str(one["name"])): one for one in map(spec.follow, given)}
        for name in re.findall(r"{([^{}]*)}", operation.path):
            parameters.setdefault(("path", name), {"schema": {"type": "string"}})
        for (place, name), parameter in parameters.items():
            if (place, name.lower()) not in supplied:
                self._add_parameter(place, name, parameter, has_cookie=("header", "cookie") in supplied)
        self.request["url"] = re.sub(r"{([^{}]*)}", lambda found: self._in_path[found[1]], operation.path)
        if body := operation.fields.get("requestBody"):
            self._add_body(spec.follow(body))

    @property
    def schema(self) -> JsonSchema:
        return {"properties": self._properties, "required": self._required}

    def _add_parameter(self, place: str, name: str, parameter: dict[str, Any], *, has_cookie: bool) -> None:
        required = place == "path" or parameter.get("required") is True
        asked_for = _argument_name(name) in {*self._common.bind, *self._common.parameters}
        if place == "header" and (name.lower() in _OUR_HEADERS or not (required or asked_for)):
            return
        if place == "cookie":
            if required and not has_cookie:
                raise Unusable(f"needs the cookie {name}; set headers.Cookie")
            return
        if place == "header" and (SECRET_NAME.search(name) or name.lower() == "key") and not asked_for:
            raise Unusable(f'needs the header {name}, which is not for a model to fill; set headers.{name} = "${{…}}"')
        if place == "query" and _KEY_IN_QUERY.fullmatch(name) and not asked_for:
            if required:
                raise Unusable(f'needs {name}, which is not for a model to fill; set query.{name} = "${{…}}"')
            return
        if parameter.get("style") in ("label", "matrix"):
            raise Unusable(f"sends {name} in the {parameter['style']} style; write it as an http tool")
        media = next(iter((parameter.get("content") or {}).values()), parameter)
        schema = _never_null(inlined(media.get("schema") or {}, self._spec.resolve, _for_a_model))
        if words := [one for one in (parameter.get("description"), schema.get("description")) if one]:
            schema["description"] = words[-1] if words[0] in words[-1] else " ".join(words)
        if place == "query":
            self._add_query(name, parameter, schema, required)
        elif place == "path":
            self._in_path[name] = self._argument(name, place, schema, required)
        else:
            self.request["headers"][name] = self._argument(name, place, schema, required)

    def _add_query(self, name: str, parameter: dict[str, Any], schema: JsonSchema, required: bool) -> None:
        style = parameter.get("style", "form")
        if "content" not in parameter and (schema.get("type") == "object" or "properties" in schema):
            if not schema.get("properties") or (style == "form" and parameter.get("explode") is False):
                if required:
                    raise Unusable(f"takes {name} as an object of free query keys; write it as an http tool")
                return
            for member, inner in schema["properties"].items():
                key = f"{name}[{member}]" if style == "deepObject" else member
                needed = required and member in schema.get("required", ())
                self.request["query"][key] = self._argument(key, "query", _never_null(inner), needed)
            return
        self.request["query"][name] = placeholder = self._argument(name, "query", schema, required)
        if schema.get("type") == "array" and not parameter.get("explode", style == "form"):
            self.request["join"][placeholder.strip("{}")] = _SEPARATORS.get(style, ",")

    def _add_body(self, body: dict[str, Any]) -> None:
        content = {name.partition(";")[0].strip(): media for name, media in (body.get("content") or {}).items()}
        usable = [
            name for name in (JSON, *(one for one in content if one.endswith("+json")), "*/*", FORM) if name in content
        ]
        if not usable:
            if body.get("required"):
                raise Unusable(f"sends {', '.join(content) or 'a body'}, and only JSON and forms can be sent")
            return
        schema = _never_null(inlined((content[usable[0]] or {}).get("schema") or {}, self._spec.resolve, _for_a_model))
        key, required = "form" if usable[0] == FORM else "json", body.get("required") is True
        if usable[0].endswith("+json") and "*" not in usable[0]:
            self.request["headers"]["Content-Type"] = usable[0]
        if "properties" in schema and not schema.keys() & _CHOICES:
            # Side by side, each field has its own line on the card, and `bind`, `approval` and caps can name it.
            self.request[key] = {
                name: self._argument(name, "body", inner, required and name in schema.get("required", ()))
                for name, inner in schema["properties"].items()
            }
        elif key == "json":
            self.request[key] = self._argument("body", "request", schema, required)
        else:
            raise Unusable("sends a form whose fields are not listed; write it as an http tool")

    def _argument(self, original: str, place: str, schema: Any, required: bool) -> str:
        """Declare an argument, and return its placeholder. A bound name fills every place that has it."""
        name = _argument_name(original)
        while name in self._properties and name not in self._common.bind:
            name = f"{place}_{name}"
        self._properties[name] = _closed(schema) if isinstance(schema, dict) else {}
        if required and name not in self._required:
            self._required.append(name)
        return f"{{{name}}}"


def _argument_name(original: str) -> str:
    """One that a placeholder and a JMESPath rule can spell: page[size] is page_size."""
    name = re.sub(r"\W+", "_", original).strip("_") if not original.isidentifier() else original
    return name if name.isidentifier() else f"_{name}"


def _for_a_model(schema: JsonSchema) -> JsonSchema:
    # The gate would fill in a default, and a PATCH would then overwrite a field that nobody mentioned.
    if (default := schema.get("default")) not in (None, "", [], {}):
        schema["description"] = f"{schema.get('description', '')} Default: {as_text(default)}.".strip()
    schema = {word: value for word, value in schema.items() if word in _KEPT_WORDS}
    if not isinstance(schema.get("examples", []), list):
        del schema["examples"]
    if not isinstance(schema.get("required", []), list):
        del schema["required"]
    if "pattern" in schema and not _compiles(schema["pattern"]):
        del schema["pattern"]  # the service still checks it
    if "properties" in schema:
        theirs = {name for name, one in schema["properties"].items() if isinstance(one, dict) and one.get("readOnly")}
        schema["properties"] = {str(name): one for name, one in schema["properties"].items() if name not in theirs}
        if "required" in schema:
            schema["required"] = [name for name in schema["required"] if name not in theirs]
    return schema


def _compiles(pattern: str) -> bool:
    try:
        re.compile(pattern)
    except re.error:
        return False
    return True


def _never_null(given: Any) -> JsonSchema:
    """A URL cannot say null."""
    schema = dict(given) if isinstance(given, dict) else {}
    if isinstance(schema.get("type"), list) and (types := [one for one in schema["type"] if one != "null"]):
        schema["type"] = types[0] if len(types) == 1 else types
    if "enum" in schema:
        schema["enum"] = [one for one in schema["enum"] if one is not None]
    return schema


def _closed(schema: Any) -> Any:
    """Keys that the spec does not list are refused inside an argument, as they are beside it."""
    if not isinstance(schema, dict) or schema.keys() & _CHOICES:
        return schema
    if "items" in schema:
        return schema | {"items": _closed(schema["items"])}
    if not schema.get("properties"):
        return schema
    members = {name: _closed(one) for name, one in schema["properties"].items()}
    return {**schema, "properties": members, "additionalProperties": schema.get("additionalProperties", False)}
