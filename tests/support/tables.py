"""Spreadsheets, and one table tool over them."""

import io

from openpyxl import Workbook

from tests.support.toolbox import build, run


def table(folder, content, settings=""):
    """Writes the file, and returns a function that calls the tool."""
    path = folder / "stock.csv"
    if isinstance(content, Workbook):
        saved = io.BytesIO()
        content.save(saved)
        content = saved.getvalue()
    content = content.encode() if isinstance(content, str) else content
    if content.startswith(b"PK"):
        path = folder / "stock.xlsx"
    path.write_bytes(content)
    toolbox = build(f'[tools.stock]\nkind = "table"\ndescription = "Stock"\nfile = "{path.name}"\n{settings}', folder)

    async def call(**values):
        return await run(toolbox, "stock", **values)

    call.path, call.tool = path, toolbox.tools["stock"]
    return call


def workbook(*rows):
    book = Workbook()
    for row in rows:
        book.active.append(row)
    return book
