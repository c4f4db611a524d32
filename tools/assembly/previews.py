"""Fields that a write reads from its preview, and that the preview certainly lacks."""

import re
from collections.abc import Iterator, Sequence

from tools.contract import Tool
from tools.folding import fold
from tools.mistakes import Mistake, suggestion
from tools.rules import Fields
from tools.settings import ToolSettings

_COLUMNS = re.compile(r"\s*(?:select|with)\b(.*)\bfrom\b", re.IGNORECASE | re.DOTALL)  # up to the last FROM
_EVERY_COLUMN = re.compile(r"\*\s*(?:,|$|from\b)", re.IGNORECASE)


def mentions(settings: ToolSettings) -> list[tuple[str, str]]:
    """Each value that the card, the receipt, the approval or a cap names, as (key, name)."""
    named = [("card", name) for sentence in settings.cards.values() for name in sentence.names]
    named += [("receipt", name) for name in (settings.receipt.names if settings.receipt else ())]
    named += [("approval.when", name) for name in (settings.approval.when if settings.approval else ())]
    return named + [("daily_caps", cap.sum) for cap in settings.daily_caps if cap.sum]


def unknown_fields(tool: Tool, reader: Tool) -> Iterator[Mistake]:
    settings = tool.settings
    named = [*mentions(settings), *((f"bind.{name}", source) for name, source in settings.bind.items())]
    paths = [(key, tuple(name.split("."))) for key, name in named]
    for index, rule in enumerate(settings.require):
        paths += [(f"require[{index}].that", path) for path in rule.that.paths if "@" not in path]
    for key, (root, *steps) in sorted(set(paths)):
        if root == "preview" and steps and (fix := _fix(reader, steps)):
            yield Mistake(f"{tool.key}.{key}", f'uses "preview.{".".join(steps)}", which {reader.name} lacks; {fix}')


def _fix(reader: Tool, steps: Sequence[str]) -> str | None:
    """None if the field is there, or may be."""
    settings = reader.settings
    if settings.select:
        return _fix_among(settings.select.fields, steps)
    if settings.kind in ("sql", "table") and (sql := getattr(settings, "sql", None)):
        return _fix_in_query(sql if isinstance(sql, str) else sql[0].sql, steps[0])
    if settings.kind == "table" and (columns := getattr(settings, "columns", None)):
        return _fix_among(dict.fromkeys(columns), steps)
    return None


def _fix_among(fields: Fields | None, steps: Sequence[str]) -> str | None:
    for step in steps:
        if fields is None:
            return None
        if step not in fields:
            return suggestion(step, fields)
        fields = fields[step]
    return None


def _fix_in_query(sql: str, name: str) -> str | None:
    """Without a *, each column's name is somewhere in the query. Databases differ on its case."""
    if not (found := _COLUMNS.match(sql)) or _EVERY_COLUMN.search(columns := found[1]) or "--" in sql or "/*" in sql:
        return None
    spellings = {name, re.sub(r"_\d+$", "", name)}  # a second column of one name is numbered
    if any(re.search(rf"(?<!\w){re.escape(fold(one))}(?!\w)", fold(columns)) for one in spellings):
        return None
    return suggestion(name, {word for word in re.findall(r"[^\W\d]\w*", columns) if word.lower() != "as"})
