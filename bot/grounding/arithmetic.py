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
from itertools import chain, combinations, islice, pairwise, permutations, product

from bot.grounding.ledger import Origin, Passage
from bot.grounding.mentions import Kind, Mention
from bot.grounding.patterns import lazily
from bot.grounding.sources import Sources

IDENTIFIES = lazily(r"(?:^|[_ .-])(?:ids?|no|nr|number|code|sku|ref|reference|key|zip|phone|year)$|[a-z]{4}ids?$")
ABOUT_TIME = lazily(
    r"days|hours|mins|minutes|weeks|months|years|duration|lead_?time|^eta"
    r"|^(?:min|分钟?|분|минуты?|dauer|durée|durata|duraci[oó]n|duração)$"
)
_AMOUNTS = (Kind.NUMBER, Kind.MONEY, Kind.DURATION)
MOST_SAID, _MOST_IN_A_ROW, _MOST_IN_A_SUBSET, _MOST_OPERANDS, _MOST_FIELDS = 12, 8, 10, 80, 1000
_MOST_COLUMNS = 24
_ONE = Decimal(1)
_FINE = 2000  # a figure is rough if it is exact to less than one part in so many


@dataclass
class Arithmetic:
    sources: Sources
    shown: Sequence[Mention] = ()  # the figures of the same answer that have a source
    is_money: bool = False

    def beside(self, shown: Sequence[Mention]) -> "Arithmetic":
        """For another figure of the same answer. What was worked out from the results is kept."""
        self.shown = shown
        for name in ("_texts", "_said"):
            vars(self).pop(name, None)
        return self

    def explains(self, number: Decimal, *, is_small: bool, slack: Decimal | None = None) -> bool:
        """A small whole number is too easy to hit, so it gets only the simplest steps."""
        slack = rounding(number, whole=False) if slack is None else slack
        # So is a rough figure, such as "about 44,000", unless it is hit exactly.
        if not is_small and slack * _FINE > number and slack >= _ONE / 2:
            return _has(chain(self._simple(), self._overall()), number, slack) or _has(self._all(), number, 0)
        return _has(self._simple() if is_small else self._all(), number, slack)

    def explains_percentage(self, number: Decimal) -> bool:
        """A share, or a change."""
        slack = rounding(number, whole=True)
        ratios = (x / y * 100 for x, y in self._compared(is_fine=slack < _ONE / 2) if y)
        return any(abs(one - number) <= slack or abs(abs(one - 100) - number) <= slack for one in ratios)

    def _compared(self, *, is_fine: bool) -> Iterator[tuple[Decimal, Decimal]]:
        """What people compare: two figures that were said, one with its row, or the figures of a column."""
        said = self._texts[0][-4:] + self._texts[1][-4:] if len(self._texts) > 1 else self._texts[0]
        yield from permutations(said, 2)
        for row in self._rows[:_MOST_OPERANDS]:
            pairs = permutations(row.values(), 2)
            yield from (pair for pair in pairs if is_fine or len(row) < 4 or pair[0] in said or pair[1] in said)
        for column in (one for one in self._columns if len(one) <= MOST_SAID):
            yield from ((y, x) for x, y in pairwise(column))
            yield from ((x, _total(column)) for x in column)
            yield from ((x, y) for x, y in permutations(column, 2) if x in said)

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
        distinct = dict.fromkeys(tuple(column) for column in columns.values() if len(column) > 1)
        return [list(column) for column in islice(distinct, _MOST_COLUMNS)]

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
        return [[n for one in text if one.kind in _AMOUNTS for n in one.numbers[:1]][-MOST_SAID:] for text in texts]

    @cached_property
    def _said(self) -> list[Decimal]:
        written = (n for text in self._texts for n in text if n not in (0, 1))
        return list(dict.fromkeys([*written, *self._spelled]))[: 2 * MOST_SAID]

    @cached_property
    def _spelled(self) -> list[Decimal]:
        usual = map(Decimal, (*range(2, 13), *range(15, 101, 5)))
        return [n for n in usual if self.sources.is_spelled(n, self.sources.said)]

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

    @cached_property
    def _lines(self) -> list[list[Decimal]]:
        """For each two columns, their product in each row: a quantity times a price."""
        lines = defaultdict[tuple[str, str], list[Decimal]](list)
        for row in self._rows:
            for (a, x), (b, y) in combinations(row.items(), 2):
                if not (x % 1 and y % 1):
                    lines[a, b].append(x * y)
        return sorted(lines.values(), key=len, reverse=True)[:_MOST_COLUMNS]

    def _overall(self) -> Iterator[Decimal]:
        yield from map(_total, (*self._columns, *self._lines))
        yield from (_total(column) / len(column) for column in self._columns)
        yield from (x * y for x, y in combinations(self._said, 2))

    def _simple(self) -> Iterator[Decimal]:
        yield from map(_total, self._columns)
        for x, y in (
            pair for row in (*(row.values() for row in self._rows), self._said) for pair in combinations(row, 2)
        ):
            yield from (x + y, x - y)
        asked = [n for text in self._texts[1:] for n in text]
        for x, (_, _, y) in product(asked, self._fields[:MOST_SAID]):
            yield from (x + y, x - y)

    def _all(self) -> Iterator[Decimal]:
        yield from self._simple()
        numbers = list(dict.fromkeys([*self._said, *self._fees, *(n for _, _, n in self._fields)]))[:_MOST_OPERANDS]
        totals = [*map(_total, (*self._columns, *self._lines)), *islice(chain(*self._lines), _MOST_OPERANDS)]
        yield from (*totals, *self._overall())
        products = [x * y for x, y in product(self._said, numbers)]
        yield from products
        yield from (x * n for x, n in product(self._texts[0], (7, 12, 52)))  # a year of a monthly fee
        yield from (x / y for x, y in product(numbers, (*self._said, Decimal(2))) if y)
        yield from (x / y for row in self._rows for x, y in permutations(row.values(), 2) if y)
        for amount, percent in product((*numbers, *totals, *products), self._percents):
            rate = percent / 100
            yield from (amount * rate, amount * (1 + rate), amount * (1 - rate))
        for amount, percent in product(numbers, self._percents):  # without the tax that it includes, and that tax
            yield from (net := amount / (1 + percent / 100), amount - net)
        for amount, fee in (
            *product((*numbers, *totals), self._said),
            *product((*numbers, *totals, *products), self._fees),
        ):
            yield from (amount + fee, amount - fee)
        for column in self._columns:
            yield from (x - y for x, y in combinations(column[: _MOST_IN_A_SUBSET * 2], 2))
            yield from (y / x for x, y in pairwise(column) if x)
        for column in (*self._columns, *self._lines):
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


def names_an_id(name: str) -> bool:
    return bool(IDENTIFIES.search(name.lower()))


def rounding(number: Decimal, *, whole: bool) -> Decimal:
    """How far a figure may be from what it was rounded from. `whole` allows that for a whole number too."""
    exponent = min(int(number.as_tuple().exponent), 0)
    return Decimal(5).scaleb(exponent - 1) if exponent or whole else Decimal()


def _has(results: Iterable[Decimal], number: Decimal, slack: Decimal | int) -> bool:
    return any(abs(abs(result) - number) <= slack for result in results)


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
