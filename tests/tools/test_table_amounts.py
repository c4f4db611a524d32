"""A table's numbers mean what their cells show, and keep their digits."""

from datetime import datetime, time, timedelta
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
        ("0.000%", 0.01234, "1.234%", 0.2),
        ('0.0%_);[Red](0.0%);"-"', -0.07, "-7%", 0.2),
        ('0"%"', 15, "15%", 20),
        ("0\\%", 15, "15%", 20),
        ("0.0_%", 15, 15, 20),
        ("#,##0", 15000, 15000, 20),
        ("#,##0.0,", 15500, 15.5, 20_000),
        ("0.0,,", 15_000_000, 15, 20_000_000),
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


@pytest.mark.parametrize(
    ("number_format", "stored", "read"),
    [
        ("0.00", 23.988, 23.99),
        ("0.0%", 1 / 3, "33.3%"),
        ('"$"#,##0.00_);[Red]("$"#,##0.00)', -1234.5, "-$1234.50"),
        ('_("$"* #,##0.00_)_("$"* \\(#,##0.00\\)_("$"* "-"??_)_(@_)', 0, "$0.00"),
        ("#,##0.00\\ [$€-407]", 12.5, "12.50 €"),
        ('#\\ ##0" руб."', 1500, "1500 руб."),
        ('_-* #,##0.00"р."_-;-* #,##0.00"р."_-;_-* "-"??"р."_-;_-@_-', 0, "0.00р."),
        ("▲0%;▼0%", -0.05, "-5%"),
        ('General" kg"', 1.25, "1.25 kg"),
        ('0;-0;"sold out"', 0, "sold out"),
        ('"SKU-"0000', 12, "SKU-0012"),
        ("[<=9999999]###-####;(###) ###-####", 2125550100, "(212) 555-0100"),
        ("0.00E+00", 12345.678, 12345.678),
        ("# ?/?", 1.5, 1.5),
        ("h:mm", time(9, 30), "09:30"),
        ("[h]:mm", timedelta(hours=26), "26:00"),
        ("dd.mm.yyyy", datetime(2027, 1, 31, 9, 30), "2027-01-31"),
    ],
)
async def test_a_number_format_gives_what_the_cell_shows(tmp_path, number_format, stored, read):
    assert await table(tmp_path, formatted((stored, number_format)))(query="") == [{"SKU": "A", "Amount": read}]


async def test_digits_that_a_format_hides_still_count_in_sums_and_changes(tmp_path):
    book = formatted((1.004, "0.00"), (2.004, "0.00"))
    assert await table(tmp_path, book, 'sql = "SELECT Amount, sum(Amount) s FROM sheet WHERE Amount > 2"')() == [
        {"Amount": 2, "s": 2.004}
    ]
    assert (await table(tmp_path, book, changing("add"))(value=1))["Amount"] == 2.004


@pytest.mark.parametrize(
    ("verb", "sku", "value", "stored"),
    [("add", "A", 1, 10.5), ("set", "A", "$7.25", 7.25), ("subtract", "A", 10, -0.5), ("set", "B", 7.25, 7.25)],
)
async def test_money_changes_as_in_a_csv(tmp_path, verb, sku, value, stored):
    write = table(tmp_path, formatted((9.5, "$0.00"), (None, None)), changing(verb, sku))
    assert await write(value=value) == await table(tmp_path, "SKU,Amount\nA,$9.50\nB,\n", changing(verb, sku))(
        value=value
    )
    cell = load_workbook(write.path).active.cell(ord(sku) - 63, 2)
    assert (cell.value, cell.number_format) == (stored, "$0.00")


async def test_where_units_are_mixed_each_cell_keeps_its_own_and_an_empty_one_gets_none(tmp_path):
    for content in (formatted((5, '0" kg"'), (3, '0" pcs"'), (None, None)), "SKU,Amount\nA,5 kg\nB,3 pcs\nC,\n"):
        assert (await table(tmp_path, content, changing("add"))(value=1))["Amount"] == "6 kg"
        assert as_text((await table(tmp_path, content, changing("set", "C"))(value=1))["Amount"]) == "1"


def column(name, cells):
    return f"Row;{name}\n" + "".join(f"{row};{cell}\n" for row, cell in enumerate(cells.split("|")))


@pytest.mark.parametrize(
    ("name", "cells", "small"),
    [
        ("Left", "5|07|20", [5, "07"]),
        ("Size", "5 kg|20 kg|3 pcs", ["3 pcs", "5 kg"]),
        ("Stock", "05|007|020", [5, 7]),
        ("Rate", "9|900|on request|on request|on request", [9]),
        ("Цена", "9 руб.|1 900 ₽|2 р.|звоните|под заказ|договорная|под заказ", [2, 9]),
    ],
)
async def test_odd_cells_do_not_make_numbers_compare_as_text(tmp_path, name, cells, small):
    found = await table(
        tmp_path, column(name, cells), f"sql = 'SELECT {name} FROM sheet WHERE {name} < 10 ORDER BY 1'"
    )()
    assert [row[name] for row in getattr(found, "value", found)] == small


@pytest.mark.parametrize(
    ("name", "cells"),
    [("PLZ", "01067|10115|80331"), ("Shelf", "01|02|10"), ("SKU", "07|5|20"), ("Stock number", "0012|0013|1014")],
)
async def test_codes_keep_their_zeros(tmp_path, name, cells):
    assert [row[name] for row in await table(tmp_path, column(name, cells))(query="")] == cells.split("|")


@pytest.mark.parametrize(
    ("sql", "prices"),
    [
        ("SELECT Price FROM sheet", ["ask", 900, 25, "ask", "ask"]),
        ("SELECT Price FROM sheet WHERE Price = 'ask' GROUP BY Price", ["ask"]),
        ("SELECT Price FROM sheet WHERE Price > 100", [900]),
        ("SELECT p Price FROM (SELECT Price p FROM sheet) WHERE p > 100", [900]),
        ("SELECT max(Price) Price FROM sheet", [900]),
        ("SELECT Price FROM sheet ORDER BY Price LIMIT 1", [25]),
        ("SELECT Price FROM sheet ORDER BY [price] ASC, Row LIMIT 1", [25]),
        ("SELECT Price FROM sheet ORDER BY Price DESC LIMIT 1", [900]),
    ],
)
async def test_words_among_prices_are_shown_and_matched_but_are_never_the_cheapest_or_dearest(tmp_path, sql, prices):
    found = await table(tmp_path, column("Price", "ask|900|25|ask|ask"), f'sql = "{sql}"')()
    assert [row["Price"] for row in getattr(found, "value", found)] == prices
