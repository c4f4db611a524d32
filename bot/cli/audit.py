"""`nodbot audit`. Rows are printed a page at a time, so memory stays flat."""

from argparse import Namespace
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from functools import lru_cache
from typing import Any
from zoneinfo import ZoneInfo

from bot.cli.loading import config_for_records, records_of
from bot.cli.periods import period
from bot.cli.terminal import one_line, shortened, show, show_csv, show_json, tell
from storage.audit import COLUMNS, Filter, pages
from storage.database import Row
from storage.outcomes import shown_outcome

_ORDER = ("id", "at", *(name for name in COLUMNS if name not in ("id", "at")))
_LINE = "{:19}  {:>6}  {:>10}  {:20}  {:17}  {:>6}  {}"
_CELL_CHARACTERS = 80


async def audit(arguments: Namespace) -> int:
    config = config_for_records(arguments.config)
    since, until = period(arguments, config.zone)
    wanted = Filter(arguments.user, arguments.turn, arguments.tool, arguments.effect, arguments.outcome, since, until)
    is_empty = True
    async with records_of(config) as database:
        if arguments.csv:
            show_csv([_ORDER])
        async for page in pages(database, wanted, last=arguments.last):
            columns = _columns(page, config.zone)
            if arguments.json:  # for programs, so with the stored outcomes
                for record in _records(columns):
                    show_json(record)
            elif arguments.csv:
                columns["outcome"] = map(shown_outcome, columns["outcome"])
                show_csv(zip(*columns.values(), strict=True))
            else:
                if is_empty:
                    show(_LINE.format("Time", "Turn", "User", "Tool", "Outcome", "ms", "Arguments → result"))
                show("\n".join(map(_table_line, _records(columns))))
            is_empty = False
    if is_empty:
        tell("No audit rows match.")
    return 0


def _columns(page: Sequence[Row], zone: ZoneInfo) -> dict[str, Iterable[Any]]:
    stored = dict(zip(COLUMNS, zip(*page, strict=True), strict=True))
    return {name: stored[name] for name in _ORDER} | {"at": [_local_time(int(at), zone) for at in stored["at"]]}


def _records(columns: dict[str, Iterable[Any]]) -> Iterator[dict[str, Any]]:
    return (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))


@lru_cache(maxsize=1)
def _local_time(second: int, zone: ZoneInfo) -> str:
    return datetime.fromtimestamp(second, zone).isoformat()


def _table_line(record: dict[str, Any]) -> str:
    what = shortened(record["arguments"], _CELL_CHARACTERS)
    if record["result"]:
        what += f" → {shortened(record['result'], _CELL_CHARACTERS)}"
    if record["detail"]:
        what += f" ({shortened(record['detail'], _CELL_CHARACTERS)})"
    if record["confirmed_by"] is not None:
        what += f", confirmed by {record['confirmed_by'] or 'the operator'}"
    if record["approved_by"]:
        what += f", approved by {record['approved_by']}"
    milliseconds = "" if record["milliseconds"] is None else record["milliseconds"]
    outcome = shown_outcome(record["outcome"])
    cells = (record["turn_id"] or "", record["user_id"], record["tool"], outcome, milliseconds, what)
    return one_line(_LINE.format(record["at"][:19].replace("T", " "), *cells))
