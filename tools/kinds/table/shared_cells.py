"""Values that a file states once for several cells: merged cells, headings, and what variants or order lines share."""

import re
from collections.abc import Mapping, Sequence

from tools.kinds.table.columns import Column
from tools.kinds.table.grid import Cell, Merge, Row
from tools.kinds.table.spellings import is_number

_TITLE = re.compile(
    r"((product|item) ?)?(title|name)|product|item|наименование|название( товара)?|товар|(商品|宝贝|产品)(名称|标题)"
)
_PRODUCT_KEY = re.compile(
    r"(url )?(handle|slug)( ?id)?|(product|item|parent|listing) ?(id|code)\b.*|(商品|宝贝)(id|编号)"
)
_OPTION = re.compile(r"(option|variation) ?(\d ?)?value.*|varia(nt|tion)( name)?|option|规格")
_SIZE_OR_COLOUR = re.compile("size|colou?r|размер|цвет")
_LONGEST_COPY = 300  # characters; a long description in each variant would crowd the others out of a result
_IMAGE = re.compile(r"image|photo")
# Only what describes the whole product. A price, a stock or a code that a variant lacks is really missing.
_DESCRIBES_PRODUCT = re.compile(
    r"(product |custom product |standardized product )?(type|category|categories|description|vendor|brand|tags)"
    r"|body \(html\)|collection|published( on online store)?|status|gift card|option ?\d name"
    r"|option name \d|option ?groups|facets"
    r"|описание|категория|бренд|производитель"
)
# Never an amount, which a sum would count once for each line.
_DESCRIBES_ORDER = re.compile(
    r"id|email|phone|currency|(financial|fulfillment) status|(paid|fulfilled|created|cancelled) at|source|tags|location"
    r"|(payment|shipping) method|discount code"
    r"|(billing|shipping) (name|street|address\d|company|city|zip|province( name)?|country|phone)"
)


def without_headings(body: list[Row], merges: Mapping[int, list[Merge]], width: int) -> tuple[list[Row], list[Cell]]:
    """The rows of a list in sections, and the heading that each stands under. Other tables have no headings."""
    if not (body and _is_banner(body[0], merges, width)):
        return body, []
    rows: list[Row] = []
    headings: list[Cell] = []
    heading: Cell = ""
    for row, below in zip(body, [*body[1:], None], strict=True):
        if _is_banner(row, merges, width):
            heading = ""
            if below and not _is_banner(below, merges, width):
                heading = row.filled[0]
                continue
        rows.append(row)
        headings.append(heading)
    return rows, headings if any(headings) else []


def _is_banner(row: Row, merges: Mapping[int, list[Merge]], width: int) -> bool:
    """Whether the row is one text, merged across much of the table."""
    if row.number not in merges or len(row.filled) > 1 or is_number(row.filled[0]):
        return False
    spans = (len(merge.columns) for merge in merges[row.number] if row.cell(merge.columns[0]) != "")
    return any(span > 1 and span * 2 >= width for span in spans)


def spread_merged(columns: list[Column], body: list[Row], merges: Mapping[int, list[Merge]]) -> None:
    """A merged cell holds for each row and column that it covers."""
    if not merges:
        return
    index_of = {row.number: index for index, row in enumerate(body)}
    at = {column.position: column for column in columns}
    cells = {column: list(column.cells) for column in columns}
    for top in merges.keys() & index_of.keys():
        first = index_of[top]
        for merge in merges[top]:
            covered = [at[position] for position in merge.columns if position in at]
            last = first
            while last + 1 < len(body) and body[last + 1].number <= merge.bottom:
                last += 1
            if last == first and len(covered) < 2:
                continue
            value = body[first].cell(merge.columns[0])
            # A note across a row of its own is no price and no stock.
            is_note = len(body[first].filled) == 1 and not is_number(value)
            for column in covered:
                column.is_merged_down |= last > first
                for index in range(first, last + 1):
                    column.fixed[index] = "is merged with others. Unmerge it to let it be changed"
                    if column is covered[0] or not is_note:
                        cells[column][index] = value
    for column in columns:
        column.cells = tuple(cells[column])


def describe_variants(columns: list[Column], row_numbers: Sequence[int]) -> None:
    """Shops' exports name a product in its first row only. Its other variants get that row's description."""
    title, key = _first(columns, _TITLE), _first(columns, _PRODUCT_KEY)
    if not title or "" not in title.cells:
        return
    products = _products(columns, title, key)
    for column in [title, *_named(columns, _DESCRIBES_PRODUCT)]:
        # Where one variant has a value of its own, the others' empty cells mean nothing more.
        if not products or any(column.cells[index] != "" for index in products):
            continue
        cells = list(column.cells)
        for index, product in products.items():
            cells[index] = cells[product] if len(str(cells[product])) <= _LONGEST_COPY else ""
            column.fixed[index] = f"belongs to the whole product, and can be changed in row {row_numbers[product]}"
        column.cells = tuple(cells)


def describe_orders(columns: list[Column], row_numbers: Sequence[int]) -> None:
    """Shopify describes an order in its first line only. Its other lines repeat just its name."""
    by_name = {column.name.lower(): column for column in columns}
    if not {"name", "lineitem name"} <= by_name.keys():
        return
    firsts: dict[Cell, int] = {}
    orders = [firsts.setdefault(name, at) if name != "" else at for at, name in enumerate(by_name["name"].cells)]
    for column in _named(columns, _DESCRIBES_ORDER):
        cells = list(column.cells)
        for index, first in enumerate(orders):
            if index != first and cells[index] == "":
                cells[index] = cells[first]
                column.fixed[index] = f"belongs to the whole order, and can be changed in row {row_numbers[first]}"
        column.cells = tuple(cells)


def _products(columns: list[Column], title: Column, key: Column | None) -> dict[int, int]:
    """For each row of a further variant, the row that names its product."""
    options = _named(columns, _OPTION) if key or title is columns[0] else []
    if title is columns[0] and title.name.lower() != "name":  # which may be a person's
        options += _named(columns, _SIZE_OR_COLOUR)
    details = [column for column in columns if column is not key and not _IMAGE.search(column.name.lower())]
    named: dict[Cell, int] = {}
    products: dict[int, int] = {}
    for index, name in enumerate(title.cells):
        own_key = key.cells[index] if key else ""
        if name != "":
            named[own_key] = index
        elif own_key != "":
            if own_key in named and any(column.cells[index] != "" for column in details):  # not just one more picture
                products[index] = named[own_key]
        elif index and any(column.cells[index] != "" != column.cells[index - 1] for column in options):
            above = products.get(index - 1, index - 1)
            if title.cells[above] != "":
                products[index] = above
    return products


def _named(columns: list[Column], names: re.Pattern[str]) -> list[Column]:
    return [column for column in columns if names.fullmatch(column.name.replace("_", " ").lower())]


def _first(columns: list[Column], names: re.Pattern[str]) -> Column | None:
    return next(iter(_named(columns, names)), None)
