"""What the model is told about a confirmation, and what the user is told about an answer's sources."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from bot.chat.outgoing import Answer, Evidence, Span
from bot.chat.text import visible
from bot.conversation.checks import AnswerCheck
from bot.gate.results import Result, found_nothing
from bot.locales.words import Words, phrase
from bot.runtime import access
from bot.runtime.access import ANYONE, Audiences, Viewer
from bot.runtime.transactions import ConversationSnapshot
from bot.runtime.turn import Source
from storage import history
from storage.confirmation_records import Confirmation, State
from storage.database import Queries
from storage.outcomes import shown_outcome
from tools.contract import Tool
from tools.settings import Effect
from tools.values import to_json
from tools.wording import in_language

_REMARK = re.compile(r"\[[A-Z].{0,300}\]")
_FOR_THE_MODEL = {
    State.AWAITING_APPROVAL: "It has not run. Say only that the request is awaiting approval.",
    State.DONE: "It took effect.",
    State.FAILED: "It failed, and nothing was changed.",
    State.PARTIAL: "Only part of it took effect. Say what stands. Do not repeat it; the admins have been told.",
    State.UNKNOWN: "It may or may not have taken effect. Do not repeat it; the admins have been told.",
    State.DECLINED: "The user declined it, so it did not run and nothing was changed.",
    State.REJECTED: "The approver rejected it, so it did not run.",
    State.EXPIRED: "Nobody decided in time, so it did not run.",
    State.WITHDRAWN: "It did not run: its card was withdrawn. Only a tap confirms; call again if it is still wanted.",
}
_MOST_QUOTED, _LONGEST_QUOTE = 20, 200
_CUT = phrase("… [cut: {total} characters in all]")
_CUT_PARTIAL = phrase("… [cut: the model was given {total} characters]")
_OUTCOMES = {
    "error": phrase("failed"),
    "empty": phrase("nothing found"),
    "not run": phrase("not run"),
    State.AWAITING_APPROVAL: phrase("awaiting approval"),
    State.DONE: phrase("done"),
    State.FAILED: phrase("failed"),
    State.PARTIAL: phrase("partly done"),
    State.UNKNOWN: phrase("outcome unknown"),
    State.DECLINED: phrase("declined"),
    State.REJECTED: phrase("rejected"),
    State.EXPIRED: phrase("expired"),
    State.WITHDRAWN: phrase("withdrawn"),
}


def status(confirmation: Confirmation) -> str:
    """Never "cancelled": the write itself may be a cancellation."""
    return shown_outcome(confirmation.state)


def report(confirmation: Confirmation, *, as_news: bool = False) -> Result:
    state, outcome = confirmation.state, confirmation.outcome
    told: dict[str, object] = {"status": status(confirmation), "note": _FOR_THE_MODEL[state]}
    # The model's own call no longer says what this is about, or the user may have edited an earlier card.
    if as_news or confirmation.proposal.replaces:
        told |= {"tool": confirmation.tool, "arguments": confirmation.proposal.arguments}
    elif state is State.DONE and outcome.result is not None:
        return Result(outcome.result)
    if reason := " ".join(filter(None, (outcome.why, outcome.text))):
        told["reason" if state is not State.DONE else "receipt"] = reason
    if outcome.progress and state is not State.DONE:
        told["steps"] = outcome.progress.summary
    content = to_json(told) + ("" if outcome.result is None else f"\n{outcome.result}")
    return Result(content, ok=state in (State.DONE, State.AWAITING_APPROVAL))


def bare_report(confirmation: Confirmation) -> str:
    """For a write whose values the user may no longer see."""
    return to_json(
        {"status": status(confirmation), "note": _FOR_THE_MODEL[confirmation.state], "tool": confirmation.tool}
    )


async def card_audiences(db: Queries, viewer: Viewer, confirmation: Confirmation) -> tuple[Audiences, Audiences]:
    """Those of its preview and result, and those of its arguments."""
    rows = await history.card_audiences(db, confirmation.conversation_id, confirmation.turn_id, confirmation.tool)
    if not rows:  # from before they were recorded, or erased with its turn
        used = confirmation.proposal.identity
        identity = tuple((name, used[name]) for name in sorted(used) if used[name] and name != "telegram_id")
        return frozenset({replace(viewer.guess(confirmation.tool), identity=identity)}), ANYONE
    of_record, of_arguments = (ANYONE.union(*map(access.decode, column)) for column in zip(*rows, strict=True))
    return of_record, of_arguments


def source(
    snapshot: ConversationSnapshot,
    tool: Tool,
    arguments: str,
    result: Result,
    audiences: Audiences,
    outcome: str | None = None,
) -> Source:
    # The remark that gives a partial result's true size stands at its end, which is the first thing to be cut.
    remarks = [line for line in result.content.split("\n")[-2:] if result.is_partial and _REMARK.fullmatch(line)]
    return Source(
        title=in_language(tool.title, snapshot.words.wanted),
        outcome=outcome or ("error" if not result.ok else "empty" if found_nothing(result) else "ok"),
        heading="\n".join([f"{tool.name} {arguments[:300]}", *remarks]),
        raw_result=result.content if snapshot.viewer.may_see_raw(audiences) else None,
        credit=tool.action.credit if result.ok else None,
        audiences=access.encode(audiences | access.given_to_model(snapshot.conversation)),
        is_partial=result.is_partial,
        is_read=tool.effect is Effect.READ,
        offered=result.offered,
    )


def _label(snapshot: ConversationSnapshot, source: Source) -> str:
    words = snapshot.words
    if source.outcome != "ok":
        return f"{words.known(source.title)} ({words(_OUTCOMES[source.outcome])})"
    return words.known(source.title) + (f" ({words('partial result')})" if source.is_partial else "")


def _footer(snapshot: ConversationSnapshot, sources: Sequence[Source]) -> str:
    words = snapshot.words
    if not sources:
        return words("Nothing was looked up or changed.")
    labels = list(dict.fromkeys(_label(snapshot, one) for one in sources))
    if snapshot.tool_set.writes and all(one.is_read for one in sources):
        labels.append(words("No changes made"))
    return f"🔧 {' · '.join(labels)}"


def _warnings(words: Words, found: AnswerCheck) -> Iterator[Span]:
    for sentence, parts in (
        (phrase("⚠️ I have no record that this was done:"), found.claims),
        (phrase("⚠️ I could not check this, so please do not rely on it:"), found.figures),
    ):
        if parts:
            yield Span(words(sentence), "bold")
            for index, part in enumerate(parts[:_MOST_QUOTED]):
                yield from (
                    Span(", " if index else " "),
                    Span(visible(" ".join(part[:_LONGEST_QUOTE].split())), "value"),
                )
            yield Span(" …\n" if parts[_MOST_QUOTED:] else "\n")


def answer(
    snapshot: ConversationSnapshot, markdown: str, sources: Sequence[Source], found: AnswerCheck | None = None
) -> Answer:
    """The footer is always there, so that in any language a claim with no action behind it shows as one."""
    words, viewer = snapshot.words, snapshot.viewer
    if not viewer.may_see(access.given_to_model(snapshot.conversation)):
        markdown, found = words("Your access changed while I was answering. Please ask again."), None
    shown = [one for one in sources if one.raw_result is not None and viewer.may_see_raw(access.decode(one.audiences))]
    is_whole = not any(one.is_partial for one in shown)
    cut_note = _CUT if is_whole else _CUT_PARTIAL
    return Answer(
        markdown,
        footer=_footer(snapshot, sources),
        warnings=tuple(_warnings(words, found)) if found else (),
        evidence=tuple(Evidence(one.heading, one.raw_result or "") for one in shown),
        credits=tuple(dict.fromkeys((one.credit[0], one.credit[1]) for one in sources if one.credit)),
        replaces=None if snapshot.address.is_private else snapshot.live_key,
        cut_note=words(cut_note, total="{total}"),
        is_bulk=bool(snapshot.turn and snapshot.turn.is_scheduled) and all(one.is_read for one in sources),
    )
