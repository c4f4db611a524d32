"""Price lists and shops' exports give the rows that a person sees in them."""

import pytest
from openpyxl import load_workbook

from tests.support.tables import table, workbook
from tools.errors import Refused

SET_PRICE = 'parameters.value = {}\nparameters.key = {}\nset.Price = "{value}"\n'
GROUPED = [{"SKU": "A", "Name": "Tea", "Price Retail": 10, "Price Trade": 7}]
SHOPIFY = """Handle,Title,Vendor,Option1 Name,Option1 Value,Barcode,Stock,Price,Image Src
bottle,Steel Bottle,Acme,Colour,black,'0400000000017,5,20,a.jpg
bottle,,,,silver,'4000000000024,,22,
bottle,,,,gold,,0,,
bottle,,,,,,,,b.jpg
mug,Mug,,Size,S,,1,4,
mug,,,,L,,2,5,
"""


def merged(areas, *rows):
    book = workbook(*rows)
    for area in areas.split():
        book.active.merge_cells(area)
    return book


@pytest.mark.parametrize(
    "content",
    [
        "SKU,Name,Price,\n,,Retail,Trade\nA,Tea,10,7\n",
        "SKU,Name,Price\n,,Retail,Trade\nA,Tea,10,7\n",
        "SKU,Name,Price,Price\n,,Retail,Trade\nA,Tea,10,7\n",
        "Price list,,,\nDate:,2027-01-01,Currency:,EUR\n\nSKU,Name,Price,\n,,Retail,Trade\nA,Tea,10,7\n",
        "SKU,Name,Price,\n,,Retail,Trade\n1,2,3,4\nA,Tea,10,7\n",
        merged("A1:A2 B1:B2 C1:D1", ["SKU", "Name", "Price"], [None, None, "Retail", "Trade"], ["A", "Tea", 10, 7]),
        merged(
            "B1:D1 C2:D2",
            ["Shop", "Acme"],
            ["SKU", "Name", "Price"],
            [None, None, "Retail", "Trade"],
            ["A", "Tea", 10, 7],
        ),
        "Shop,Acme\n,SKU,Name,Price,\n,,,Retail,Trade\n,A,Tea,10,7\n",
        merged("C1:D1", [None, None, "Price"], ["SKU", "Name", "Retail", "Trade"], ["A", "Tea", 10, 7]),
        merged(
            "A1:D1 A2:A3 B2:B3 C2:D2",
            ["Prices"],
            ["SKU", "Name", "Price"],
            [None, None, "Retail", "Trade"],
            ["A", "Tea", 10, 7],
        ),
    ],
)
async def test_a_column_in_a_group_has_both_names(tmp_path, content):
    assert await table(tmp_path, content)(query="") == GROUPED
    assert await table(tmp_path, content, 'columns = ["Trade"]')(query="") == [{"Trade": 7}]
    assert await table(tmp_path, content, "sql = 'SELECT Trade, \"Price Retail\" r FROM sheet'")() == [
        {"Trade": 7, "r": 10}
    ]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (",Berlin,,Paris,\nSKU,Price,Stock,Price,Stock", "SKU,Berlin Price,Berlin Stock,Paris Price,Paris Stock"),
        ("SKU,Berlin,,Paris,\n,Price,Stock,Price,Stock", "SKU,Berlin Price,Berlin Stock,Paris Price,Paris Stock"),
        ("SKU,Size,,,\n,38,40,42,44", "SKU,Size 38,Size 40,Size 42,Size 44"),
        ("SKU,a,b,c,d\n,,,net,on hand", "SKU,a,b,c net,d on hand"),
        ("Shop,Acme,Page,1\nSKU,a,b,c,d", "SKU,a,b,c,d"),
        ("Shop,Acme\nSKU,a,b,c,d", "SKU,a,b,c,d"),
        ("SKU,x,,y,\n,RUB,,RUB,\n,a,b,a,b", "SKU,x RUB a,x RUB b,y RUB a,y RUB b"),
        (",,,Valid from May,\nSKU,a,b,c,d", "SKU,a,b,c,d"),
        ("version 1.00\ntitle,cid,price,num,fee\n宝贝名称,宝贝类目,宝贝价格,宝贝数量,快递", "title,cid,price,num,fee"),
    ],
)
async def test_the_whole_header_is_found_and_none_of_it_is_a_row(tmp_path, text, names):
    assert await table(tmp_path, f"{text}\nA,5,6,7,8\n")(query="") == [
        dict(zip(names.split(","), ["A", 5, 6, 7, 8], strict=True))
    ]


@pytest.mark.parametrize(
    "text",
    [
        "Name,Note,\nTea,green,loose\nCup,,\n",
        "Name,Price,\n,5,6\nCup,7,\n",
        "Name,Price,Stock\nTea,on request,none left\nCup,5,6\n",
        "Name,Price,Stock\nTea,,\nTotal,,\nCup,5,6\n",
        "Name:,Note,City\nTea,a,b\nCup,c,d\n",
        "SKU,Name,,\nA,Tea,,\nB,Cup,x,y\nC,Pot,,\n",
        "a,b,c,d\n1,2,3,4\n5,6,7,8\n",
    ],
)
async def test_a_plain_file_loses_no_row_to_its_header(tmp_path, text):
    assert len(await table(tmp_path, text)(query="")) == text.count("\n") - 1


async def test_repeated_headers_totals_and_the_notes_below_them_are_no_rows(tmp_path):
    text = "Name,Price\nTea,4\nName,Price\nCup,5\nSubtotal,9\nTotal:,9\nSigned,\n"
    assert await table(tmp_path, text, 'sql = "SELECT count(*) n, sum(Price) s FROM sheet"')() == [{"n": 2, "s": 9}]


