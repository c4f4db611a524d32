"""Files as people save them give the same rows."""

from datetime import date

import pytest

from tests.support.tables import table, workbook
from tools.errors import Refused

CLEAN = "SKU,Name,Price,Due\n007,Café,1234.5,2027-01-31\nA-1,Tea,-2,2027-02-01\n"
ROWS = [
    {"SKU": "007", "Name": "Café", "Price": 1234.5, "Due": "2027-01-31"},
    {"SKU": "A-1", "Name": "Tea", "Price": -2, "Due": "2027-02-01"},
]
SEMICOLONS = CLEAN.replace(",", ";")


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r").rstrip(),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", ").replace("é", "e\u0301"),
        CLEAN.replace("\n", ",\n\n,,,\n"),
        "Stock list\n\n" + CLEAN,
        "Stock list,,,\nExported:,2027-01-01,,\n" + CLEAN,
        "Product,,Terms,\n" + CLEAN,
        CLEAN.replace("Due\n", "Due\n,-,EUR,\n"),
        CLEAN + "Total,,1232.5,\n",
        "sep=;\n" + SEMICOLONS,
        SEMICOLONS.replace("1234.5", "1.234,50"),
        SEMICOLONS.replace("1234.5", "1\u202f234,5").replace("-2", "−2"),
        CLEAN.replace("1234.5", '"1,234.50"').replace("-2", "(2)"),
        CLEAN.replace("2027-01-31", "31/01/2027").replace("2027-02-01", "01/02/2027"),
        CLEAN.replace("2027-01-31", "1/31/2027").replace("2027-02-01", "2/1/2027"),
        CLEAN.replace("2027-01-31", "31 Jan 2027").replace("2027-02-01", "01.02.2027"),
    ],
)
async def test_a_csv_gives_the_same_rows_however_it_was_saved(tmp_path, text):
    assert await table(tmp_path, text)(query="") == ROWS


async def test_a_workbook_gives_what_excel_shows(tmp_path):
    book = workbook(
        ["Stock list"],
        [],
        [None, "SKU", "Name", "Price", "Due"],
        [None, 7, "Café", 1234.4 + 0.1, date(2027, 1, 31)],
        [None, "A-1", "Tea", "-2", "2027-02-01"],
    )
    book.active["B4"].number_format = "000"
    book.create_sheet("Notes", 0)["A1"] = "Counted on Mondays"
    assert await table(tmp_path, book)(query="") == ROWS


async def test_the_operator_chooses_the_sheet_and_a_merged_cell_holds_for_its_rows(tmp_path):
    book = workbook(["a", "b"], [1, 2])
    sheet = book.create_sheet("Tea & more")
    for row in (["Group", "Name"], ["Green", "Sencha"], [None, "Matcha"]):
        sheet.append(row)
    sheet.merge_cells("A2:A3")
    found = await table(tmp_path, book, 'sheet = "tea & more"')(query="matcha")
    assert found == [{"Group": "Green", "Name": "Matcha"}]


async def test_codes_keep_their_spelling(tmp_path):
    text = "SKU,Card,Contact,Name,Name\n1.10,4111111111111111,+4930123456,a,b\n1.1,12,+4930123457,c,d\n"
    assert await table(tmp_path, text)(query="1.10") == [
        {"SKU": "1.10", "Card": "4111111111111111", "Contact": "+4930123456", "Name": "a", "Name (5)": "b"}
    ]


@pytest.mark.parametrize(
    ("cell", "setting", "meaning"),
    [
        ("1.234", 'decimal_mark = "."', 1.234),
        ("1.234", 'decimal_mark = ","', 1234),
        ("01/02/2027", 'date_order = "dmy"', "2027-02-01"),
    ],
)
async def test_an_ambiguous_cell_is_never_guessed(tmp_path, cell, setting, meaning):
    text, sql = f"Name;Value\nTea;{cell}\n", 'sql = "SELECT Value FROM sheet"\n'
    assert await table(tmp_path, text)(query="tea") == [{"Name": "Tea", "Value": cell}]
    with pytest.raises(Refused, match=setting.split()[0]) as refusal:
        await table(tmp_path, text, sql)()
    assert f'Row 2 has "{cell}"' in refusal.value.detail and cell not in refusal.value.message
    assert await table(tmp_path, text, sql + setting)() == [{"Value": meaning}]


async def test_dates_that_lost_their_format_are_not_compared_as_numbers(tmp_path):
    with pytest.raises(Refused, match="Format it as dates"):
        await table(tmp_path, "Name,Ship date\nTea,46329\n", 'sql = "SELECT * FROM sheet"')()


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("Café", "cp1252"),
        ("£ or €", "cp1252"),
        ("Чай зелёный", "cp1251"),
        ("西湖龙井茶 一级 绿茶", "gb18030"),
        ("Café", "utf-16"),
        ("Café", "utf-16-be"),
    ],
)
async def test_an_encoding_that_is_clear_needs_no_setting_and_a_write_keeps_it(tmp_path, name, encoding):
    text = f"Name;Stock\n{name};4\n"
    write = table(tmp_path, text.encode(encoding), "where.Stock = 4\nset.Stock = 5\ncolumns = ['Name']")
    assert await write() == {"Name": name}
    assert write.path.read_bytes() == text.replace("4", "5").encode(encoding)


async def test_an_encoding_in_doubt_is_a_setting_that_the_error_names(tmp_path):
    with pytest.raises(Refused, match=r'encoding = .*"cp1254"') as refusal:
        await table(tmp_path, "Ürün;Fiyat\nÇay bardağı;12\nŞeker;3\n".encode("cp1254"))(query="")
    assert "Ürün" not in refusal.value.message
    with pytest.raises(Refused, match="encoding = "):
        await table(tmp_path, CLEAN.encode("gb18030"))(query="")
    assert await table(tmp_path, CLEAN.encode("gb18030"), 'encoding = "gb18030"')(query="") == ROWS


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        (CLEAN + "B-2,Mug, large,3,2027-01-01\n", "row 4 has more cells"),
        ("Name,Price\nMug, large,3\n", "row 2 has more cells"),
        (CLEAN + 'B-2,"Mug,3,\nC-3,Pot,4,\n', "line 4 is not closed"),
        (b"PK\x03\x04 cut short", "not a whole xlsx"),
        (b"\xd0\xcf\x11\xe0", "old .xls"),
        ("<!DOCTYPE html><title>Sign in</title>", "web page"),
    ],
)
async def test_a_broken_file_is_refused_with_its_cause(tmp_path, content, cause):
    with pytest.raises(Refused, match=cause):
        await table(tmp_path, content)(query="")
