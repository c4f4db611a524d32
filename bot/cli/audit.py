"""`nodbot audit`. Rows are printed a page at a time, so memory stays flat."""

import csv
import re
import sys
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from functools import lru_cache
from typing import Any

from bot.cli.loading import config_for_records, records_of
from bot.cli.periods import period
from bot.cli.terminal import one_line, shortened, tell
from bot.config.load import Config
from storage.audit import COLUMNS, Filter, pages
from storage.database import Row
from tools.values import to_json

Record = dict[str, Any]

_FREE_TEXT = ("tool", "arguments", "result", "detail")
_ORDER = ("id", "at", *(name for name in COLUMNS if name not in ("id", "at")))
# A spreadsheet that splits at semicolons starts a cell after each, whatever the quotes say.
_FORMULA = re.compile(r'(?:^|(?<=;))(?=[\s"]{0,256}[-=+@－＝＋＠]|\s{256})')
_LINE = "{:19}  {:>6}  {:>10}  {:20}  {:17}  {:>6}  {}"
_CELL_CHARACTERS = 80


async def audit(arguments: Namespace) -> int:
    config = config_for_records(arguments.config)
    since, until = period(arguments, config.zone)
    wanted = Filter(arguments.user, arguments.turn, arguments.tool, arguments.effect, arguments.outcome, since, until)
    write = _write_json if arguments.json else _write_csv if arguments.csv else _write_table
    records, is_empty = _reader(config), True
    async with records_of(config) as database:
        if arguments.csv:
            csv.writer(sys.stdout, lineterminator="\n").writerow(_ORDER)
        async for page in pages(database, wanted, last=arguments.last):
            if is_empty and write is _write_table:
                print(_LINE.format("Time", "Turn", "User", "Tool", "Outcome", "ms", "Arguments → result"))
            write(records(page))
            is_empty = False
    if is_empty:
        tell("No audit rows match.")
    return 0


def _reader(config: Config) -> Callable[[Sequence[Row]], Iterator[Record]]:
    hide, blank = config.secrets.hide, dict.fromkeys(_ORDER)

    @lru_cache(maxsize=1)
    def local_time(second: int) -> str:
        return datetime.fromtimestamp(second, config.zone).isoformat()

    def records(page: Sequence[Row]) -> Iterator[Record]:
        for row in page:
            record: Record = blank.copy()
            record.update(zip(COLUMNS, row, strict=True))
            record["at"] = local_time(int(record["at"]))
            for name in _FREE_TEXT:
                record[name] = record[name] and hide(record[name])
            yield record

    return records


def _write_json(records: Iterable[Record]) -> None:
    print("\n".join(one_line(to_json(record)) for record in records))


def _write_csv(records: Iterable[Record]) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    for record in records:
        for name in (*_FREE_TEXT, "confirmation_id"):
            if text := record[name]:
                text = one_line(text)
                record[name] = text if text[0] == "{" and ";" not in text else _FORMULA.sub("'", text)
        writer.writerow(record.values())


def _write_table(records: Iterable[Record]) -> None:
    print("\n".join(map(_table_line, records)))


def _table_line(record: Record) -> str:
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
    cells = (record["turn_id"] or "", record["user_id"], record["tool"], record["outcome"], milliseconds, what)
    return one_line(_LINE.format(record["at"][:19].replace("T", " "), *cells))