async def test_a_cell_merged_sideways_holds_for_each_column_and_is_never_changed(tmp_path):
    book = merged("B2:C2 A3:D3", ["Name", "Price", "M", "L"], ["Shirt", 20, None, 25], ["Ask for others"])
    assert await table(tmp_path, book)(query="") == [
        {"Name": "Shirt", "Price": 20, "M": 20, "L": 25},
        {"Name": "Ask for others", "Price": None, "M": None, "L": None},
    ]
    with pytest.raises(Refused, match="merged"):
        await table(tmp_path, book, SET_PRICE + 'where.Name = "{key}"')(key="Shirt", value=1)


async def test_a_sum_tells_of_a_number_that_is_merged_down(tmp_path):
    book = merged("B2:B3", ["Name", "Price"], ["Tea", 4], ["Cup"])
    assert "once for each row" in (await table(tmp_path, book, 'sql = "SELECT sum(Price) FROM sheet"')()).note


async def test_a_printed_price_list_has_sections_and_its_wide_cells_can_be_changed(tmp_path):
    rows = [["Name", None, "Price"], ["Tea"], ["Sencha", None, 4], ["Coffee"], ["Mocha", None, 6]]
    book = merged("A1:B1 C1:D1 A2:D2 A3:B3 C3:D3 A4:D4 A5:B5 C5:D5", *rows)
    assert await table(tmp_path, book)(query="coffee") == [{"Name": "Mocha", "Price": 6, "Section": "Coffee"}]
    write = table(tmp_path, book, SET_PRICE + 'where.Name = "{key}"')
    await write(key="Mocha", value=7)
    assert [cell.value for cell in load_workbook(write.path).active["C"]] == ["Price", None, 4, None, 7]


async def test_a_variant_has_its_products_description_but_never_its_price_stock_or_code(tmp_path):
    rows = await table(tmp_path, SHOPIFY)(query="")
    assert [[*row.values()][1:8] for row in rows[1:]] == [
        ["Steel Bottle", "Acme", "Colour", "silver", "4000000000024", None, 22],
        ["Steel Bottle", "Acme", "Colour", "gold", None, 0, None],
        [None] * 7,
        ["Mug", None, "Size", "S", None, 1, 4],
        ["Mug", None, "Size", "L", None, 2, 5],
    ]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Name,Variant\nTee,S\n,M\n", "Tee"),
        ("Name,Size\nAnn,S\n,M\n", None),
        ("Product ID,Name,Option Value 1\n1,Tee,S\n,,M\n", "Tee"),
        ("Handle,Name,Price\na,Tee,1\nb,Cap,2\na,,3\n", "Tee"),
        ("Handle,Name,Price\na,Tee,1\nb,,2\n", None),
        ("SKU,Name,Size\nA,Tee,S\nB,,M\n", None),
        ("Name,Price\nTee,1\n,2\n", None),
    ],
)
async def test_only_a_variant_takes_a_name_from_another_row(tmp_path, text, name):
    assert (await table(tmp_path, text)(query=""))[-1]["Name"] == name


async def test_a_long_description_is_not_repeated_for_each_variant(tmp_path):
    rows = await table(tmp_path, f"Product,Description,Size\nTee,{'soft ' * 99},S\n,,M\n")(query="tee")
    assert [bool(row["Description"]) for row in rows] == [True, False]


async def test_a_write_to_a_variant_changes_its_own_cell_alone(tmp_path):
    key = 'where.Barcode = "{key}"\n'
    write = table(tmp_path, SHOPIFY, SET_PRICE + key + 'set.Barcode = "0123"')
    await write(key="4000000000024", value=23)
    assert write.path.read_text() == SHOPIFY.replace("'4000000000024,,22", "'0123,,23")
    with pytest.raises(Refused, match="whole product, and can be changed in row 2"):
        await table(tmp_path, SHOPIFY, SET_PRICE.replace("Price", "Vendor") + key)(key="4000000000024", value="x")


async def test_the_marks_that_keep_digits_as_text_are_no_part_of_a_cell(tmp_path):
    assert await table(tmp_path, "Zip,Phone,Name\n=\"01234\",'030 1234,'90s tee\n")(query="") == [
        {"Zip": "01234", "Phone": "030 1234", "Name": "'90s tee"}
    ]


async def test_a_padded_csv_is_read_and_stays_lined_up(tmp_path):
    text = (
        'Name ,Note           ,Price\nTea  ,"green, loose" ,    4\nPot  ,\t"a ""b"" ,c"\t,    9\nCup  ,"Gold" rim,5\n'
    )
    assert [row["Note"] for row in await table(tmp_path, text)(query="")] == ["green, loose", 'a "b" ,c', '"Gold" rim']
    write = table(tmp_path, text, SET_PRICE + 'where.Name = "{key}"\nset.Note = "black"')
    await write(key="Tea", value=12)
    assert write.path.read_text() == text.replace('"green, loose" ,    4', '"black"        ,   12')


async def test_empty_columns_cost_nothing_unless_the_operator_names_them(tmp_path):
    text = "Name,Note,Price\nTea,,\nCup,,5\n"
    assert await table(tmp_path, text)(query="tea") == [{"Name": "Tea", "Price": None}]
    assert await table(tmp_path, text, 'columns = ["Name", "Note"]')(query="tea") == [{"Name": "Tea", "Note": None}]
    assert await table(tmp_path, text, 'sql = "SELECT * FROM sheet LIMIT 1"')() == [{"Name": "Tea"}]
    wide = ",".join("abcdefghijkl") + "\nTea\n" + ",".join("x" * 12)
    assert await table(tmp_path, wide)(query="tea") == [{"a": "Tea"}]
