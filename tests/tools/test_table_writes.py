import asyncio
import io
from datetime import date, datetime
from pathlib import Path
from zipfile import ZipFile

import pytest
from openpyxl import load_workbook
from openpyxl.chart import BarChart, Reference
from openpyxl.worksheet.table import Table

from tests.support.tables import table, workbook
from tools.errors import Refused
from tools.kinds.table.grid import NewCell
from tools.kinds.table.settings import Layout
from tools.kinds.table.sheet import Sheet, read_sheet

STOCK = (
    "\ufeffStock list\r\n\r\nSKU;Note;Price;Stock\r\n"
    '007;"two\nlines; ""x""";12,50;"4"\r\n\r\nB; odd ;1,00;n/a\r\nC\r\nC;;;1'
)
VALUES = 'parameters.sku = { type = "string" }\nparameters.value = {}\n'


def changing(verb, column):
    return f'{VALUES}where = {{ SKU = "{{sku}}" }}\n{verb} = {{ {column} = "{{value}}" }}\n'


def appending(column):
    return f'{VALUES}unique = "SKU"\nappend = {{ SKU = "{{sku}}", {column} = "{{value}}" }}\n'


def parts(content):
    archive = ZipFile(io.BytesIO(content))
    return {name: archive.read(name) for name in archive.namelist()}


@pytest.mark.parametrize(
    ("verb", "column", "sku", "value", "old", "new"),
    [
        ("add", "Price", "007", 0.1, "12,50", "12,60"),
        ("subtract", "Stock", "007", 5, '"4"', '"-1"'),
        ("set", "Price", "b", 1234.567, "1,00", "1234,567"),
        ("set", "Note", "B", 'a;"b"', " odd ", '"a;""b"""'),
    ],
)
async def test_only_the_cell_changes_and_a_backup_is_kept(tmp_path, verb, column, sku, value, old, new):
    write = table(tmp_path, STOCK, changing(verb, column))
    write.path.chmod(0o640)
    assert list(await write(sku=sku, value=value)) == ["SKU", column]
    assert write.path.read_bytes() == STOCK.replace(old, new).encode()
    assert write.path.stat().st_mode & 0o777 == 0o640
    assert [path.read_bytes() for path in tmp_path.glob("stock.csv.backups/*.csv")] == [STOCK.encode()]


@pytest.mark.parametrize("text", ["=1+1", "+cmd|x", "-2+3", "@SUM(A1)"])
async def test_text_never_becomes_a_formula(tmp_path, text):
    append = table(tmp_path, STOCK, appending("Note"))
    assert await append(sku="008", value=text) == {"SKU": "008", "Note": text}
    assert append.path.read_bytes().decode().replace('"', "") == f"{STOCK}\r\n008;'{text};;".replace('"', "")
    append = table(tmp_path, workbook(["SKU", "Note"], ["A", "b"]), appending("Note"))
    await append(sku="008", value=text)
    assert [(cell.value, cell.data_type) for cell in load_workbook(append.path).active[3]] == [
        ("008", "s"),
        (text, "s"),
    ]


@pytest.mark.parametrize(
    ("settings", "sku", "value", "reason"),
    [
        (changing("set", "Stock"), "7", 1, "No row"),
        (changing("set", "Stock"), "C", 1, "2 rows"),
        (changing("add", "Stock"), "B", 1, "not a number"),
        (changing("add", "Stock"), "007", "many", "needs a number"),
        (changing("add", "Stock"), "007", 1e20, "15 digits"),
        (changing("subtract", "Stock") + "minimum.Stock = 0", "007", 5, "below 0"),
        (changing("set", "Note"), "007", "a\0", "control characters"),
        (changing("set", "Colour"), "007", "red", "no column"),
        (appending("Note"), "b", "x", "exists already"),
        (appending("Note"), "", "", "would be empty"),
    ],
)
async def test_a_refused_write_changes_nothing(tmp_path, settings, sku, value, reason):
    write = table(tmp_path, STOCK, settings)
    with pytest.raises(Refused, match=reason):
        await write(sku=sku, value=value)
    assert write.path.read_bytes() == STOCK.encode()


