"""Whether the calls that a model made are the expected ones."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from bot.config.secrets import hide
from bot.evaluation.cases import Exchange, ExpectedCall
from tools.values import as_text


@dataclass(frozen=True)
class MadeCall:
    reply: int  # which of the turn's replies held it
    tool: str
    written: str
    arguments: dict[str, Any] | None  # with their defaults; None when the tool or its schema does not admit them

    def __str__(self) -> str:
        return f"{self.tool} {_start_of(self.written)}" + (" (invalid)" if self.arguments is None else "")


def _start_of(text: str) -> str:
    return hide(text)[:200]


def fault(exchange: Exchange, made: Sequence[MadeCall], answer: str) -> str | None:
    wanted = [(number, call) for number, step in enumerate(exchange.chain) for call in step]
    if not _can_pair(wanted, made, exchange.allow, {}):
        expected = ", then ".join(" and ".join(map(str, step)) for step in exchange.chain) or "no call"
        replies = sorted({call.reply for call in made})
        got = ", then ".join(" and ".join(str(call) for call in made if call.reply == reply) for reply in replies)
        return f"expected {expected}; got {got or f'no call, and the answer: {_start_of(answer)}'}"
    if exchange.answer and not re.search(exchange.answer, answer, re.IGNORECASE):
        return f"expected an answer that matches {exchange.answer}; got: {_start_of(answer)}"
    return None


def _can_pair(
    wanted: Sequence[tuple[int, ExpectedCall]], made: Sequence[MadeCall], allow: list[str], step_of: dict[int, int]
) -> bool:
    """Pairs each expected call with a different call that was made, after the results of the previous step."""
    if len(step_of) == len(wanted):
        return all(call.tool in allow for index, call in enumerate(made) if index not in step_of)
    step, expected = wanted[len(step_of)]
    earliest = max((made[index].reply + 1 for index, its_step in step_of.items() if its_step < step), default=0)
    return any(
        _can_pair(wanted, made, allow, step_of | {index: step})
        for index, call in enumerate(made)
        if index not in step_of and call.reply >= earliest and _is(expected, call)
    )


def _is(expected: ExpectedCall, call: MadeCall) -> bool:
    return call.tool == expected.tool and holds(expected.arguments, call.arguments)


def holds(expected: dict[str, Any], given: Any) -> bool:
    return isinstance(given, dict) and all(_fits(value, given.get(name)) for name, value in expected.items())


def _fits(expected: Any, given: Any) -> bool:
    if isinstance(expected, dict) and expected.keys() == {"matches"}:
        return bool(re.search(expected["matches"], "" if given is None else as_text(given), re.IGNORECASE))
    if isinstance(expected, dict):
        return holds(expected, given)
    if isinstance(expected, list):
        return isinstance(given, list) and len(given) == len(expected) and all(map(_fits, expected, given))
    return given is not None and as_text(expected).casefold() == as_text(given).casefold()
