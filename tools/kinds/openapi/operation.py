"""One operation as the settings, the styles and the schema of an `http` tool."""

import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any

from tools.contract import JsonSchema
from tools.files import file_schema
from tools.kinds.http.styles import AS_CONTENT, AS_JSON, Style, Styles
from tools.kinds.http.transport import FORM, JSON
from tools.kinds.openapi.fields import only_picked, picks_of
from tools.kinds.openapi.schema import CHOICES, closed, never_null, schema_of
from tools.kinds.openapi.security import Place
from tools.kinds.openapi.spec import Operation, Spec
from tools.masking import SECRET_NAME
from tools.portable.names import with_signs_as_words
from tools.schemas import Unusable, types_of
from tools.settings import ToolSettings
from tools.values import as_text

_OUR_HEADERS = ("accept", "content-type", "content-length", "authorization", "idempotency-key")
_KEY_IN_QUERY = re.compile(r"api[-_]?key|access[-_]?token", re.I)
_SESSION = re.compile(r"sess|sid$|csrf|jwt", re.I)
_IN_PATH = re.compile(r"{([^{}]*)}")
_MULTIPART, _TEXT = "multipart/form-data", "text/plain"
_OBJECT = {"type": "object"}
_ONE_TYPE = re.compile(r"[\w.+-]+/[\w.+-]+(;[ -~]*)?")
_FILE_TYPE = re.compile(r"application/(octet-stream|pdf)|(image|audio|video)/")


