"""One statement of the operator's, with its :parameters found. A value is always bound, never made part of the SQL."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from tools.kinds.sql.dialects import Dialect

_CODE = r"""
    | (?P<among>\b(?P<not>NOT\s+)?IN\s*(?::(?P<list>NAME)|\(\s*:(?P<bracketed>NAME)\s*\)))
    | (?<![:\w]):(?P<name>NAME)(?P<tested>(?=\s+IS\s+(?:NOT\s+)?NULL\b))?
    | (?P<word>\w+|;)
""".replace("NAME", r"[^\W\d]\w*")
_CHANGING = frozenset({"INSERT", "UPDATE", "DELETE", "REPLACE", "MERGE"})


@dataclass(frozen=True)
class _Parameter:
    name: str
    tested: bool = False  # stands before IS NULL


@dataclass(frozen=True)
class _Among:
    name: str
    negated: bool


class Statement:
    def __init__(self, source: str, dialect: Dialect, *, optional: bool = False, otherwise: str | None = None) -> None:
        self.source, self.optional, self.otherwise = source, optional, otherwise
        self._dialect = dialect
        self._pieces: list[str | _Parameter | _Among] = []
        self.words: list[str] = []  # outside quotes and comments, in upper case
        end = 0
        for token in re.finditer(f"(?:{dialect.quoted}){_CODE}", source, re.VERBOSE | re.IGNORECASE | re.DOTALL):
            if token["word"]:
                self.words.append(token["word"].upper())
            elif token["among"] or token["name"]:
                self._pieces += [source[end : token.start()], _piece(token)]
                end = token.end()
        self._pieces.append(source[end:])
        if self.words[-1:] == [";"]:
            self.words.pop()
        self.names = frozenset(piece.name for piece in self._pieces if not isinstance(piece, str))
        self.verb = self.words[0] if self.words else ""
        self.changes = self.verb in _CHANGING or (self.verb == "WITH" and _changes_after_with(self.words))

    def bind(self, values: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
        """The SQL and the parameters, as the driver takes them. An absent value is NULL, or an empty list."""
        dialect = self._dialect
        parameters: dict[str, Any] = {}
        keys: dict[object, str] = {}

        def marker(identity: object, value: Any) -> str:
            key = keys.setdefault(identity, f"p{len(keys)}")
            parameters[key] = dialect.parameter(value, self.source)
            return dialect.marker.format(key)

        def spell(piece: str | _Parameter | _Among) -> str:
            if isinstance(piece, str):
                return piece.replace("%", dialect.percent)
            value = values.get(piece.name)
            if isinstance(piece, _Parameter):
                # PostgreSQL cannot tell the type of a parameter that is only tested.
                return f"CAST({marker(piece, value)} AS CHAR)" if piece.tested else marker(piece, value)
            items = [] if value is None else value if isinstance(value, list) else [value]
            markers = ", ".join(marker((piece, index), item) for index, item in enumerate(items))
            return dialect.among(markers, negated=piece.negated)

        return "".join(map(spell, self._pieces)), parameters


def _piece(token: re.Match[str]) -> _Parameter | _Among:
    if token["among"]:
        return _Among(token["list"] or token["bracketed"], negated=bool(token["not"]))
    return _Parameter(token["name"], tested=token["tested"] is not None)


def _changes_after_with(words: list[str]) -> bool:
    # REPLACE is also a function, and FOR UPDATE only locks.
    return any(word in _CHANGING - {"REPLACE"} and before != "FOR" for before, word in pairwise(words))
