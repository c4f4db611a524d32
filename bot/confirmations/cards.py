"""The words and buttons of a card. All of it is the program's, made from what is stored."""

from collections.abc import Iterator, Sequence
from datetime import UTC, tzinfo
from typing import Any

from bot.chat.buttons import CardButton, Decision
from bot.chat.outgoing import Button, Card, Keyboard, Notice, Span
from bot.chat.text import visible
from bot.confirmations import caps, drawing, marks, offers, reasons, step_lines, texts
from bot.locales.words import Words, phrase
from storage.confirmation_records import MOVES, Audience, Confirmation, Proposal, State
from storage.confirmations import EDIT_QUESTION
from tools.wording import in_language

STATE_WORDS = {
    State.PENDING: phrase("Waiting for a tap."),
    State.CONFIRMED: phrase("⏳ Confirmed. Working on it…"),
    State.AWAITING_APPROVAL: phrase("⏳ Awaiting approval."),
    State.APPROVED: phrase("⏳ Approved. Working on it…"),
    State.RUNNING: phrase("⏳ Working on it…"),
    State.DONE: phrase("✅ Done."),
    State.FAILED: phrase("❌ Failed. Nothing was changed."),
    State.PARTIAL: phrase("⚠️ Only partly done. The admins have been told."),
    State.UNKNOWN: phrase("⚠️ Outcome unknown: it may or may not have taken effect. The admins have been told."),
    # Never "cancel" in any language: the action itself may be a cancellation.
    State.DECLINED: phrase("🚫 Declined. Nothing was changed."),
    State.REJECTED: phrase("🚫 Rejected. Nothing was changed."),
    State.EXPIRED: phrase("⌛ This card has expired. Nothing was changed."),
    State.WITHDRAWN: phrase("↩️ This card was withdrawn. Nothing was changed."),
}
_REPLACES = {
    "edited": phrase("✏️ This card replaces the one that you edited."),
    "changed": phrase("⚠️ Something has changed since the last card, so nothing was done. Please check this one."),
    "repeated": phrase("⚠️ Someone else ran the same action after the last card was shown, so nothing ran."),
}
_REPEATS = {
    State.DONE: phrase("⚠️ An identical action was already done in the last 24 hours."),
    State.PARTIAL: phrase("⚠️ An identical action was partly done in the last 24 hours."),
    State.UNKNOWN: phrase("⚠️ An identical action was tried in the last 24 hours, and its outcome is unknown."),
}
_RESTORED = phrase("⚠️ I have lost my record of some recent actions. Make sure that this was not done already.")
_WAITS = {
    Audience.REQUESTER: State.PENDING,
    Audience.FOLLOWER: State.AWAITING_APPROVAL,
    Audience.APPROVER: State.AWAITING_APPROVAL,
    Audience.ADMIN: State.UNKNOWN,
}
_ASKED_IT = (Audience.REQUESTER, Audience.FOLLOWER)


def card_of(write: Confirmation, audience: Audience) -> str:
    """The id of the card that shows it to this audience. An admin settles each write by itself."""
    if audience is Audience.REQUESTER:
        return write.card_id
    return write.id if audience is Audience.ADMIN else write.approval_card_id or write.id


def waits_for(write: Confirmation, audience: Audience) -> bool:
    return write.state is _WAITS[audience]


def card_key(card_id: str, audience: str) -> str:
    """Names the messages that show a card to one audience."""
    return f"{card_id}:{audience}"


def read_key(key: str) -> tuple[str, str]:
    """The card's id and the audience, if the key is a card's."""
    card_id, _, audience = key.partition(":")
    return card_id, audience


def card(confirmation: Confirmation, audience: Audience, words: Words, zone: tzinfo) -> Card:
    """Of one write. Once that has ended, the card shrinks to what was done."""
    proposal = confirmation.proposal
    is_finished = confirmation.state not in MOVES and audience is not Audience.ADMIN
    body = [*_heading(confirmation, audience, words)]
    if not is_finished:
        is_replaced = proposal.replaces and audience in _ASKED_IT
        body += [Span(f"{one}\n\n") for one in warnings(proposal, words, with_replacement=bool(is_replaced))]
    body += describe(proposal, words, audience, zone, is_finished=is_finished)
    if not is_finished and (note := approval_note(proposal, audience, words)):
        body.append(Span(f"\n\n{note}"))
    buttons = _buttons(confirmation, audience, words)
    waits_for_reader = bool(buttons) and audience is not Audience.FOLLOWER
    outcome = [] if waits_for_reader else [Span("\n\n"), *outcome_of(confirmation, words, audience, zone)]
    if audience is Audience.ADMIN:
        outcome[:0] = record_now(confirmation, words)
    if audience in _ASKED_IT:
        buttons = buttons or offers.on_receipt(confirmation, words)
    return Card(card_key(card_of(confirmation, audience), audience), body, outcome, buttons)