class Translation:
    def __init__(
        self,
        spec: Spec,
        operation: Operation,
        common: ToolSettings,
        fields: list[str] | None,
        supplied: Collection[Place],
        schemes: Mapping[Place, str],
    ) -> None:
        """`supplied` are the parameters that the config fills in, and `schemes` those that carry a key."""
        self._spec, self._common, self._supplied, self._schemes = spec, common, supplied, schemes
        self._picks = picks_of(fields or ())
        self._kept = {*common.bind, *common.parameters}  # whether picked or not
        self._properties: dict[str, Any] = {}
        self._required: list[str] = []
        self._origins: dict[str, Place] = {}
        self._in_path: dict[str, str] = {}
        self.needed: set[str] = set()  # by the body, if there is to be one
        self.usual: frozenset[str] = frozenset()
        self.styles = Styles()
        self.request: dict[str, Any] = {"method": operation.method, "headers": {}, "query": {}, "join": {}}
        path = operation.path.partition("#")[0]  # some specs tell two operations on one path apart in this way
        given = [*(operation.path_item.get("parameters") or ()), *(operation.fields.get("parameters") or ())]
        parameters = {(one["in"], str(one["name"])): one for one in map(spec.follow, given)}
        for name in _IN_PATH.findall(path):
            parameters.setdefault(("path", name), {"schema": {"type": "string"}})
        self._spelt = set(parameters)  # the spec's own names, which no other spelling may take
        for (place, name), parameter in parameters.items():
            if (place != "path" or f"{{{name}}}" in path) and self._is_an_argument(place, name, parameter):
                self._add_parameter(place, name, parameter)
        self.request["url"] = _IN_PATH.sub(lambda found: self._in_path[found[1]], path)
        if body := operation.fields.get("requestBody"):
            self._add_body(spec.follow(body), operation.method)
        self.schema: JsonSchema = {"properties": self._properties, "required": self._required}
        if fields is not None:
            kept: dict[str, Any] = {name: {} for name in self._kept | self.needed if name in self._properties}
            kept |= {name: {} for name, one in self._properties.items() if "default" in one}
            self.schema = only_picked(self.schema, kept | dict(self._picks))

    def _is_an_argument(self, place: str, name: str, parameter: dict[str, Any]) -> bool:
        key, required = (place, name.lower()), parameter.get("required") is True
        if key in self._supplied or (place == "header" and name.lower() in _OUR_HEADERS):
            return False
        if place == "path" or _argument_name(name) in {*self._common.bind, *self._common.parameters}:
            return True
        if place == "query":
            is_secret = bool(_KEY_IN_QUERY.fullmatch(name))
        else:
            is_secret = bool(SECRET_NAME.search(name) or name.lower() == "key")
            is_secret |= place == "cookie" and bool(_SESSION.search(name))
        if not (is_secret or key in self._schemes):
            return place == "query" or required or _argument_name(name) in self._picks
        # Slack lists its bearer token as a parameter too.
        if required and not (name.lower() == "token" and ("header", "authorization") in self._supplied):
            setting = {"header": f"headers.{name}", "cookie": "headers.Cookie"}.get(place, f"query.{name}")
            setting = f"security.{self._schemes[key]}" if key in self._schemes else setting
            raise Unusable(f'needs the {place} {name}, which is not for a model to fill; set {setting} = "${{…}}"')
        return False

    def _add_parameter(self, place: str, name: str, parameter: dict[str, Any]) -> None:
        required = place == "path" or parameter.get("required") is True
        media_type, media = next(iter((parameter.get("content") or {}).items()), ("", parameter))
        schema = schema_of(self._spec, media.get("schema"), self._picks.get(_argument_name(name), {}))
        if words := [str(one) for one in (parameter.get("description"), schema.get("description")) if one]:
            schema["description"] = words[-1] if words[0] in words[-1] else " ".join(words)
        usual = "form" if place in ("query", "cookie") else "simple"
        style = Style(name, AS_JSON) if "json" in media_type else _style(name, parameter, usual)
        if place == "query":
            self._add_query(style, schema, required)
            return
        if place == "header" and required and (value := _usual_value(self._spec, media, schema)) is not None:
            schema["default"], required = value, False  # such as an API's version, which the gate then fills in
        argument = self._argument(name, place, schema, required)
        if place == "path":
            self._in_path[name] = f"{{{argument}}}"
            self.styles.path[argument] = style
        elif place == "cookie":
            self.styles.cookies[argument] = style
        else:
            self.request["headers"][name] = f"{{{argument}}}"
            self.styles.headers[name.lower()] = style

    def _add_query(self, style: Style, schema: JsonSchema, required: bool) -> None:
        is_deep = style.kind == "deepObject"
        if not (_lists_its_keys(schema) and (is_deep or (style.kind == "form" and style.explode))):
            argument = self._argument(style.name, "query", schema, required)
            self.request["query"][style.name], self.styles.query[style.name] = f"{{{argument}}}", style
            if schema.get("type") == "array" and not (style.explode or is_deep or style.kind == AS_JSON):
                self.request["join"][argument] = style.separator  # which is in the fingerprint that open cards hold
            return
        for member, inner in schema["properties"].items():
            key, inner = f"{style.name}[{member}]" if is_deep else member, never_null(inner)
            if self._is_an_argument("query", key, {}):
                argument = self._argument(key, "query", inner, required and member in schema.get("required", ()))
                self.request["query"][key] = f"{{{argument}}}"
                kind = "deepObject" if "properties" in inner or "object" in types_of(inner) else style.kind
                self.styles.query[key] = Style(key, kind, explode=True, allow_reserved=style.allow_reserved)

    def _add_body(self, body: dict[str, Any], method: str) -> None:
        content = {
            name.partition(";")[0].strip().lower(): one or {} for name, one in (body.get("content") or {}).items()
        }
        required = body.get("required") is True
        if (media_type := _best_type(content)) is None:
            if required:
                raise Unusable(f"sends {', '.join(content) or 'a body'}; write it as an http tool")
            return
        media = content[media_type]
        if _FILE_TYPE.match(media_type) or _is_binary(self._spec.follow(media.get("schema") or {})):
            self.request["body"] = f"{{{self._argument('file', 'request', file_schema(), required=True)}}}"
            return
        picks = {name.removeprefix("body_"): inner for name, inner in self._picks.items()}
        schema = schema_of(self._spec, media.get("schema"), picks | dict(picks.get("body", {})))
        self.usual = _keys_of_example(self._spec, media, schema)
        if method in ("GET", "HEAD") and not (required or schema.get("properties")):
            return
        if media_type == _TEXT:
            argument = self._argument("body", "request", schema | {"type": "string"}, required=True)
            self.request |= {"body": f"{{{argument}}}", "content_type": _TEXT}
        elif media_type in (FORM, _MULTIPART):
            self._add_form(media_type, schema, media.get("encoding") or {}, required)
        else:
            if media_type != JSON and "*" not in media_type:
                self.request["headers"]["Content-Type"] = media_type
            is_whole = not _lists_its_keys(schema) and not _takes_no_keys(schema)
            whole = is_whole and f"{{{self._argument('body', 'request', schema, required)}}}"
            self.request["json"] = whole or self._fields(schema, required)

    def _add_form(self, media_type: str, schema: JsonSchema, encoding: dict[str, Any], required: bool) -> None:
        key = "form" if media_type == FORM else "multipart"
        for name, said in encoding.items():
            if said.keys() & {"style", "explode", "allowReserved"}:
                self.styles.form[name] = _style(name, said, "form")
            elif _ONE_TYPE.fullmatch(content_type := said.get("contentType", "").partition(",")[0].strip()):
                is_text = "string" in types_of(schema.get("properties", {}).get(name, {}))  # it is written already
                kind = AS_JSON if "json" in content_type and not is_text else AS_CONTENT
                self.styles.form[name] = Style(name, kind, explode=True, content_type=content_type)
        if _lists_its_keys(schema) or _takes_no_keys(schema):
            fields = {name: never_null(one) for name, one in schema["properties"].items()}
            if key == "multipart":
                fields = {name: _with_files(one) for name, one in fields.items()}
            self.request[key] = self._fields(schema | {"properties": fields}, required)
            self.styles.form = {name: Style(name, AS_CONTENT, explode=True) for name in fields} | self.styles.form
        elif schema.keys() & {*CHOICES, "additionalProperties"} or (key == "form" and "object" in types_of(schema)):
            self.styles.whole_form = "body"
            self.request[key] = {"body": f"{{{self._argument('body', 'request', schema | _OBJECT, required)}}}"}
        elif required:
            raise Unusable(f"sends {media_type}, and does not list its fields; write it as an http tool")

    def _fields(self, schema: JsonSchema, required: bool) -> dict[str, str]:
        """Side by side, each field has its own line on the card, and `bind`, `approval` and caps can name it."""
        fields = {}
        self._spelt |= {("body", name) for name in schema["properties"]}
        for name, inner in schema["properties"].items():
            is_needed = name in schema.get("required", ())
            argument = self._argument(name, "body", inner, required and is_needed)
            fields[name] = f"{{{argument}}}"
            if is_needed and self.request["method"] != "PATCH":  # many specs forget to mark the body itself as required
                self.needed.add(argument)
        return fields

    def _argument(self, original: str, place: str, given: Any, required: bool) -> str:
        """Declare an argument, and return its name. A bound name fills every place that has it."""
        name, schema = _argument_name(original), closed(given) if isinstance(given, dict) else {}
        if name != original and (place, name) in self._spelt and self._kept.isdisjoint((name, f"{place}_{name}")):
            name, schema = f"{place}_{name}", _spelled(original, schema)
        while name in self._properties and name not in self._common.bind:
            if self._origins[name][0] == place:  # the two differ only in punctuation, so each is told by its spelling
                self._properties[name] = _spelled(self._origins[name][1], self._properties[name])
                schema = _spelled(original, schema)
            name = f"{place}_{name}"
        self._properties[name], self._origins[name] = schema, (place, original)
        if required and name not in self._required:
            self._required.append(name)
        return name


