"""${NAME} in the config's strings. A variable's value is text, even where the string is a template."""

import re
from collections.abc import Mapping
from typing import Any

from tools.mistakes import Mistake

# Capitals only, so that a card may say "Refund ${amount}".
_VARIABLE = re.compile(r"\$(\$?)\{([A-Z_][A-Z0-9_]*)\}")
_BRACES = re.compile(r"\{([\w-]+)[\w.:-]*\}|[{}]")
_TEMPLATES_OF_ANY_TOOL = ("card", "receipt")
_TEMPLATES = {
    "command": ("argv", "stdin"),
    "email": ("to", "subject", "body"),
    "http": ("url", "headers", "query", "json", "form", "variables", "send_as"),
    "table": ("where", "set", "add", "subtract", "append"),
}
Place = tuple[str | int, ...]


def expanded(tables: dict[str, Any], variables: Mapping[str, str], found: list[Mistake]) -> dict[str, Any]:
    """Each variable that is not set adds a mistake to `found`."""

    def expand(value: Any, place: Place) -> Any:
        if isinstance(value, dict):
            return {name: expand(one, (*place, name)) for name, one in value.items()}
        if isinstance(value, list):
            return [expand(one, (*place, index)) for index, one in enumerate(value)]
        if not isinstance(value, str):
            return value
        if unset := [name for escaped, name in _VARIABLE.findall(value) if not escaped and name not in variables]:
            key = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in place).lstrip(".")
            problem = f"needs {', '.join(unset)}, which is not set; add it to .env or the environment."
            found.append(Mistake(key, problem))
        return _VARIABLE.sub(
            lambda one: one[0][1:] if one[1] else _as_text(variables.get(one[2], one[2]), tables, place), value
        )

    return {name: expand(table, (name,)) for name, table in tables.items()}


def _as_text(value: str, tables: dict[str, Any], place: Place) -> str:
    """Braces are escaped if `place` is a template, except those around one of the tool's own values."""
    match place:
        case ("tools", name, key, *_):
            tool = tables["tools"][name]
        case ("mcp_servers" | "openapi" as table, source, "tools", name, key, *_):
            tool = tables[table][source]["tools"][name]
        case _:
            return value
    if not isinstance(tool, dict) or key not in (*_TEMPLATES_OF_ANY_TOOL, *_TEMPLATES.get(str(tool.get("kind")), ())):
        return value
    declared = [tool.get("parameters"), tool.get("bind")]
    names = {"preview", "result", *(name for table in declared if isinstance(table, dict) for name in table)}
    # These templates may use names that the tool's table does not declare, so any {name} stays a placeholder.
    takes_any_name = key in _TEMPLATES_OF_ANY_TOOL or (key == "url" and "definition" in tool)
    escapes = str.maketrans({"{": "%7B", "}": "%7D"} if key == "url" else {"{": "{{", "}": "}}"})
    return _BRACES.sub(
        lambda one: one[0] if one[1] and (takes_any_name or one[1] in names) else one[0].translate(escapes), value
    )
