"""Reports and order exports are summed once, and no plain row is taken for a part of their layout."""

import pytest
from openpyxl import load_workbook

from tests.support.tables import table, workbook
from tools.errors import Refused

STOCK = 'sql = "SELECT count(*) n, sum(Stock) s FROM sheet"'
TAKE = 'parameters.name = {}\nwhere.Name = "{name}"\nsubtract.Stock = 1'
GROUPS = "Name,Code,Stock\nTea,,12\nGreen,A,5\nBlack,B,7\nCoffee,,3\nMocha,C,3\n"
ORDERS = """Name,Financial Status,Total,Lineitem quantity,Lineitem name,Lineitem sku,Billing Name,Vendor
#1001,paid,35.00,1,Tee,T,Ann,Acme
#1001,,,2,Cap,,,
#1002,,20.00,1,Tee,T,,Acme
"""


def outlined(*rows):
    """Each row starts with its level."""
    book = workbook(["Name", "Code", "Stock"], *(row[1:] for row in rows))
    for number, row in enumerate(rows, 2):
        book.active.row_dimensions[number].outlineLevel = row[0]
    return book


NESTED = [(0, "Drinks", None, 15), (1, "Tea", None, 12), (2, "Green", 1, 5), (2, "Black", 2, 7), (1, "Mocha", 3, 3)]


@pytest.mark.parametrize(
    "content",
    [
        GROUPS,
        outlined(*NESTED),
        outlined((0, "Tea", None, 12), (1, "Green", None, 5), (1, "Black", None, 7), (0, "Mocha", None, 3)),
        "Kind,Name,Stock\nTea,Green,5\nTea,Black,7\nTea Total,,12\nCoffee,Mocha,3\nCoffee Total,,3\nGrand Total,,15\n",
        "Name,Stock\nGreen,5\nBlack,7\nTotal,12\nMocha,3\n",
        "Name,Stock\nGreen,5\nBlack,7\nИтого по складу Москва,12\nMocha,3\n",
        "Name,Stock\nGreen,5\nColgate Total,5\nTotal Quartz,5\n",
        "Name,Stock\nShell,5\nTotal,5\nMobil,5\n",
        "Name,Stock\nИтого за май,5\nИтого за июнь,5\nSubtotal for free delivery,5\n",
        "Name,Code,Stock\nTea,,5\nGreen,A,5\nBlack,B,5\n",
        outlined((0, "Tea", None, 5), (1, "Green", None, 4), (1, "Black", None, 6)),
        "| Name | Stock |\n|------|-------|\n| A | 5 |\n| B | 5 |\n| C | 5 |\n",
    ],
)
async def test_each_item_is_counted_once_and_no_sum_of_them_is(tmp_path, content):
    assert await table(tmp_path, content, STOCK)() == [{"n": 3, "s": 15}]


async def test_an_item_is_found_by_its_groups_and_changed_in_its_own_row(tmp_path):
    found = await table(tmp_path, outlined(*NESTED), 'columns = ["Name", "Section"]')(query="drinks")
    assert [row["Section"] for row in found] == ["Drinks", "Drinks / Tea", "Drinks / Tea"]
    take = table(tmp_path, outlined(*NESTED), TAKE)
    assert await take(name="Black") == {"Name": "Black", "Stock": 6}
    assert [cell.value for cell in load_workbook(take.path).active["C"]] == ["Stock", 15, 12, 5, 6, 3]


async def test_a_change_never_turns_a_groups_sum_into_an_item(tmp_path):
    take = table(tmp_path, GROUPS, TAKE)
    with pytest.raises(Refused, match="total"):
        await take(name="Black")
    assert take.path.read_text() == GROUPS


async def test_an_orders_later_lines_have_its_status_and_customer_but_not_its_amounts(tmp_path):
    assert [[*row.values()][1:] for row in await table(tmp_path, ORDERS)(query="")][1:] == [
        ["paid", None, 2, "Cap", None, "Ann", None],
        [None, 20, 1, "Tee", "T", None, "Acme"],
    ]
    with pytest.raises(Refused, match="whole order, and can be changed in row 2"):
        await table(tmp_path, ORDERS, 'where."Lineitem name" = "Cap"\nset."Financial Status" = "refunded"')()


@pytest.mark.parametrize("first", ["on request,none left,varies", "low,some,heavy", "по запросу,нет,разный"])
async def test_a_first_product_with_words_for_its_numbers_is_no_header(tmp_path, first):
    assert len(await table(tmp_path, f"Name,Price,Stock,Weight\nPump,{first}\nA,1,2,3\nB,4,5,6\n")(query="")) == 3


async def test_years_can_name_the_columns_of_a_group(tmp_path):
    rows = await table(tmp_path, "Name,Sales,\n,2025,2026\nTea,10,9\n")(query="")
    assert rows == [{"Name": "Tea", "Sales 2025": 10, "Sales 2026": 9}]


@pytest.mark.parametrize("settings", ["header_row = 2", 'select = "[].Trade"'])
async def test_a_column_keeps_the_name_that_its_settings_use(tmp_path, settings):
    text = ",Price,,Stock,\nSKU,Retail,Trade,Here,There\nA,10,7,1,2\n"
    assert (await table(tmp_path, text, settings)(query=""))[0]["Trade"] == 7


@pytest.mark.parametrize(("order", "rates"), [("", [25, 900]), ("DESC", [900, 25])])
async def test_remarks_among_numbers_are_sorted_last_and_still_shown(tmp_path, order, rates):
    text = "Name,Rate\nA,on request\nB,25\nC,call us\nD,900\nE,POA\n"
    rows = await table(tmp_path, text, f'sql = "SELECT Rate FROM sheet ORDER BY Rate {order}"')()
    assert [row["Rate"] for row in rows[:2]] == rates
    assert {row["Rate"] for row in rows[2:]} == {"on request", "call us", "POA"}


@pytest.mark.parametrize("where", ['Price = "12.50"', 'SKU = "AB-1"'])
async def test_a_row_is_found_by_what_its_cell_shows(tmp_path, where):
    assert len(await table(tmp_path, "SKU,Price\n'AB-1,$12.50\nB,$125\n", f"where.{where}")(query="")) == 1


@pytest.mark.parametrize("settings", ["", 'sql = "SELECT * FROM sheet"'])
async def test_a_watch_has_its_field_while_the_cell_is_empty(tmp_path, settings):
    rows = await table(tmp_path, "Order,Tracking\nA,\n", f"watchable = true\n{settings}")(query="")
    assert rows == [{"Order": "A", "Tracking": None}]
