"""Enough of GraphQL to tell a query from a mutation, and a result from a refusal. The document is sent as written."""

import re
from dataclasses import replace
from typing import Any

from tools.answers.reasons import reason_in
from tools.answers.refusals import Asked, Refusal, find_refusal, of_several, shows_trouble
from tools.answers.words import ERROR_TYPE, spelled
from tools.mistakes import mistake

_TOKEN = re.compile(r'"""(?:\\"""|.)*?"""|"(?:\\.|[^"\\])*"|#[^\r\n]*|[{}():]|\.\.\.|@?\w+', re.DOTALL)
# With these codes, a server turns a mutation away before it has changed anything.
_TURNED_AWAY = {"FORBIDDEN", "UNAUTHENTICATED", "UNAUTHORIZED", "ACCESS_DENIED", "THROTTLED", "BAD_USER_INPUT"}


class Document:
    """What a document selects, as far as that tells how to read its result."""

    def __init__(self, source: str) -> None:
        self._fields: dict[str, str] = {}  # by alias
        self._of_errors: set[str] = set()  # the keys selected on a union's error members
        self._of_others: set[str] = set()
        self._roots = 0
        self._literals = frozenset(spelled(token.strip('"')) for token in _TOKEN.findall(source) if token[0] == '"')
        tokens = ["", *_outside_arguments(source), ""]
        on_error: list[bool] = []  # for each open brace
        for index, token in enumerate(tokens[1:-1], start=1):
            before = tokens[index - 1]
            if token == "{":
                on_error.append(tokens[index - 2] == "on" and bool(ERROR_TYPE.search(before)))
            elif token == "}":
                del on_error[-1:]
            elif before == ":":
                self._fields[tokens[index - 2]] = token
            elif on_error and token not in (":", "...") and before not in ("...", "on"):
                if len(on_error) == 1:
                    self._roots += 1
                (self._of_errors if on_error[-1] else self._of_others).add(token)

    def refusal(self, result: dict[str, Any], asked: Asked) -> Refusal | None:
        if errors := result.get("errors"):
            # With a `data` key, even null, the mutation had started when the error came.
            started = asked.writes and "data" in result and not self._turned_away(errors)
            return Refusal(reason_in(errors), certain=not (started or shows_trouble(errors)))
        asked = replace(asked, sent=asked.sent | self._literals, name=" ".join([asked.name, *result["data"]]).lower())
        payloads = [payload for name, payload in result["data"].items() if name != "__typename"]
        outcomes = [self._outcome(payload, asked) for payload in payloads or [None]]
        return of_several(outcomes) if asked.writes or all(outcomes) else None

    def _turned_away(self, errors: Any) -> bool:
        match errors:
            case [{"extensions": {"code": str(code)}, "path": [_]}]:
                return self._roots == 1 and code in _TURNED_AWAY
        return False

    def _outcome(self, payload: Any, asked: Asked) -> Refusal | None:
        if isinstance(payload, list) and asked.writes:
            return of_several([self._outcome(item, asked) for item in payload])
        if not isinstance(payload, dict):
            return Refusal("", certain=False) if asked.writes and (payload is None or payload is False) else None
        named = {self._fields.get(key) or str(key): value for key, value in payload.items()}
        keys = payload.keys() - {"__typename"}
        if keys and keys <= self._of_errors and not keys <= self._of_others:
            return Refusal(reason_in(named) or str(named.get("errorCode") or ""), certain=not shows_trouble(named))
        if found := find_refusal(named, asked, in_payload=True):
            return found
        # A member of a union that no fragment selects comes back empty.
        is_empty = all(value is None for value in payload.values())
        says_no_error = any(name.lower().endswith(("error", "errors")) for name in named) and len(named) == 1
        return Refusal("", certain=False) if asked.writes and is_empty and not says_no_error else None


def _outside_arguments(document: str) -> list[str]:
    tokens, depth = [], 0
    for token in _TOKEN.findall(document):
        depth += token == "("
        if not depth and token[0] not in '"#@':
            tokens.append(token)
        depth -= token == ")"
    return tokens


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
