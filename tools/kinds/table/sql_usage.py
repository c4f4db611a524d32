"""How a statement uses each name. Words among numbers are kept unless they would be compared or counted as numbers."""

import re
from typing import NamedTuple

_TOKEN = re.compile(
    r"""--[^\n]*|/\*.*?\*/|(?P<token>'(?:[^']|'')*'|"(?:[^"]|"")*"|`[^`]*`|\[[^\]]*\]|:?\w+|[<>!=]=|<>|\|\||\S)""",
    re.DOTALL,
)
_OPERATORS = {"+", "-", "*", "/", "%", "<", ">", "<=", ">=", "between"}
_CLAUSES = {"select", "from", "where", "group", "having", "order", "limit"}


class Usage(NamedTuple):
    mentioned: frozenset[str]  # in lower case
    as_numbers: frozenset[str]  # all but those that are only shown, sorted by, or matched with a text
    sorting: list[tuple[int, str, str]]  # a place in ORDER BY, its column, and what puts rows without a number last
    selects_all: bool


def usage_in(sql: str) -> Usage:
    found = [token for token in _TOKEN.finditer(sql) if token["token"]]
    tokens = ["", "", *(token[0].lower() for token in found), "", ""]
    mentioned, as_numbers, sorting = set(), set(), []
    is_compound = not {"union", "intersect", "except"}.isdisjoint(tokens)  # which cannot sort by an expression
    clauses = [""]  # one for each open bracket
    for index in range(len(found)):
        earlier, before, token, after, later = tokens[index : index + 5]
        if token == "(":
            clauses.append("")
        elif token == ")":
            clauses = clauses[:-1] or [""]
        elif token in _CLAUSES:
            clauses[-1] = token
        name = token[1:-1].replace('""', '"') if token[0] in '"`[' else token
        mentioned.add(name)
        is_listed = before in ("select", "distinct", "by", ",") and after in (",", "", ")", "asc", "desc", *_CLAUSES)
        is_sorted = is_listed and clauses == ["order"] and not is_compound
        if is_sorted and after == "desc":
            sorting.append((found[index].start(), name, f" typeof({found[index][0]}) = 'text', "))
        elif is_listed and clauses[-1] == "order" and after != "desc" and later != "nulls":
            sorting.append((found[index + (after == "asc")].end(), name, " NULLS LAST"))
        is_shown = is_sorted or (is_listed and clauses in (["select"], ["group"]))
        is_matched = (
            after in ("=", "==", "in", "like", "glob", "collate")
            or before in ("=", "==")
            or (after in ("!=", "<>", "not") and (later[:1] == "'" or later == "like"))
            or (before == "(" and earlier in ("lower", "upper", "trim", "instr"))
        )
        if not (is_shown or is_matched) or {before, after} & _OPERATORS:
            as_numbers.add(name)
    code = " ".join(tokens)
    if re.search(r" order by (.* , )?\d", code):  # by a column's number
        as_numbers = mentioned
    selects_all = bool(re.search(r"(select|distinct|[,.]) \* ", code))
    return Usage(frozenset(mentioned), frozenset(as_numbers), sorting, selects_all)
