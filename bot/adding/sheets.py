"""Tools for a spreadsheet: a file, or one that is published."""

import io
import re
from collections import Counter
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from bot.adding import meanings
from bot.adding.draft import Draft, slug
from bot.adding.questions import CannotAdd
from bot.adding.records import DEALS, Field, Records, changes, for_customers, limits, looks_personal, new_values
from bot.adding.tables import plain
from tools.errors import Refused, ToolError
from tools.kinds.table.columns import Column
from tools.kinds.table.settings import Layout
from tools.kinds.table.sheet import read_sheet
from tools.settings import EVERYONE
from tools.values import as_number
from tools.worker import ParsingWorker

_MOST_SHEETS = 4
_CHANGING = {"set", "add", "subtract", "append"}


async def add_file(draft: Draft, path: Path) -> None:
    known = [one for one in draft.tools_of_kind("table") if draft.is_at(one.get("file"), path)]
    await _add(draft, path.read_bytes(), path.stem, {"file": draft.place(path)}, known)


async def add_published(draft: Draft, url: str, content: bytes, title: str) -> None:
    known = [one for one in draft.tools_of_kind("table") if url in (one.get("url"), one.get("file"))]
    # Whoever has the address can read the sheet.
    address = draft.secret(f"{slug(draft.wishes.name or title, 'sheet')}_url", url)
    await _add(draft, content, title, {"url": address}, known)


async def _add(draft: Draft, content: bytes, title: str, place: dict[str, Any], known: list[dict[str, Any]]) -> None:
    tabs = _tabs(content)
    if len(tabs) < 2:
        title = draft.wishes.name or draft.questions.text("What is in it, in a word or two?", _subject(title))
        records, layout = await _read(draft, content, None, title)
        _add_sheet(draft, records, {"kind": "table", **place, **layout}, known)
        return
    problems = []
    usual = sorted(tabs, key=lambda tab: -max(meanings.importance(tab), 0))[:_MOST_SHEETS]
    for tab in draft.choose("sheets", tabs, usual):
        try:
            records, layout = await _read(draft, content, tab, f"{draft.wishes.name} {tab}")
        except CannotAdd as problem:
            problems.append(f'Left out the sheet "{tab}". {problem}')
            continue
        its = [one for one in known if one.get("sheet", tabs[0]) == tab]
        _add_sheet(draft, records, {"kind": "table", **place, "sheet": tab, **layout}, its)
    if problems and not (draft.tables or known):
        raise CannotAdd("\n".join(problems))
    draft.notes += problems


def _subject(stem: str) -> str:
    """Of wc-product-export-2-1-2027, only the first two words say what it holds."""
    return plain(re.sub(r"(?<=\w)[\W_]+export[\W\d_]*$|(?<=\w) ?\(\d+\)$", "", stem, flags=re.IGNORECASE))


def _tabs(content: bytes) -> list[str]:
    if not content.startswith(b"PK\x03\x04"):
        return []
    from openpyxl import load_workbook

    try:
        workbook = load_workbook(io.BytesIO(content), read_only=True, keep_links=False)
    except Exception:  # reading the sheet says what is wrong
        return []
    return [one.title for one in workbook.worksheets if one.sheet_state == "visible"]


async def _read(draft: Draft, content: bytes, tab: str | None, title: str) -> tuple[Records, dict[str, Any]]:
    encoding = draft.wishes.encoding or None
    while True:
        try:
            "a".encode(encoding or "utf-8")
            with closing(ParsingWorker()) as worker:
                work = partial(_records, content, Layout(tab, encoding, None, None, None), title)
                return await worker.call(work, len(content)), {"encoding": encoding}
        except LookupError:
            raise CannotAdd(f'There is no encoding "{encoding}"; use a name such as cp1252.') from None
        except ToolError as error:
            problem = f"{error.message} {error.detail}".strip()
        if "encoding" not in problem:
            raise CannotAdd(problem)
        if not (encoding := draft.questions.text(f"{problem}\nIts encoding:")):
            raise CannotAdd(f"{problem} Name it with --encoding.")


def _records(content: bytes, layout: Layout, title: str) -> Records:
    sheet = read_sheet(content, layout)
    columns = [one for one in sheet.columns if one.name not in meanings.SECRET]
    if not columns:
        raise Refused("It holds only passwords or keys, which a bot should not read.")
    keys = [one for one in columns if _tells_rows_apart(one)]
    if any(one.name in DEALS for one in columns):  # in a list of orders, a product or a customer may come again
        keys = [one for one in keys if one.name in DEALS or one.position == 0 or one.name.lower() == "id"]
    else:
        keys.sort(key=lambda one: ("sku" not in one.name.lower(), one.name not in meanings.KEY))
    fields = [replace(_field(one), published=_published(one)) for one in columns]
    records = Records(plain(title), fields, [Field(one.name, "string") for one in keys[:1]])
    records.is_whole = len(columns) == len(sheet.columns)
    return records


