"""A digest of what a tool runs and who may run it. A card stores it, and is void once it no longer matches.

Secrets are left out, so a rotated key voids nothing. So are settings at their defaults, so a new setting voids nothing.
"""

import hashlib
from copy import deepcopy
from typing import Any

import orjson

from tools.contract import Action, JsonSchema, ToolContext
from tools.masking import replace_secrets
from tools.schemas import subschemas
from tools.settings import ToolSettings

_NEWER_WORDING = {"show", "buttons", "offers", "photos", "chart"}
# Wording and limits on time and size. A change to any other setting voids open cards.
_IGNORED = {
    *("title", "description", "card", "receipt", "otherwise", "show_results", "watchable", "select"),
    *_NEWER_WORDING,
    *("timeout_seconds", "max_result_chars", "max_response_bytes", "max_output_bytes", "max_rows", "refresh_seconds"),
    "parameters",  # the schema has them
}
_IGNORED_INSIDE = {"require": "otherwise", "sql": "otherwise", "approval": "seconds"}
_SCHEMA_WORDING = ("description", "title", "examples", "example", "$comment", "deprecated")

# Cards in a database of format 4 hold a digest of exactly these settings. Never add to them.
_FORMAT_4_COMMON = """kind title description effect roles unscoped groups parameters definition bind require error
    select timeout_seconds max_result_chars show_results watchable card receipt preview approval daily_caps
    idempotent"""
_FORMAT_4_BY_MODULE = {
    "command": "argv stdin env exit_codes max_output_bytes",
    "email": "connection sender allowed to subject body",
    "http": "connection url method headers query json_body form graphql variables join send_as max_response_bytes",
    "python": "function",
    "sql": "database connection sql otherwise one max_rows",
    "table": """file url refresh_seconds sheet encoding header_row decimal_mark date_order columns where sql max_rows
        set add subtract append minimum unique""",
}
_FORMAT_4_INSIDE = {
    "require": "that otherwise",
    "approval": "role when seconds",
    "daily_caps": "per sum max",
    "sql": "sql optional otherwise",
}


def fingerprint(settings: ToolSettings, schema: JsonSchema, action: Action, context: ToolContext) -> str:
    said = settings.model_dump(mode="json", exclude_defaults=True, exclude=_IGNORED)
    for key, word in _IGNORED_INSIDE.items():
        for table in _tables(said.get(key)):
            table.pop(word, None)
    schema = deepcopy(schema)
    for _, one in subschemas(schema):
        for word in _SCHEMA_WORDING:
            one.pop(word, None)
    schema["required"].sort()  # describing a parameter moves it to the end
    return _digest(said, schema, settings, action, context)


def format_4_fingerprint(settings: ToolSettings, schema: JsonSchema, action: Action, context: ToolContext) -> str:
    """A newer setting counts only where it is not at its default."""
    whole = settings.model_dump(mode="json", exclude=_NEWER_WORDING)
    said = settings.model_dump(mode="json", exclude_defaults=True)
    # By module, since an OpenAPI operation has the settings of `http` and no kind.
    own = [_FORMAT_4_BY_MODULE.get(part, "") for part in type(settings).__module__.split(".")]
    _drop_newer(whole, said, " ".join([_FORMAT_4_COMMON, *own]))
    for key, names in _FORMAT_4_INSIDE.items():
        for table, said_there in zip(_tables(whole.get(key)), _tables(said.get(key)), strict=False):
            _drop_newer(table, said_there, names)
    return _digest(whole, schema, settings, action, context)


def _drop_newer(table: dict[str, Any], said: dict[str, Any], old_names: str) -> None:
    for name in table.keys() - said.keys() - set(old_names.split()):
        del table[name]


def _tables(setting: Any) -> list[dict[str, Any]]:
    return [one for one in (setting if isinstance(setting, list) else [setting]) if isinstance(one, dict)]


def _digest(
    said: dict[str, Any], schema: JsonSchema, settings: ToolSettings, action: Action, context: ToolContext
) -> str:
    connection = context.connections.get(getattr(settings, "connection", None) or "", {})
    parts = [said, action.made_from, connection.get("url"), connection.get("database")]
    definition = [schema, replace_secrets(parts, lambda _secret: "")]
    return hashlib.sha256(orjson.dumps(definition, option=orjson.OPT_SORT_KEYS, default=str)).hexdigest()
