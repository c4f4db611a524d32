"""Finds rows by words: as they are typed, anywhere in a row, or in another form, outside the columns of codes."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from os.path import commonprefix

from tools.errors import Refused
from tools.kinds.table.columns import Column, is_identifier
from tools.searching import Vocabulary, is_code, listed, searchable, with_whole_words, words_in

_EDGE = "\x1f"  # between cells; it counts as a space, so no word of a query holds it
_PUNCTUATION = ",;:.!?\"'()*、。“”«»¿¡，；：！？（）"
_MOST_WORDS = 20
_SHORTEST_ENDING = 3  # "cups" finds a teacup, as "cup" does
_SAMPLE = 200  # rows
_MOST_EXAMPLES = 8
_LOWER_CASE_OR_FOREIGN = re.compile("[a-z\x80-\U0010ffff]")


class Index:
    """Of the columns that a tool shows, for every row. Each search is given the rows that its caller may see."""

    def __init__(self, columns: Sequence[Column]) -> None:
        self._lines = _lines(columns)
        self._wordy = [column for column in columns if _holds_words(column)]

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        vocabulary = Vocabulary()
        texts = ["\n".join(dict.fromkeys(column.texts)) for column in self._wordy]
        # A short column says too little about its language, and long ones may each have their own.
        for text in texts if len(self._lines) > _SAMPLE else ["\n".join(texts)]:
            vocabulary.add(with_whole_words(text))
        return vocabulary

    def search(self, rows: Sequence[int], query: str, most: int) -> list[int]:
        """Rows with every word. First where the query is a whole cell, then a phrase, then as typed, then otherwise."""
        tokens, phrase = _tokens(query), " ".join(searchable(query).split())
        found = self._with_all(rows, [[searchable(token)] for token in tokens])
        ranked: dict[int, None] = {}
        for text in (f"{_EDGE}{phrase}{_EDGE}", phrase) if tokens else ():
            ranked |= dict.fromkeys(islice((row for row in found if text in self._lines[row]), most))
        ranked |= dict.fromkeys(found[:most])
        if len(ranked) < most and not self._is_a_code(query, list(ranked)):
            others = (row for row in self._in_any_form(rows, tokens) if row not in ranked)
            return [*ranked, *islice(others, most - len(ranked))]
        return list(ranked)[:most]

    def miss(self, rows: Sequence[int], query: str) -> str:
        """What these rows do have, as facts."""
        tokens = _tokens(query)
        absent = [token for token in tokens if not self._has(rows, token)]
        meant = (word for token in absent[:3] if not is_code(token) for word in self._vocabulary.close_to(token))
        column = next(iter(self._wordy), None)
        examples = [column.texts[row] for row in rows[:: len(rows) // _MOST_EXAMPLES + 1]] if column else []
        return (
            listed("In no row", absent)
            + listed("In some rows, but not with the other words", (one for one in tokens if one not in absent))
            + listed(
                "Similar words that rows have", (word for word in meant if self._with_all(rows, [[searchable(word)]]))
            )
            + listed(f"Examples of {column.name}" if column else "", filter(None, examples))
        ).strip()

    def _has(self, rows: Sequence[int], token: str) -> bool:
        typed = searchable(token)
        return any(typed in self._lines[row] for row in rows) or any(True for _ in self._in_any_form(rows, [token]))

    def _is_a_code(self, query: str, found: list[int]) -> bool:
        """Whether the query is a whole cell, in a column of codes."""
        wanted = searchable(query).strip()
        return any(
            f"{_EDGE}{wanted}{_EDGE}" in self._lines[row]
            and all(searchable(column.texts[row]) != wanted for column in self._wordy)
            for row in found
        )

    def _in_any_form(self, rows: Sequence[int], tokens: list[str]) -> Iterator[int]:
        if all(map(is_code, tokens)):
            return
        typed = [searchable(token) for token in tokens]
        forms = [self._vocabulary.forms(token, shortest_ending=_SHORTEST_ENDING) for token in tokens]
        if all(word in form for word, its in zip(typed, forms, strict=True) for form in its):
            return  # each was found as typed
        for row in self._with_all(rows, [[word, *its] for word, its in zip(typed, forms, strict=True)]):
            text = with_whole_words(" ".join(column.texts[row] for column in self._wordy))
            words = set(map(searchable, words_in(text.split())))
            if all(one in self._lines[row] or words.intersection(its) for one, its in zip(typed, forms, strict=True)):
                yield row

    def _with_all(self, rows: Sequence[int], wanted: list[list[str]]) -> Sequence[int]:
        """Those whose line holds a text from each list."""
        lines = self._lines
        sample = [lines[row] for row in rows[:: len(rows) // _SAMPLE + 1]]
        starts = [(commonprefix(texts), texts) for texts in wanted]  # noqa: RUF071 (they are words)
        for start, texts in sorted(starts, key=lambda one: sum(one[0] in line for line in sample)):  # rarest first
            rows = [row for row in rows if start in lines[row]]
            if start not in texts:
                holds = re.compile("|".join(map(re.escape, texts))).search
                rows = [row for row in rows if holds(lines[row])]
        return rows


def _tokens(query: str) -> list[str]:
    written = query.split()
    tokens = [bare for token in written if (bare := token.strip(_PUNCTUATION))]
    if len(tokens) > _MOST_WORDS:
        raise Refused("The query has too many words; use a name or a code.")
    return tokens or ([] if written == ["*"] else written)


def _holds_words(column: Column) -> bool:
    """As opposed to numbers, dates or codes. A column of single words in Latin capitals is taken for codes."""
    if column.is_numeric or is_identifier(column):
        return False
    texts = [text for text in dict.fromkeys(column.texts[:: len(column.texts) // _SAMPLE + 1]) if text]
    return not texts or any(
        any(token[0].isalpha() and not is_code(token) for token in text.split())
        and (" " in text or _LOWER_CASE_OR_FOREIGN.search(text))
        for text in texts
    )


def _lines(columns: Sequence[Column]) -> list[str]:
    """Each row as one text, with dates both as written and as shown."""
    dates = [
        [str(column.meanings.get(text, "")) for text in column.texts]
        for column in columns
        if any(isinstance(day, str) and day != text for text, day in column.meanings.items())
    ]
    rows = zip(*(column.texts for column in columns), *dates, strict=True)
    return [searchable(with_whole_words(f"{_EDGE}{_EDGE.join(row)}{_EDGE}")) for row in rows]
