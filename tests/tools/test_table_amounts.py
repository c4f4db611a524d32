"""A table's numbers mean what their cells show, and keep their digits."""

from decimal import Decimal

import pytest
from openpyxl import load_workbook

from tests.support.tables import table, workbook
from tools.errors import Refused
from tools.values import as_text

TRACKING, RATE = 9400111899223197428490, Decimal("1.234567890123456789")


def formatted(*cells):
    """A column of (value, format), with the SKUs A, B and so on."""
    book = workbook(["SKU", "Amount"])
    for row, (value, number_format) in enumerate(cells, 2):
        book.active.cell(row, 1, chr(63 + row))
        if number_format:
            book.active.cell(row, 2, value).number_format = number_format
    return book


def changing(verb, sku="A"):
    row = f'append.SKU = "{sku}"' if verb == "append" else f'where.SKU = "{sku}"'
    return f'parameters.value = {{}}\n{row}\n{verb}.Amount = "{{value}}"\n'


@pytest.mark.parametrize(
    ("number_format", "stored", "read", "twenty"),
    [
        ("0%", 0.15, "15%", 0.2),
        ("0%", 0.01234, "1.234%", 0.2),
        ('0.0%_);[Red](0.0%);"-"', -0.07, "-7%", 0.2),
        ('0"%"', 15, "15%", 20),
        ("0\\%", 15, "15%", 20),
        ("0.0_%", 15, 15, 20),
        ("#,##0", 15000, 15000, 20),
        ("#,##0,", 15500, 15.5, 20_000),
        ("$0.0,,", 15_000_000, 15, 20_000_000),
        ('0,"K"', 15000, 15000, 20),
        ('[>=1000]0,"K";0', 15000, 15000, 20),
    ],
)
async def test_a_cell_is_read_and_written_in_the_unit_that_it_shows(tmp_path, number_format, stored, read, twenty):
    book = formatted((stored, number_format))
    assert await table(tmp_path, book)(query="") == [{"SKU": "A", "Amount": read}]
    write = table(tmp_path, book, changing("set"))
    assert (await write(value=20))["Amount"] == ("20%" if isinstance(read, str) else 20)
    cell = load_workbook(write.path).active["B2"]
    assert (cell.value, cell.number_format) == (twenty, number_format)


@pytest.mark.parametrize(
    ("verb", "sku", "value", "stored"),
    [
        ("set", "A", "20", 0.2),
        ("set", "A", "20%", 0.2),
        ("add", "A", 5, 0.2),
        ("subtract", "A", 0.5, 0.145),
        ("set", "B", 20, 0.2),
        ("add", "C", 20, 0.2),
        ("set", "D", 20, 0.2),
        ("append", "E", 20, 0.2),
    ],
)
async def test_percentages_change_as_in_a_csv(tmp_path, verb, sku, value, stored):
    book = formatted((0.15, "0%"), (None, "@"), (0, "General"), (None, None))
    write = table(tmp_path, book, changing(verb, sku))
    in_csv = table(tmp_path, "SKU,Amount\nA,15%\nB,\nC,0\nD,\n", changing(verb, sku))
    assert await write(value=value) == await in_csv(value=value)
    cell = load_workbook(write.path).active.cell(ord(sku) - 63, 2)
    assert (cell.value, cell.number_format) == (stored, "0%")


async def test_the_first_number_of_a_column_of_percentages_is_one(tmp_path):
    book = formatted()
    book.active.column_dimensions["B"].number_format = "0%"
    assert (await table(tmp_path, book, changing("append"))(value=20))["Amount"] == "20%"
    assert (await table(tmp_path, formatted((None, "0%")), changing("set"))(value=20))["Amount"] == "20%"
    assert (await table(tmp_path, formatted(("15%", "@")), changing("set"))(value=20))["Amount"] == "20%"


async def test_a_plain_number_among_percentages_stays_plain(tmp_path):
    for content in (formatted((0.19, "0%"), (5, "General")), "SKU,Amount\nA,19%\nB,5\n"):
        assert (await table(tmp_path, content, changing("set", "B"))(value=6))["Amount"] == "6"


async def test_where_sql_and_minimum_count_in_percent(tmp_path):
    book = formatted((0.15, "0%"), (0.01234, "0.000%"))
    find = table(tmp_path, book, 'where.Amount = "{amount}"')
    assert await find(amount="15") == await find(amount="15%") == [{"SKU": "A", "Amount": "15%"}]
    found = await table(tmp_path, book, 'decimal_mark = ","\nsql = "SELECT Amount FROM sheet WHERE Amount < 10"')()
    assert (found.value, found.note) == ([{"Amount": 1.234}], "Amount is in %.")
    with pytest.raises(Refused, match="would be 9,"):
        await table(tmp_path, book, changing("subtract") + "minimum.Amount = 10")(value=6)


async def test_long_numbers_keep_their_digits_in_searches_and_queries(tmp_path):
    content = f"Parcel,Amount\n{TRACKING},{RATE}\n{TRACKING + 1},-{TRACKING}\n"
    assert [as_text(row["Amount"]) for row in await table(tmp_path, content)(query="")] == [f"{RATE}", f"-{TRACKING}"]
    query = table(tmp_path, content, 'parameters.id = {}\nsql = "SELECT Amount FROM sheet WHERE Parcel = :id"')
    assert [as_text(row["Amount"]) for row in (await query(id=TRACKING)).value] == [f"{RATE}"]


async def test_a_long_number_in_a_workbook_gains_no_digits(tmp_path):
    [row] = await table(tmp_path, formatted((9.4001118992232e21, "0")))(query="")
    assert row["Amount"] == "9400111899223200000000"


@pytest.mark.parametrize("number", [TRACKING, RATE, Decimal("1." + "0" * 30 + "1")])
async def test_a_long_number_is_written_whole_or_not_at_all(tmp_path, number):
    for content in ("SKU,Amount\nA,none yet\n", formatted(("none yet", "General"))):
        assert as_text((await table(tmp_path, content, changing("set"))(value=number))["Amount"]) == f"{number}"
    for verb in ("set", "add"):
        with pytest.raises(Refused, match="15 digits"):
            await table(tmp_path, "SKU,Amount\nA,1\n", changing(verb))(value=number)
