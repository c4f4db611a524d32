"""Enough of GraphQL to tell a query from a mutation. The document itself is sent as written."""

import re

from tools.mistakes import mistake

_TOKEN = re.compile(r'"""(?:\\"""|.)*?"""|"(?:\\.|[^"\\])*"|#[^\r\n]*|[{}()]|\w+', re.DOTALL)


def operation_type(document: str) -> str:
    operations = [word for word in _first_words(document) if word != "fragment"]
    if len(operations) != 1 or operations[0] not in ("{", "query", "mutation"):
        raise mistake("graphql", "must hold exactly one query or mutation, with its fragments.")
    return "mutation" if operations == ["mutation"] else "query"


def _first_words(document: str) -> list[str]:
    """How each definition begins."""
    words: list[str] = []
    depth, between = 0, True
    for token in _TOKEN.findall(document):
        if token[0] in '"#':
            continue
        if between:
            words.append(token)
        depth += (token in ("{", "(")) - (token in ("}", ")"))
        between = depth == 0 and token == "}"
    if depth:
        raise mistake("graphql", "has a brace or bracket with no partner; it is sent as written, so do not double any.")
    return words
