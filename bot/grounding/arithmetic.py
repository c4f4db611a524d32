"""Whether a number follows from the numbers in play by the arithmetic of a shop counter.

Enough operations on enough numbers give any number. So operands must belong together: they stand in one row or one
column, or somebody has said them.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from itertools import combinations, islice, pairwise, product

from bot.grounding.ledger import Origin, Passage
from bot.grounding.mentions import Kind, Mention
from bot.grounding.sources import Sources

IDENTIFIES = re.compile(r"(?:^|[_ .-])(?:ids?|no|nr|number|code|sku|ref|reference|key|zip|phone|year)$|[a-z]{4}ids?$")
ABOUT_TIME = re.compile(r"days|hours|mins|minutes|weeks|months|years|duration|lead_?time|^eta")
_AMOUNTS = (Kind.NUMBER, Kind.MONEY, Kind.DURATION)
_MOST_SAID, _MOST_IN_A_ROW, _MOST_IN_A_SUBSET, _MOST_OPERANDS, _MOST_FIELDS = 12, 8, 10, 80, 1000
_ONE = Decimal(1)


@dataclass
class Arithmetic:
    sources: Sources
    shown: Sequence[Mention] = ()  # the figures of the same answer that have a source
    is_money: bool = False

    def explains(self, number: Decimal, *, is_small: bool) -> bool:
        """A small whole number is too easy to hit, so it gets only the simplest steps."""
        slack = rounding(number, whole=False)
        results = self._simple() if is_small else self._all()
        return any(abs(abs(result) - number) <= slack for result in results)

    @cached_property
    def _fields(self) -> list[tuple[int, Passage, Decimal]]:
        """The numbers of the latest results, each with the place of its result."""
        fields = (
            (place, passage, number)
            for place, entry in enumerate(self.sources.results)
            for passage in entry.passages
            if not IDENTIFIES.search(passage.key)
            for mention in passage.mentions
            if mention.kind in _AMOUNTS
            for number in mention.numbers[:1]
        )
        return list(islice(fields, _MOST_FIELDS))

    @cached_property
    def _columns(self) -> list[list[Decimal]]:
        """Each of one result, and of all the results together."""
        columns = defaultdict[tuple[int, str], list[Decimal]](list)
        for place, passage, number in self._fields:
            if not (self.is_money and ABOUT_TIME.search(passage.key)):
                columns[place, passage.key].append(number)
                columns[-1, passage.key].append(number)
        return [column for column in columns.values() if len(column) > 1]

    @cached_property
    def _rows(self) -> list[dict[str, Decimal]]:
        rows = defaultdict[tuple[int, int], dict[str, Decimal]](dict)
        for place, passage, number in self._fields:
            if len(row := rows[place, passage.row]) < _MOST_IN_A_ROW:
                row[passage.key if passage.key not in row else f"{passage.key}{len(row)}"] = number
        return list(rows.values())

    @cached_property
    def _texts(self) -> list[list[Decimal]]:
        """The numbers of this answer, of the person's messages and of the answer before, each in their order."""
        earlier = [one for entry in self.sources.recent for one in entry.passages if one.origin is Origin.MODEL][:1]
        texts = [self.shown, *(passage.mentions for passage in (*self.sources.persons_words, *earlier))]
        return [[n for one in text if one.kind in _AMOUNTS for n in one.numbers[:1]][-_MOST_SAID:] for text in texts]

    @cached_property
    def _said(self) -> list[Decimal]:
        spelled = (Decimal(n) for n in (*range(2, 13), *range(15, 101, 5)))
        in_words = [n for n in spelled if self.sources.is_spelled(n, self.sources.said)]
        return list(dict.fromkeys([*(n for text in self._texts for n in text if n not in (0, 1)), *in_words]))[
            : 2 * _MOST_SAID
        ]

    @cached_property
    def _percents(self) -> set[Decimal]:
        passages = [one for entry in (*self.sources.recent, self.sources.operators[0]) for one in entry.passages]
        marked = (one for passage in passages for one in passage.mentions if one.kind is Kind.PERCENT)
        named = (n for _, passage, n in self._fields if re.search("percent|pct|discount|tax|vat|rate", passage.key))
        found = [*(n for one in marked for n in one.numbers[:1]), *(n * 100 if n < 1 else n for n in named)]
        return set(found[:_MOST_IN_A_ROW])

    @cached_property
    def _fees(self) -> list[Decimal]:
        """Sums of money in the instructions, or in a page that was read: postage, a deposit."""
        entries = (*self.sources.results, self.sources.operators[0])
        texts = [one for entry in entries for one in entry.passages if one.origin is not Origin.RECORD]
        fees = (n for text in texts for one in text.mentions if one.kind is Kind.MONEY for n in one.numbers[:1])
        return list(islice(fees, _MOST_IN_A_ROW))

    def _line_totals(self) -> Iterator[Decimal]:
        totals = defaultdict[tuple[str, str], Decimal](Decimal)
        for row in self._rows:
            for (a, x), (b, y) in combinations(row.items(), 2):
                totals[a, b] += x * y
                yield x * y
        yield from totals.values()

    def _simple(self) -> Iterator[Decimal]:
        yield from map(_total, self._columns)
        for x, y in (
            pair for row in (*(row.values() for row in self._rows), self._said) for pair in combinations(row, 2)
        ):
            yield from (x + y, x - y)
        asked = [n for text in self._texts[1:] for n in text]
        for x, (_, _, y) in product(asked, self._fields[:_MOST_SAID]):
            yield from (x + y, x - y)

    def _all(self) -> Iterator[Decimal]:
        yield from self._simple()
        numbers = list(dict.fromkeys([*self._said, *self._fees, *(n for _, _, n in self._fields)]))[:_MOST_OPERANDS]
        totals = [*map(_total, self._columns), *self._line_totals()]
        yield from totals
        yield from (_total(column) / len(column) for column in self._columns)
        products = [x * y for x, y in product(self._said, numbers)]
        yield from products
        yield from (x / y for x, y in product(numbers, (*self._said, Decimal(2))) if y)
        yield from (
            x / y * scale for row in self._rows for x, y in product(row.values(), repeat=2) if y for scale in (1, 100)
        )
        yield from (x / y * 100 for x, y in product(self._said, repeat=2) if y)
        for amount, percent in product((*numbers, *totals, *products), self._percents):
            yield from (amount * (base + sign * percent / 100) for base, sign in ((0, 1), (1, 1), (1, -1)))
        for amount, fee in (
            *product((*numbers, *totals), self._said),
            *product((*numbers, *totals, *products), self._fees),
        ):
            yield from (amount + fee, amount - fee)
        for column in self._columns:
            yield from (x - y for x, y in combinations(column[: _MOST_IN_A_SUBSET * 2], 2))
            yield from _subset_sums([n] for n in column[:_MOST_IN_A_SUBSET])
        yield from self._bills()

    def _bills(self) -> Iterator[Decimal]:
        """Several lines added up, where a line may be a count times its price."""
        for text in self._texts:
            lines = [x * y for x, y in pairwise(text)]
            yield from lines
            yield from _subset_sums([n] for n in text[-_MOST_IN_A_SUBSET:])
            yield from _subset_sums([n] for n in lines[-_MOST_IN_A_SUBSET:])
        counts = [_ONE, *(n for n in self._said if not n % 1 and 1 < n < 1000)][:5]
        for column in (one for one in self._columns if len(one) < 5):
            yield from _subset_sums([count * price for count in counts] for price in column)


def rounding(number: Decimal, *, whole: bool) -> Decimal:
    """How far a figure may be from what it was rounded from. `whole` allows that for a whole number too."""
    exponent = min(int(number.as_tuple().exponent), 0)
    return Decimal(5).scaleb(exponent - 1) if exponent or whole else Decimal()


def _total(numbers: Iterable[Decimal]) -> Decimal:
    return sum(numbers, Decimal())


def _subset_sums(choices: Iterable[list[Decimal]]) -> set[Decimal]:
    """Every sum of numbers from two or more of the lists, with at most one from each."""
    single: set[Decimal] = set()
    sums: set[Decimal] = set()
    for numbers in choices:
        sums |= {total + number for total in sums | single for number in numbers}
        single.update(numbers)
    return sums