def _tells_rows_apart(column: Column) -> bool:
    filled = [text.casefold() for text in column.texts if text]
    if len({*filled}) < len(filled) or len(filled) * 2 < len(column.texts) or column.name in meanings.INTERNAL:
        return False
    if column.name in meanings.KEY or column.name in DEALS:
        return column.name not in meanings.PRICE and column.name not in meanings.DETAIL
    return bool(filled) and not column.is_numeric and (column.position == 0 or column.name in meanings.NAME)


def _published(column: Column) -> str:
    if column.name not in meanings.PUBLISHED and column.name.casefold() != "status":
        return ""
    values = Counter(text.casefold() for text in column.texts)
    hidden = values.keys() & {*meanings.NO, *meanings.UNPUBLISHED}
    shown = values.keys() - hidden - {""}
    # Shopify leaves it blank for a product's variants, which are worth losing only to hide a draft.
    if not shown <= {*meanings.YES} or ("" in values and not hidden):
        return ""
    return max(sorted(shown), key=values.__getitem__, default="yes" if hidden else "")


def _field(column: Column) -> Field:
    if not column.is_numeric:
        is_personal = looks_personal([text for text in column.texts[:200] if text])
        return Field(column.name, "string", is_personal=is_personal, is_empty=bool(column.cells) and column.is_empty)
    numbers = [abs(number) for one in column.meanings.values() if (number := as_number(one)) is not None]
    return Field(column.name, "" if column.unclear else "number", float(max(numbers, default=0)))


def _add_sheet(draft: Draft, records: Records, source: dict[str, Any], known: list[dict[str, Any]]) -> None:
    title, name = records.title, slug(records.title, "sheet")
    is_open = [EVERYONE in one.get("roles", ()) for one in known]
    if all(is_open):
        settings: dict[str, Any] = {
            "description": f"Search the spreadsheet {title}: {records.outline}.",
            "columns": None if records.is_whole else records.names,
        }
        comment = f"Staff search {title}. The description tells the model when to look here."
        draft.add_tool(f"find_{name}", comment, source | settings, columns="Passwords and keys are left out.")
    if "file" in source and not any(_CHANGING & one.keys() for one in known):
        _add_write(draft, records, source)
    if any(is_open) or not (columns := for_customers(draft, records, owner := records.owner)):
        return
    settings = {"roles": [EVERYONE], "columns": columns}
    if owner:
        settings |= {"where": {owner.column: "{customer}"}, "bind": {"customer": owner.identity}}
        description, comment = f"List this person's own rows of {title}.", "Each customer sees only their own rows."
    else:
        published = {one.name: one.published for one in records.fields if one.published}
        settings |= {"where": published, "unscoped": True}
        description = f"Browse what customers may know of {title}."
        comment = f"Anyone may see every row{' that is published' if published else ''}."
    draft.add_tool(
        f"{'my' if owner else 'browse'}_{name}",
        comment,
        source | {"description": description} | settings,
        columns="No other column is shown or searched.",
    )


def _add_write(draft: Draft, records: Records, source: dict[str, Any]) -> None:
    if not (changed := changes(draft, records, any_will_do=True)):
        return
    title, name, key = records.title, slug(records.title, "sheet"), records.key[0].name
    keys = records.key_parameters()
    where = {key: f"{{{next(iter(keys))}}}"}
    columns = [one.name for one in changed.values()]
    label = [one for one in records.names if one in meanings.NAME and one not in meanings.KEY][:1]
    preview = draft.add_tool(
        f"get_{name}_row",
        "One row, which the card shows before a change.",
        source
        | {"description": f"Read one row of {title}, given its exact {plain(key)}."}
        | {"columns": list(dict.fromkeys([key, *label, *columns])), "where": where, "parameters": keys}
        | {"require": [{"that": "length(result) == 1", "else": f"No row has that {plain(key)}, or several do."}]}
        | {"select": "[0]"},
    )
    settings = {
        "description": f"Change {', '.join(map(plain, columns))} in {title}.",
        **draft.writers,
        "where": where,
        "set": {one.name: f"{{{parameter}}}" for parameter, one in changed.items()},
        "parameters": keys | new_values(changed),
        "preview": preview,
        "card": records.card(),
    }
    comment = "Changes the file, after a tap on a card. Earlier versions are kept in a folder beside it."
    draft.add_tool(f"update_{name}", comment, source | settings, parameters=limits(changed))
