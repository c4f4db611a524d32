"""A turn, step by step, put together from its messages, its requests and its audit rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from bot.gate.gate import ACCOUNT_LOOKUP, LOOKUP, PREVIEW
from bot.grounding.ledger import ANSWER_CHECK
from bot.models.messages import TAPPED, AssistantMessage, UserMessage, load_message
from bot.models.protocol import Usage
from storage import audit, findings, history, requests, users
from storage.audit_search import decision_in
from storage.database import Queries, Row
from storage.findings import Kind
from storage.outcomes import shown_outcome

StepKind = Literal["message", "request", "call", "gate", "result", "card", "answer", "note"]
_NOT_CALLED = {"news": "News", "attached_files": "Attached files", ANSWER_CHECK: "The answer was sent back"}
_READS_FOR_A_CALL = (PREVIEW, LOOKUP, ACCOUNT_LOOKUP)
_GOOD_STATES = ("pending", "awaiting approval", "done")


@dataclass(frozen=True)
class TraceStep:
    kind: StepKind
    title: str
    detail: str = ""
    ok: bool = True
    milliseconds: int | None = None
    tokens: Usage | None = None


@dataclass(frozen=True)
class TurnTrace:
    id: int
    user_id: int
    started_at: float
    steps: list[TraceStep]


Timed = tuple[float, TraceStep]


async def recent_turns(
    db: Queries, *, user_id: int | None = None, turn_id: int | None = None, limit: int = 10
) -> list[TurnTrace]:
    """Newest first."""
    turns = await history.recent_turns(db, user_id=user_id, turn_id=turn_id, limit=limit)
    return [TurnTrace(turn["id"], turn["user_id"], turn["at"], await _steps(db, turn)) for turn in turns]


async def _steps(db: Queries, turn: Row) -> list[TraceStep]:
    timed: list[Timed] = []
    entries = await audit.find(db, audit.Filter(turn_id=turn["id"]))
    for at, role, body in await history.of_turn(db, turn["conversation_id"], turn["id"]):
        message = load_message(role, body)
        if isinstance(message, UserMessage):
            timed.append(
                (at, TraceStep("message", "Message", _tap(entries) if message.text == TAPPED else message.text))
            )
        elif isinstance(message, AssistantMessage) and not message.calls:
            timed.append((at, TraceStep("answer", "Answer", message.text)))
        elif not isinstance(message, AssistantMessage) and message.name in _NOT_CALLED:
            timed.append((at, TraceStep("result", _NOT_CALLED[message.name], message.content)))
    for number, request in enumerate(await requests.of_turn(db, turn["id"]), 1):
        title = f"Request {number}" + ("" if request.purpose == "reply" else f" ({request.purpose})")
        usage = Usage(request.input_tokens, request.cached_tokens, request.output_tokens)
        step = TraceStep(
            "request", title, request.error or request.model, not request.error, request.milliseconds, usage
        )
        timed.append((request.at, step))
    for found in await findings.of_turn(db, turn["user_id"], turn["id"]):
        title = "Thumbs-down" if found.kind is Kind.THUMBS_DOWN else found.reason.rstrip(".")
        timed.append((found.at, TraceStep("note", title, found.text, ok=found.kind is Kind.HANDOFF)))
    tapped = set()
    for entry in entries:
        for column, act in (("confirmed_by", "Confirmed"), ("approved_by", "Approved")):
            if entry[column] and (tap := (entry["confirmation_id"], column)) not in tapped:
                tapped.add(tap)
                timed.append((entry["at"], await _decided(db, act, entry[column])))
        if decision := decision_in(entry):
            timed.append((entry["at"], await _decided(db, *decision)))
        timed += ((entry["at"], step) for step in _audited(entry))
    return [step for _, step in sorted(timed, key=lambda pair: pair[0])]


def _tap(entries: Sequence[Row]) -> str:
    """Names the call that the button stood for."""
    calls = (f"{one['tool']} {one['arguments']}" for one in entries if one["detail"] not in _READS_FOR_A_CALL)
    return f"{TAPPED} {next(calls, '')}".rstrip()


async def _decided(db: Queries, act: str, user_id: int) -> TraceStep:
    return TraceStep("card", f"{act.capitalize()} by user {user_id}", (await users.get(db, user_id)).name)


def _audited(entry: Row) -> Iterator[TraceStep]:
    tool, outcome, milliseconds = entry["tool"], entry["outcome"], entry["milliseconds"]
    detail = "" if decision_in(entry) else entry["detail"]
    told = " ".join(filter(None, (entry["result"], detail and f"({detail})")))
    if entry["confirmation_id"] and outcome != "pending":
        title = "Tap refused" if outcome == "refused" else shown_outcome(outcome).capitalize()
        yield TraceStep("card", f"{title}: {tool}", told, outcome in _GOOD_STATES, milliseconds)
        return
    if entry["detail"] in _READS_FOR_A_CALL:
        yield TraceStep("gate", f"The program's {entry['detail']}: {tool}", entry["result"], milliseconds=milliseconds)
        return
    yield TraceStep("call", tool, entry["arguments"])
    if outcome == "refused":
        yield TraceStep("gate", "Refused", told, ok=False)
    elif outcome == "pending":
        yield TraceStep("gate", "A write: waits for a tap")
    else:
        yield TraceStep("gate", "A read: runs by itself")
        yield TraceStep("result", "Result" if outcome == "ok" else "Error", told, outcome == "ok", milliseconds)
