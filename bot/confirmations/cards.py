"""The words and buttons of a card. All of it is the program's, made from what is stored."""

from collections.abc import Iterator
from typing import Any

from bot.chat.buttons import CardButton, Decision
from bot.chat.outgoing import Button, Card, Keyboard, Notice, Span
from bot.chat.text import visible
from bot.confirmations import files, marks, step_lines
from bot.locales.words import Words, phrase
from storage.confirmation_records import Audience, Confirmation, Proposal, State
from tools.errors import Refused
from tools.template import Placeholder, Template
from tools.values import as_text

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
    "changed": phrase("⚠️ The record has changed since the last card, so nothing ran. Check it again."),
    "repeated": phrase("⚠️ Someone else ran the same action after the last card was shown, so nothing ran."),
}
_REPEATS = {
    State.DONE: phrase("⚠️ An identical action was already done in the last 24 hours."),
    State.PARTIAL: phrase("⚠️ An identical action was partly done in the last 24 hours."),
    State.UNKNOWN: phrase("⚠️ An identical action was tried in the last 24 hours, and its outcome is unknown."),
}
_RESTORED = phrase("⚠️ I have lost my record of some recent actions. Make sure that this was not done already.")


def card_key(card_id: str, audience: Audience) -> str:
    """Names the messages that show a card to one audience."""
    return f"{card_id}:{audience}"


def read_key(key: str) -> tuple[str, str]:
    """The card's id and the audience, if the key is a card's."""
    card_id, _, audience = key.partition(":")
    return card_id, audience


def card(confirmation: Confirmation, audience: Audience, words: Words) -> Card:
    proposal = confirmation.proposal
    body = [*_heading(confirmation, proposal, audience, words), *describe(proposal, words, audience)]
    if proposal.approver_role and audience is Audience.REQUESTER:
        body.append(
            Span("\n\n" + words("After you confirm, it needs approval by: {role}", role=proposal.approver_role))
        )
    buttons = _buttons(confirmation, proposal, audience, words)
    waits_for_reader = bool(buttons) and audience is not Audience.FOLLOWER
    outcome = [] if waits_for_reader else [Span("\n\n"), *outcome_of(confirmation, words, audience)]
    if audience is Audience.ADMIN:
        outcome[:0] = record_now(confirmation, words)
    return Card(card_key(confirmation.card_id, audience), body, outcome, buttons)


def outcome_of(confirmation: Confirmation, words: Words, audience: Audience = Audience.REQUESTER) -> list[Span]:
    outcome = confirmation.outcome
    spans = [Span(words(STATE_WORDS[confirmation.state]), "bold")]
    if confirmation.state is State.AWAITING_APPROVAL and audience is Audience.REQUESTER:
        spans.append(Span(" " + words("You can keep chatting; /pending lets you take it back.")))
    if outcome.why:
        spans.append(Span(f" {words(outcome.why)}"))
    if outcome.text:
        spans += [Span("\n"), remark(outcome.text, words)]
    if audience is not Audience.ADMIN:  # whose card has them in more detail
        spans += step_lines.summary(confirmation, words)
    if outcome.by and audience in (Audience.APPROVER, Audience.ADMIN):
        spans += [Span("\n" + words("Decided by:") + " "), Span(visible(outcome.by), "value")]
    return spans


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
    yield from _record(now)


def remark(text: str, words: Words) -> Span:
    """A receipt, a reason or a refusal. Those of its lines that are the program's own are translated."""
    return Span(visible("\n".join(map(words.known, text.split("\n"))), keep_lines=True), "value")


def describe(proposal: Proposal, words: Words, audience: Audience = Audience.APPROVER) -> Iterator[Span]:
    """The sentence or the title, every argument that it leaves out, and the record as it was when the card was made."""
    return files.named(_described(proposal, words, audience), proposal, words)