def edit_question(card_id: str, text: str, buttons: Keyboard = ()) -> Card:
    """The message in which Edit asks what should change. Each answer changes it, and the last takes its buttons."""
    return Card(card_key(card_id, EDIT_QUESTION), [Span(text, "quoted")], [], buttons)


def warnings(proposal: Proposal, words: Words, *, with_replacement: bool = False) -> Iterator[str]:
    if proposal.replaces and with_replacement:
        yield words(_REPLACES[proposal.replaces])
    if proposal.repeats:
        yield words(_REPEATS[proposal.repeats])
    elif proposal.restored:
        yield words(_RESTORED)


def approval_note(proposal: Proposal, audience: Audience, words: Words) -> str:
    role = proposal.approver_role
    if proposal.is_part_of_sum and audience is Audience.APPROVER:
        return words("What was asked for in one message adds up to enough to need approval.")
    if not role or audience is not Audience.REQUESTER:
        return ""
    if proposal.is_part_of_sum:
        return words("Taken together, what you asked for needs approval by: {role}", role=role)
    return words("After you confirm, it needs approval by: {role}", role=role)


def outcome_of(
    confirmation: Confirmation, words: Words, audience: Audience = Audience.REQUESTER, zone: tzinfo = UTC
) -> list[Span]:
    return [*state_of(confirmation, words, audience), *details_of(confirmation, words, audience, zone)]


def state_of(confirmation: Confirmation, words: Words, audience: Audience) -> list[Span]:
    state, why = STATE_WORDS[confirmation.state], confirmation.outcome.why
    if audience in _ASKED_IT:
        state, why = (reasons.for_requester(one, confirmation.proposal) for one in (state, why))
    spans = [Span(words(state), "bold")]
    if confirmation.state is State.AWAITING_APPROVAL and audience is Audience.REQUESTER:
        spans.append(Span(" " + words("You can keep chatting; /pending lets you take it back.")))
    return [*spans, Span(f" {words(why)}")] if why else spans


def details_of(confirmation: Confirmation, words: Words, audience: Audience, zone: tzinfo) -> list[Span]:
    outcome, proposal, spans = confirmation.outcome, confirmation.proposal, []
    text = texts.outcome_text(outcome, proposal, words.wanted, zone)
    if audience in _ASKED_IT and confirmation.state is not State.DONE:
        text = reasons.for_requester(text, proposal)
    if text:
        spans += [Span("\n"), remark(text, words)]
    if audience is not Audience.ADMIN:  # whose card has them in more detail
        spans += step_lines.summary(confirmation, words)
    if outcome.by and audience not in _ASKED_IT:
        spans += [Span("\n" + words("Decided by:") + " "), Span(visible(outcome.by), "value")]
    return spans


def news(confirmation: Confirmation, words: Words, zone: tzinfo) -> Notice:
    described = describe(confirmation.proposal, words, Audience.REQUESTER, zone, is_finished=True)
    spans = [*outcome_of(confirmation, words, zone=zone), Span("\n\n"), *described]
    return Notice(spans, offers.on_receipt(confirmation, words))


def contradiction(real: Confirmation, words: Words) -> Notice:
    heading = Span(words("⚠️ A late result contradicts how this action was settled. Its real outcome:") + "\n")
    reference = [Span("\n\n" + words("Reference:") + " "), Span(real.id, "value"), Span("\n")]
    return Notice([heading, *outcome_of(real, words), *reference, *describe(real.proposal, words)])


def record_now(confirmation: Confirmation, words: Words) -> Iterator[Span]:
    """The preview as it was read after the write became unknown."""
    yield from step_lines.for_admin(confirmation, words)
    if not (at := confirmation.outcome.read_at):
        return
    now = confirmation.outcome.now
    if now is None:
        yield Span("\n\n" + words("The record could not be read at {time}:", time=at) + "\n", "italic")
        yield remark(confirmation.outcome.read_error, words)
        return
    yield Span("\n\n" + words("The record now (read at {time}):", time=at), "italic")
    yield from drawing.lines(drawing.record_rows(now, words))


