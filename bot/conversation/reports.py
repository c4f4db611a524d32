"""What the model is told about a confirmation, and what the user is told about an answer's sources."""

from collections.abc import Sequence

from bot.conversation.outgoing import Answer, Evidence
from bot.conversation.results import Result
from bot.conversation.turn import Source
from bot.conversation.visit import Context
from bot.locales.words import phrase
from storage.confirmations import Confirmation, State
from tools.contract import Tool
from tools.values import to_json

_EVIDENCE_CHARACTERS = 3000
_FOR_THE_MODEL = {
    State.AWAITING_APPROVAL: "The user confirmed; it has not run. An approver must agree, and the user will be told.",
    State.DONE: "It took effect.",
    State.FAILED: "It failed, and nothing was changed.",
    State.UNKNOWN: "It may or may not have taken effect. Do not repeat it; the admins have been told.",
    State.CANCELLED: "The user cancelled it, so it did not run.",
    State.REJECTED: "The approver rejected it, so it did not run.",
    State.EXPIRED: "Nobody decided in time, so it did not run.",
    State.WITHDRAWN: "It did not run: its card was withdrawn. Only a tap confirms; call again if it is still wanted.",
}
_OUTCOMES = {
    "error": phrase("failed"),
    "not run": phrase("not run"),
    State.AWAITING_APPROVAL: phrase("awaiting approval"),
    State.DONE: phrase("done"),
    State.FAILED: phrase("failed"),
    State.UNKNOWN: phrase("outcome unknown"),
    State.CANCELLED: phrase("cancelled"),
    State.REJECTED: phrase("rejected"),
    State.EXPIRED: phrase("expired"),
    State.WITHDRAWN: phrase("withdrawn"),
}


def report(confirmation: Confirmation, *, as_news: bool = False) -> Result:
    state, outcome = confirmation.state, confirmation.outcome
    told = {"status": state, "note": _FOR_THE_MODEL[state]}
    # The model's own call no longer says what this is about, or the user may have edited an earlier card.
    if as_news or confirmation.proposal["replaces"]:
        told |= {"tool": confirmation.tool, "arguments": confirmation.proposal["arguments"]}
    elif state is State.DONE and "result" in outcome:
        return Result(outcome["result"])
    if reason := " ".join(filter(None, (outcome.get("why"), outcome.get("text")))):
        told["reason" if state is not State.DONE else "receipt"] = reason
    content = to_json(told) + (f"\n{outcome['result']}" if "result" in outcome else "")
    return Result(content, ok=state in (State.DONE, State.AWAITING_APPROVAL))


def may_see_raw(context: Context, tool: Tool | None) -> bool:
    audience = tool.settings.show_results if tool else "staff"
    return audience == "everyone" or (audience == "staff" and bool(context.person.roles) and context.address.is_private)


def source(context: Context, tool: Tool, arguments: str, result: Result, outcome: str | None = None) -> Source:
    return Source(
        title=tool.title,
        outcome=outcome or ("ok" if result.ok else "error"),
        heading=f"{tool.name} {arguments[:300]}",
        raw_result=result.content[:_EVIDENCE_CHARACTERS] if may_see_raw(context, tool) else None,
        credit=tool.action.credit if result.ok else None,
    )


def answer(context: Context, markdown: str, sources: Sequence[Source]) -> Answer:
    """The footer is always there, so that a claim with no action behind it shows as one."""
    words = context.words
    used = dict.fromkeys(
        words.known(one.title) + ("" if one.outcome == "ok" else f" ({words(_OUTCOMES[one.outcome])})")
        for one in sources
    )
    return Answer(
        markdown,
        footer=f"🔧 {' · '.join(used)}" if used else words("No tools used"),
        evidence=tuple(Evidence(one.heading, one.raw_result) for one in sources if one.raw_result is not None),
        credits=tuple(dict.fromkeys((one.credit[0], one.credit[1]) for one in sources if one.credit)),
        replaces=None if context.address.is_private else context.live_key,
        cut_note=words("… [cut: {total} characters in all]", total="{total}"),
    )
