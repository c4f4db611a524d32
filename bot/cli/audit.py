"""`nodbot audit`. Rows are printed a page at a time, so memory stays flat."""

from argparse import Namespace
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
            records = [_record(row, config.zone) for row in page]
            if arguments.json:  # for programs, so with the stored outcomes
                for record in records:
                    show_json(record)
            elif arguments.csv:
                show_csv((one | {"outcome": shown_outcome(one["outcome"])}).values() for one in records)
            else:
                if is_empty:
                    show(_LINE.format("Time", "Turn", "User", "Tool", "Outcome", "ms", "Arguments → result"))
                show("\n".join(map(_table_line, records)))
            is_empty = False
    if is_empty:
        tell("No audit rows match.")
    return 0


def _record(row: Row, zone: ZoneInfo) -> dict[str, Any]:
    record: dict[str, Any] = dict.fromkeys(_ORDER) | dict(zip(COLUMNS, row, strict=True))
    return record | {"at": _local_time(int(record["at"]), zone)}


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