async def test_a_write_does_not_settle_an_ambiguous_number(tmp_path):
    for settings in (changing("add", "Stock"), changing("set", "Price")):
        with pytest.raises(Refused, match="decimal_mark"):
            await table(tmp_path, "SKU,Stock,Price\nA,1.234,5\n", settings)(sku="A", value=2.5)
    assert (await table(tmp_path, "SKU,Price\nA,5\n", changing("set", "Price"))(sku="A", value=1.234))["Price"] == 1.234


async def test_a_customer_changes_only_their_own_row(tmp_path):
    write = table(tmp_path, "SKU,Owner,Note\nA,1,\nB,2,\n", changing("set", "Note") + 'bind.owner = "user.account"')
    with pytest.raises(Refused, match="No row"):
        await write(sku="B", value="x", owner="1")
    await write(sku="A", value="x", owner="1")
    assert write.path.read_text() == "SKU,Owner,Note\nA,1,x\nB,2,\n"


@pytest.mark.parametrize(("marker", "program"), [("~$stock.csv", "Excel"), (".~lock.stock.csv#", "LibreOffice")])
async def test_a_file_that_is_open_is_left_alone(tmp_path, marker, program):
    (tmp_path / marker).touch()
    with pytest.raises(Refused, match=f"open in {program}"):
        await table(tmp_path, STOCK, changing("add", "Stock"))(sku="007", value=1)


async def test_a_failed_save_leaves_the_file_whole(tmp_path, monkeypatch):
    def deny(*_):
        raise PermissionError(13, "Permission denied")

    write = table(tmp_path, STOCK, changing("add", "Stock"))
    monkeypatch.setattr(Path, "replace", deny)
    with pytest.raises(Refused, match="could not be saved"):
        await write(sku="007", value=1)
    assert write.path.read_bytes() == STOCK.encode()


async def test_concurrent_writes_from_two_configs_all_count(tmp_path):
    writers = [table(tmp_path, STOCK, changing("add", "Stock")) for _ in range(2)]
    results = await asyncio.gather(*(write(sku="007", value=1) for write in writers * 12))
    assert sorted(result["Stock"] for result in results) == list(range(5, 29))
    assert len(list(tmp_path.glob("stock.csv.backups/*.csv"))) == 20


async def test_the_encoding_is_kept_and_never_loses_a_character(tmp_path):
    write = table(tmp_path, "SKU,Note\nA,é\n".encode("cp1252"), changing("set", "Note") + 'encoding = "cp1252"')
    await write(sku="A", value="ü")
    with pytest.raises(Refused, match="lacks"):
        await write(sku="A", value="茶")
    assert write.path.read_bytes() == "SKU,Note\nA,ü\n".encode("cp1252")


async def test_a_workbook_keeps_its_chart_and_every_other_part(tmp_path):
    book = workbook(["SKU", "Stock"], ["A", 4], ["B", 5])
    chart = BarChart()
    chart.add_data(Reference(book.active, 2, 1, 2, 3))
    book.active.add_chart(chart)
    book.active["B2"].number_format = "0.00"
    write = table(tmp_path, book, changing("add", "Stock"))
    before = parts(write.path.read_bytes())
    await write(sku="A", value=3)
    after = parts(write.path.read_bytes())
    assert [name for name in before if before[name] != after[name]] == ["xl/worksheets/sheet1.xml"]
    sheet = load_workbook(write.path).active
    assert (sheet["B2"].value, sheet["B2"].number_format, sheet["B3"].value) == (7, "0.00", 5)