def _described(proposal: Proposal, words: Words, audience: Audience) -> Iterator[Span]:
    source = proposal.sentences.get(words.wanted) or next(iter(proposal.sentences.values()), None)
    sentence = Template(source) if source else None
    if not sentence:
        yield Span(proposal.title, "bold")
    for piece in sentence.pieces if sentence else ():
        if isinstance(piece, str):
            yield Span(piece, "bold")
        else:
            yield from _value(_filled(piece, proposal.shown), in_sentence=True)
            yield from marks.mark(proposal.doubts, piece.name.partition(".")[0])
    for name, value in proposal.arguments.items():
        if not sentence or name not in sentence.names:
            yield from (*_fields({name: value}), *marks.mark(proposal.doubts, name))
    for_requester = audience in (Audience.REQUESTER, Audience.FOLLOWER)
    yield from marks.warnings(proposal.doubts, words, for_requester=for_requester)
    if proposal.preview is not None:
        # A card stays in the chat, so its heading must be as true after the write as before it.
        yield Span("\n\n" + words("The record before this action:"), "italic")
        yield from _record(proposal.preview)


def _record(record: Any) -> Iterator[Span]:
    return _fields(record) if isinstance(record, dict) else _labelled("", record)


def _filled(placeholder: Placeholder, shown: dict[str, Any]) -> Any:
    try:
        return placeholder.fill(shown)
    except Refused:  # a previewed value that its format would round
        return placeholder.find(shown)


def _fields(values: dict[str, Any]) -> Iterator[Span]:
    for name, value in values.items():
        yield from _labelled(f"{visible(name)}: ", value)


def _labelled(label: str, value: Any) -> Iterator[Span]:
    yield Span(f"\n{label}", "quoted")
    yield from _value(value, in_sentence=False)


def _value(value: Any, *, in_sentence: bool) -> Iterator[Span]:
    if isinstance(value, list) and value:
        for item in value:
            yield Span("\n• ")
            yield _literal(item, keep_lines=False)
        if in_sentence:
            yield Span("\n")
    else:
        yield _literal(value, keep_lines=not in_sentence)


def _literal(value: Any, *, keep_lines: bool) -> Span:
    text = "—" if value is None else as_text(value)
    # Quotes show blanks at either end, which Telegram would trim.
    return Span(visible(text if text and text == text.strip() else f'"{text}"', keep_lines=keep_lines), "value")


def _heading(confirmation: Confirmation, proposal: Proposal, audience: Audience, words: Words) -> Iterator[Span]:
    if audience in (Audience.APPROVER, Audience.ADMIN):
        if audience is Audience.APPROVER:
            yield Span(words("🔐 Approval needed. Asked by:") + " ")
        else:
            yield Span(words("⚠️ The outcome of this action was unknown. Did it take effect? Asked by:") + " ")
        yield Span(visible(proposal.requester), "value")
        yield Span(f" (id {confirmation.user_id})\n")
        if audience is Audience.ADMIN:
            yield from (Span(words("Reference:") + " "), Span(confirmation.id, "value"))
        yield from _fields({k: v for k, v in proposal.bound.items() if audience is Audience.ADMIN})
        yield Span("\n\n" if audience is Audience.ADMIN else "\n")
    elif proposal.replaces:
        yield Span(words(_REPLACES[proposal.replaces]) + "\n\n")
    if proposal.repeats:
        yield Span(words(_REPEATS[proposal.repeats]) + "\n\n")
    elif proposal.restored:
        yield Span(words(_RESTORED) + "\n\n")


def _buttons(confirmation: Confirmation, proposal: Proposal, audience: Audience, words: Words) -> Keyboard:
    def button(label: str, decision: Decision, style: Any = None) -> Button:
        return Button(label, CardButton(confirmation.card_id, decision), style)

    match confirmation.state, audience:
        case State.PENDING, Audience.REQUESTER:
            edit = [[button(words("Edit"), Decision.EDIT)]] if proposal.arguments else []
            decline = button(words("Decline"), Decision.DECLINE, "danger")
            return [[button(words("Confirm"), Decision.CONFIRM, "success"), decline], *edit]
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
