"""How a write keeps a table's "$12.50". Its preview and lookups are stored as JSON, where that is only text."""

from typing import Any

from tools.contract import Tool
from tools.dependencies import mentions
from tools.kinds.steps import Steps
from tools.rules.arithmetic import as_json
from tools.values import Quantity, as_number


def as_in_file(value: Any) -> Any:
    """With a workbook's numbers bare, for a result that later steps calculate with."""
    if isinstance(value, dict):
        return {key: as_in_file(one) for key, one in value.items()}
    if isinstance(value, list):
        return [as_in_file(one) for one in value]
    number = as_number(value) if isinstance(value, Quantity) and not value.is_typed else None
    return value if number is None else as_json(number)


def with_quantities(write: Tool, stored: Any, read: Any) -> Any:
    """`stored` is `read` after its way through JSON. Rules and values, which are worked out now, can calculate with it.

    A workbook's number that the write's own texts name is the bare number, and so is whatever a cap adds up.
    """
    settings = write.settings
    capped = {cap.sum.rpartition(".")[2] for cap in settings.daily_caps if cap.sum}
    named = {name.rpartition(".")[2] for _, name in mentions(settings)}
    has_steps = isinstance(write.action, Steps)  # which are worked out later, from what is stored

    def kept(stored: Any, read: Any, name: str | None) -> Any:
        if isinstance(stored, dict) and isinstance(read, dict):
            return {key: kept(one, read.get(key), key) for key, one in stored.items()}
        if isinstance(stored, list) and isinstance(read, list):
            return [kept(one, original, name) for one, original in zip(stored, read, strict=False)]
        if not isinstance(read, Quantity) or stored != read:
            return stored
        is_bare = name in capped or (not read.is_typed and (has_steps or name is None or name in named))
        if is_bare and (number := as_number(read)) is not None:
            return as_json(number)
        return stored if has_steps else read

    return kept(stored, read, None)