def calculated(book, results):
    """The workbook as Excel would save it: with a result beside each formula."""
    saved, output = io.BytesIO(), io.BytesIO()
    book.save(saved)
    with ZipFile(output, "w") as archive:
        for name, content in parts(saved.getvalue()).items():
            for formula, result in results.items():
                content = content.replace(b"<v></v>", b"<v />").replace(  # as openpyxl writes it with lxml
                    f"<f>{formula}</f><v />".encode(), f"<f>{formula}</f><v>{result}</v>".encode()
                )
            archive.writestr(name, content)
    return output.getvalue()


async def test_a_formula_is_never_overwritten_and_never_shows_a_stale_result(tmp_path):
    book = workbook(
        ["SKU", "Stock", "Gross", "Net", "Fixed"], ["A", 4, "=D2+1", "=B2*2", "=$B$3"], ["B", 5, "=D3+1", "=B3*2", 0]
    )
    content = calculated(book, {"D2+1": 9, "B2*2": 8, "$B$3": 5, "D3+1": 11, "B3*2": 10})
    with pytest.raises(Refused, match="holds a formula"):
        await table(tmp_path, content, changing("set", "Net"))(sku="A", value=1)
    write = table(tmp_path, content, changing("set", "Stock"))
    await write(sku="A", value=1)
    assert [list(row.values()) for row in await table(tmp_path, write.path.read_bytes())(query="")] == [
        ["A", 1, "(not calculated)", "(not calculated)", 5],
        ["B", 5, 11, 10, 0],
    ]


async def test_a_placeholder_is_not_taken_for_a_result(tmp_path):
    content = calculated(workbook(["Stock", "Value"], [4, "=A2*2"]), {"A2*2": 0})
    assert await table(tmp_path, content)(query="") == [{"Stock": 4, "Value": "(not calculated)"}]


async def test_an_appended_row_continues_an_excel_table(tmp_path):
    book = workbook(["SKU", "Due", "Late"], ["A", date(2027, 1, 1), "=B2+7"])
    book.active.add_table(Table(displayName="Stock", ref="A1:C2"))
    append = table(tmp_path, book, appending("Due"))
    assert await append(sku="<B&>", value="2027-03-04") == {"SKU": "<B&>", "Due": "2027-03-04"}
    sheet = load_workbook(append.path).active
    assert [cell.value for cell in sheet[3]] == ["<B&>", datetime(2027, 3, 4), "=B3+7"]
    assert sheet.tables["Stock"].ref == "A1:C3"


async def test_a_protected_sheet_and_a_row_of_totals_are_respected(tmp_path):
    book = workbook(["SKU", "Stock"], ["A", 4], ["Total", "=SUM(B2:B2)"])
    with pytest.raises(Refused, match="totals"):
        await table(tmp_path, book, appending("Stock"))(sku="B", value=1)
    book.active.protection.sheet = True
    with pytest.raises(Refused, match="protected"):
        await table(tmp_path, book, changing("set", "Stock"))(sku="A", value=1)


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
def test_the_table_after_a_write_is_the_one_that_reading_its_file_gives(kind):
    rows = [["SKU", "Note", "Weight"], *([f"S{number}", "4", "1.250"] for number in range(110))]
    content = "".join(",".join(row) + "\n" for row in rows).encode()
    if kind == "xlsx":
        content = calculated(workbook(*([*row, f"=LEN(B{at})"] for at, row in enumerate(rows, 1))), {"LEN(B108)": 3})
    layout = Layout(None, None, 1, None, None)
    sheet = read_sheet(content, layout)
    # The last of these shows the file's decimal mark, which changes the meaning of a column that it leaves alone.
    for row, text in [(108, 'a "b", c'), (105, "two\nlines"), (108, ""), (109, "=1"), (110, "2.5")]:
        others = [column for column in sheet.columns if column.position != 1]
        sheet = Sheet(sheet.grid.updated(row, {1: NewCell(text)}), layout, others)
        again = read_sheet(sheet.content, layout)
        assert [sheet.record(at, None) for at in range(110)] == [again.record(at, None) for at in range(110)]