def _argument_name(original: str) -> str:
    """One that a placeholder and a JMESPath rule can spell: page[size] is page_size, and Sent< is Sent_lt."""
    name = original if original.isidentifier() else re.sub(r"\W+", "_", with_signs_as_words(original)).strip("_")
    return name if name.isidentifier() else f"_{name}"


def _spelled(original: str, schema: JsonSchema) -> JsonSchema:
    said, note = schema.get("description", ""), f"Sent as {original}."
    return schema if said.startswith(note) else schema | {"description": f"{note} {said}".strip()}


def _style(name: str, said: dict[str, Any], usual: str) -> Style:
    kind = said.get("style") or usual
    return Style(name, kind, said.get("explode", kind == "form") is True, said.get("allowReserved") is True)


def _usual_value(spec: Spec, media: dict[str, Any], schema: JsonSchema) -> Any:
    choices = schema.get("enum", [schema.get("const")])
    return spec.follow(media.get("schema") or {}).get("default", choices[0] if len(choices) == 1 else None)


def _keys_of_example(spec: Spec, media: dict[str, Any], schema: JsonSchema) -> frozenset[str]:
    """The first one, which may be a value or its JSON text."""
    named = media["examples"].values() if isinstance(media.get("examples"), dict) else ()
    example = next(filter(None, [media.get("example"), *named, *schema.get("examples", ())]), "")
    with suppress(Unusable):  # a broken example is no reason to lose the tool
        example = spec.follow(example) if isinstance(example, dict) else example
    return frozenset(re.findall(r'(\w+)\\?"\s*:', as_text(example)))


def _lists_its_keys(schema: JsonSchema) -> bool:
    return bool(schema.get("properties")) and not schema.keys() & CHOICES


def _takes_no_keys(schema: JsonSchema) -> bool:
    return schema.get("properties") == {} and not (schema.get("additionalProperties") or schema.keys() & CHOICES)


def _best_type(content: Collection[str]) -> str | None:
    as_json = [name for name in content if name.endswith("json") and not name.endswith("ndjson")]
    files = [name for name in content if _FILE_TYPE.match(name)]
    return next((name for name in (JSON, *as_json, "*/*", FORM, _MULTIPART, _TEXT, *files) if name in content), None)


def _is_binary(schema: Any) -> bool:
    return isinstance(schema, dict) and (schema.get("format") == "binary" or schema.get("type") == "file")


def _with_files(schema: JsonSchema) -> JsonSchema:
    if _is_binary(schema.get("items")):
        return schema | {"items": file_schema()}
    is_file = any(map(_is_binary, [schema, *schema.get("anyOf", ())]))
    return file_schema(description=schema.get("description", "")) if is_file else schema