def remark(text: str, words: Words) -> Span:
    """A receipt, a reason or a refusal. Those of its lines that are the program's own are translated."""
    lines = text.split("\n")
    is_plain = all(reasons.is_own(line) or drawing.is_harmless(line) for line in lines)
    known = (
        words(caps.LEFT) + one.removeprefix(caps.LEFT) if one.startswith(caps.LEFT) else words.known(one)
        for one in lines
    )
    return Span(visible("\n".join(known), keep_lines=True), "quoted" if is_plain else "value")


def describe(
    proposal: Proposal,
    words: Words,
    audience: Audience = Audience.APPROVER,
    zone: tzinfo = UTC,
    *,
    is_finished: bool = False,
) -> Iterator[Span]:
    """The sentence or the title, every argument that it leaves out, and the record as it was when the card was made."""
    drawn = drawing.draw(proposal, words, zone, is_finished=is_finished)
    yield from drawn.sentence or [Span(drawn.title, "bold")]
    yield from drawing.lines([*drawn.names, *drawn.rows])
    if not is_finished:
        yield from marks.warnings(proposal.doubts, words, for_requester=audience in _ASKED_IT)
    if drawn.record:
        # A card stays in the chat, so its heading must be as true after the write as before it.
        heading = words("Before this change:") if audience in _ASKED_IT else words("The record before this action:")
        yield from (Span(f"\n\n{heading}", "italic"), *drawing.lines(drawn.record))


def asked_by(writes: Sequence[Confirmation], words: Words) -> Iterator[Span]:
    """Heads an approver's card."""
    is_open = any(one.state in MOVES for one in writes)
    yield Span((words("🔐 Approval needed. Asked by:") if is_open else words("🔐 Asked by:")) + " ")
    yield from (*_requester(writes[0]), Span("\n"))


def _requester(confirmation: Confirmation) -> list[Span]:
    return [Span(visible(confirmation.proposal.requester), "value"), Span(f" (id {confirmation.user_id})\n")]


def _heading(confirmation: Confirmation, audience: Audience, words: Words) -> Iterator[Span]:
    if audience is Audience.APPROVER:
        yield from asked_by([confirmation], words)
    elif audience is Audience.ADMIN:
        yield Span(words("⚠️ The outcome of this action was unknown. Did it take effect? Asked by:") + " ")
        yield from (*_requester(confirmation), Span(words("Reference:") + " "), Span(confirmation.id, "value"))
        yield from (*drawing.lines(drawing.record_rows(confirmation.proposal.bound, words)), Span("\n\n"))


def labels(proposal: Proposal, words: Words) -> tuple[str, str]:
    """Of the buttons that confirm and decline."""
    own = {name: in_language(label, words.wanted) for name, label in proposal.buttons.items()}
    return own.get("confirm") or words("Confirm"), own.get("decline") or words("Decline")


def _buttons(confirmation: Confirmation, audience: Audience, words: Words) -> Keyboard:
    proposal = confirmation.proposal

    def button(label: str, decision: Decision, style: Any = None) -> Button:
        return Button(label, CardButton(confirmation.id, decision), style)

    match confirmation.state, audience:
        case State.PENDING, Audience.REQUESTER:
            edit = [[button(words("Edit"), Decision.EDIT)]] if proposal.arguments else []
            confirm, decline = labels(proposal, words)
            return [[button(confirm, Decision.CONFIRM, "success"), button(decline, Decision.DECLINE, "danger")], *edit]
        case State.AWAITING_APPROVAL, Audience.FOLLOWER:
            return [[button(words("Take the request back"), Decision.DECLINE, "danger")]]
        case State.AWAITING_APPROVAL, Audience.APPROVER:
            approve = button(words("Approve"), Decision.APPROVE, "success")
            reject = button(words("Reject"), Decision.REJECT, "danger")
            return [[approve, reject], [button(words("Give a reason and decline"), Decision.REJECT_WITH_REASON)]]
        case State.UNKNOWN, Audience.ADMIN:
            done = button(words("It was done"), Decision.WAS_DONE)
            again = [] if proposal.preview is None else [[button(words("Read the record again"), Decision.READ_AGAIN)]]
            return [[done, button(words("It was not done"), Decision.WAS_NOT_DONE)], *again]
    return []
