"""What comes of a reply's checks. Something made up goes back to the model once; after that it is marked."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from bot.confirmations import held_reads
from bot.conversation import advice, look_ups
from bot.conversation.checks import AnswerCheck, CallCheck, Checker
from bot.conversation.window import Window, told_by_program
from bot.gate.gate import Gate
from bot.gate.results import failure
from bot.grounding.ledger import ANSWER_CHECK
from bot.models.messages import Message, ToolCall, load_message
from bot.runtime import access
from bot.runtime.config import ActiveConfig, Person
from bot.runtime.transactions import ConversationSnapshot, LockedConversation
from bot.runtime.turn import Slot, Turn
from storage import findings, history
from storage.findings import MADE_UP, Finding, Kind
from tools.errors import Refused

_OLDER_MESSAGES = 500
_MOST_HELD = 5  # of one reply, since each sends a card


@dataclass(frozen=True, slots=True)
class Review:
    answer: AnswerCheck
    calls: Sequence[CallCheck]
    sent_back: frozenset[int] = frozenset()  # the places of those calls
    sends_answer_back: bool = False
    look_ups: tuple[ToolCall, ...] = ()  # reads that the program now makes for the model

    def told(self, index: int) -> str:
        """The result of a call that is sent back."""
        return advice.for_made_up_values(self.calls[index].made_up, records_follow=bool(self.look_ups))

    def passes(self, index: int) -> bool:
        return index not in self.sent_back and not self.calls[index].addresses


def checker(snapshot: ConversationSnapshot, history: Sequence[Message]) -> Checker:
    now = datetime.fromtimestamp(snapshot.now(), snapshot.zone)
    return Checker(snapshot.tool_set, history, snapshot.words.wanted, now)


async def of_reply(
    snapshot: ConversationSnapshot, window: Window, checker: Checker, text: str, calls: Sequence[ToolCall]
) -> Review:
    assert snapshot.turn
    found = await decide(snapshot.config, snapshot.person, checker, text, calls, snapshot.turn.sent_back)
    if window.summary and any(check.doubts or check.addresses for check in found.calls):
        checker = await _with_older_messages(snapshot, checker)
        return await decide(snapshot.config, snapshot.person, checker, text, calls, snapshot.turn.sent_back)
    return found


async def decide(
    config: ActiveConfig,
    person: Person,
    checker: Checker,
    text: str,
    calls: Sequence[ToolCall],
    sent_back: Collection[str],
) -> Review:
    """`sent_back` names what has had its second chance in this turn."""
    wanted = config.settings.checks
    # Words beside calls are shown only with a card.
    is_shown = not calls or any(call.name in checker.tool_set.writes for call in calls)
    answer = await checker.answer(config.secrets.hide(text)) if is_shown and wanted.answers else AnswerCheck()
    checks = await checker.calls(calls) if wanted.calls else [CallCheck()] * len(calls)
    if not (answer or any(check.made_up for check in checks)):
        return Review(answer, checks)
    # What the model read in a picture may well be right, and asking again would not show it.
    can_tell = not checker.sources.has_picture
    back = {i for i, call in enumerate(calls) if checks[i].made_up and can_tell and call.name not in sent_back}
    is_wrong = bool(answer.claims or (answer.figures and can_tell))
    if is_wrong and not calls and ANSWER_CHECK not in sent_back:
        return Review(answer, checks, sends_answer_back=True, look_ups=look_ups.for_answer(checker, person, answer))
    reads = look_ups.for_calls(checker, person, [(calls[i], doubt) for i in back for doubt in checks[i].made_up])
    made = {call.name for call in calls}
    return Review(answer, checks, frozenset(back), look_ups=tuple(one for one in reads if one.name not in made))


async def _with_older_messages(snapshot: ConversationSnapshot, checker: Checker) -> Checker:
    """A summary is the model's own words, so what it keeps must be traced to the messages that it replaced."""
    conversation = snapshot.conversation
    rows = await history.up_to(snapshot.services.database, conversation.id, conversation.history_after, _OLDER_MESSAGES)
    withdrawn = access.decode(conversation.withdrawn)
    older = [load_message(role, body) for role, body, audiences in rows if not access.decode(audiences) & withdrawn]
    return replace(checker, history=[*older, *checker.history])


def correction(found: AnswerCheck, number: int) -> Sequence[Message]:
    """The answer itself stays out of the history, where it would only be repeated."""
    return told_by_program(
        ANSWER_CHECK, f"check{number}", advice.for_made_up_answer(found.figures, found.claims, found.sums)
    )


async def send_answer_back(chat: LockedConversation, turn: Turn, review: Review) -> None:
    turn.sent_back.append(ANSWER_CHECK)
    turn.look_ups = list(review.look_ups)
    await chat.remember(*correction(review.answer, turn.id))
    await _note(chat, turn, "An answer was sent back", (*review.answer.figures, *review.answer.claims))


async def note_marks(chat: LockedConversation, turn: Turn, found: AnswerCheck) -> None:
    await _note(chat, turn, "An answer was shown with a warning", (*found.figures, *found.claims))


async def _note(chat: LockedConversation, turn: Turn, reason: str, made_up: Iterable[str], tool: str = "") -> None:
    if values := ", ".join(made_up):
        await findings.add(chat.tx, Finding(Kind.MADE_UP, chat.person.id, turn.id, reason, values, tool))


async def slots_for(chat: LockedConversation, turn: Turn, calls: Sequence[ToolCall], review: Review) -> list[Slot]:
    slots, turn.look_ups = [Slot(doubts=check.doubts) for check in review.calls], list(review.look_ups)
    for index, (call, check, slot) in enumerate(zip(calls, review.calls, slots, strict=True)):
        if check.made_up:
            fate = "A call was sent back" if index in review.sent_back else "A call went on, with its value in doubt"
            await _note(chat, turn, fate, (f"{one.argument}: {one.value}" for one in check.made_up), call.name)
        if index in review.sent_back:
            slot.content, slot.is_error = review.told(index), True
            turn.sent_back.append(call.name)
            gate = Gate.of(chat)
            values = ", ".join(doubt.value for doubt in check.made_up)
            gate.note_refusal(call.name, call.arguments, Refused(f"Sent back, since nobody gave: {values}", MADE_UP))
            await gate.commit_calls(chat)
        elif check.addresses and sum(bool(one.hold) for one in slots) >= _MOST_HELD:
            slot.content, slot.is_error = failure("Not run: too many calls wait for the user's tap.").content, True
        elif check.addresses:
            slot.hold = await held_reads.hold(chat, call, check.addresses)
    return slots
