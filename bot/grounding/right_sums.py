"""The sums that an answer may have got wrong, worked out for the model."""

from collections import defaultdict
from decimal import Decimal
from itertools import islice

from bot.grounding.mentions import Kind
from bot.grounding.patterns import lazily
from bot.grounding.sources import Sources
from tools.values import as_number

_ADDS_UP = lazily("total|amount|price|cost|qty|quantity")
_IS_A_PRICE = lazily("price|cost")
_MOST_PRODUCTS = 4


def right_sums(sources: Sources) -> dict[str, Decimal]:
    """From this turn's results: each column added up, and each price times a count that the person named."""
    columns = defaultdict[str, list[Decimal]](list)
    for passage in (one for entry in reversed(sources.this_turn) for one in entry.passages):
        if _ADDS_UP.search(passage.key) and (number := as_number(passage.text)) is not None:
            columns[passage.key].append(number)
    sums = {f"{key} of all {len(column)} rows": sum(column, Decimal()) for key, column in columns.items() if column[1:]}
    prices = [price for key, column in columns.items() if _IS_A_PRICE.search(key) for price in column]
    products = ((f"{count} × {price}", count * price) for count in _counts(sources) for price in prices)
    return dict(islice(products, _MOST_PRODUCTS)) | sums


def _counts(sources: Sources) -> list[Decimal]:
    said = sources.persons_words[:1]
    written = [n for passage in said for one in passage.mentions if one.kind is Kind.NUMBER for n in one.numbers[:1]]
    spelled = [n for n in map(Decimal, range(2, 21)) if any(sources.is_spelled(n, one.folded) for one in said)]
    return [count for count in (*written, *spelled) if count > 1]
