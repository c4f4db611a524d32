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
    as_numbers: frozenset[str]  # all but those that are only shown, or matched with a text
    ascending: dict[int, str]  # the columns that it sorts by, each by where its term of ORDER BY ends
    selects_all: bool


def usage_in(sql: str) -> Usage:
    found = [token for token in _TOKEN.finditer(sql) if token["token"]]
    tokens = ["", "", *(token[0].lower() for token in found), "", ""]
    mentioned, as_numbers, ascending = set(), set(), {}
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
        if is_listed and clauses[-1] == "order" and after != "desc" and later != "nulls":
            ascending[found[index + (after == "asc")].end()] = name
        is_shown = is_listed and clauses in (["select"], ["group"])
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
    return Usage(frozenset(mentioned), frozenset(as_numbers), ascending, selects_all)
