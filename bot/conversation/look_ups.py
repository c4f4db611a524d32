"""Reads that the program makes for a model which has guessed, so that its second try has the facts."""

import re
from collections.abc import Iterator, Sequence

from bot.conversation.checks import AnswerCheck, Checker
from bot.grounding.arithmetic import names_an_id
from bot.grounding.mentions import Kind
from bot.models.messages import ToolCall, ToolResult
from bot.runtime.config import Person
from storage.confirmation_records import Doubt
from tools.contract import Tool
from tools.settings import Effect
from tools.values import to_json

_MOST = 2
_ID = re.compile(r"look\d+_\d+")
_LONGEST_QUERY = 300


def for_calls(checker: Checker, person: Person, guesses: Sequence[tuple[ToolCall, Doubt]]) -> tuple[ToolCall, ...]:
    """The person's own records, of the kind whose id was guessed: `my_orders` for an `order_id`."""
    ids = ((call, doubt.argument) for call, doubt in guesses if names_an_id(doubt.argument))
    names = (call.name if argument == "id" else argument for call, argument in ids)
    kinds = [word.removesuffix("s") for word in re.findall("[a-z]{4,}", " ".join(names).lower())]
    lists = (tool for tool in _own_lists(checker, person) if any(kind in tool.name.lower() for kind in kinds))
    return _calls(checker, [(tool.name, "{}") for tool in lists])


def for_answer(checker: Checker, person: Person, found: AnswerCheck) -> tuple[ToolCall, ...]:
    """Their own records for a made-up id. For any other figure, what the documents have on their question."""
    kinds = {mention.kind for figure in found.figures for mention in checker.sources.ledger.read(figure)}
    reads = [(tool.name, "{}") for tool in _own_lists(checker, person)] if Kind.ID in kinds else []
    question = [passage.text.strip()[:_LONGEST_QUERY] for passage in checker.sources.persons_words[:1]]
    if kinds - {Kind.ID} and any(question) and _called(checker).isdisjoint(checker.sources.writes):
        documents = (tool for tool in _unused_reads(checker) if tool.settings.kind == "documents")
        reads += [(tool.name, to_json({"query": question[0]})) for tool in documents]
    return _calls(checker, reads)


def is_look_up(call: ToolCall) -> bool:
    return bool(_ID.fullmatch(call.id))


def _called(checker: Checker) -> set[str]:
    return {entry.message.name for entry in checker.sources.this_turn if isinstance(entry.message, ToolResult)}


def _unused_reads(checker: Checker) -> Iterator[Tool]:
    used = _called(checker)
    return (tool for tool in checker.tool_set.tools.values() if tool.effect is Effect.READ and tool.name not in used)


def _own_lists(checker: Checker, person: Person) -> Iterator[Tool]:
    """They need no argument, and no question about who the person is."""
    for tool in _unused_reads(checker):
        if tool.identities and not tool.schema["required"] and all(person.identity[one] for one in tool.identities):
            yield tool


def _calls(checker: Checker, reads: list[tuple[str, str]]) -> tuple[ToolCall, ...]:
    place = len(checker.history)
    return tuple(ToolCall(f"look{place}_{index}", *read) for index, read in enumerate(reads[:_MOST]))
