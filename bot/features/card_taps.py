"""The chat's side of confirmations: taps on cards, an approver's reason, and /pending."""

from bot.chat.buttons import CardButton, Decision
from bot.chat.incoming import IncomingMessage, Tap
from bot.chat.outgoing import Notice, Span
from bot.confirmations import cards, copies, endings, same_record, service, transitions
from bot.features import editing
from bot.locales.words import Words, phrase
from bot.runtime.events import NotDelivered
from bot.runtime.feature import Command, Feature, Job, OnEvent, OnTap, PersonalData
from bot.runtime.services import Services
from bot.runtime.transactions import LockedConversation
from storage import confirmations, conversations, outbox
from storage.confirmation_records import Audience, Confirmation, State
from storage.conversations import Prompt
from storage.database import Transaction

_REASON = "reason"  # a prompt
_LONGEST_REASON = 500
_MOST_PENDING = 20


async def _on_tap(tapper: LockedConversation, tap: Tap, button: CardButton) -> str:
    words, decision = tapper.words, button.decision
    if not (found := await transitions.lock_card(tapper.services, tapper.tx, button.card_id)):
        return words("This button no longer works.")
    chat, named = found  # `chat` is the requester's; the tapper may be an approver or an admin
    if decision is Decision.ONE_BY_ONE:  # for whoever may decide on that card
        decision = Decision.EDIT if named[0].card_id == button.card_id else Decision.REJECT_WITH_REASON
    audience = service.audience_of(decision)
    if not (writes := service.meant_by(button.card_id, decision, named)):
        return _toast(named, words)
    try:
        decided = await service.decide_all(chat, writes, tapper.person, decision)
    except service.NotTheirs:
        if audience is Audience.APPROVER and tapper.person.id == writes[0].user_id:
            return words("You cannot approve your own request.")
        return words("This is not for you to decide.")
    if await _is_a_new_copy(tapper, tap, button, cards.card_of(writes[0], audience), audience):
        await copies.refresh(chat, (decided or writes)[0])
    if decided and cards.waits_for(decided[0], audience):  # such as Edit
        if button.decision is Decision.ONE_BY_ONE:
            card = copies.draw(writes, audience, words, tapper.zone, start=button.argument or 0)
            await tapper.services.outbox.update(tapper.tx, tapper.address, card)
        else:
            await _follow_up(tapper, chat, decided, tap, button)
        return ""
    if decision is Decision.EDIT and await editing.is_on_question(tapper, tap, writes[0].card_id):
        await copies.end_edit_question(tapper, writes[0].card_id)
    if decided and tapper.conversation.prompt in [
        Prompt(_REASON, one) for one in (button.card_id, decided[0].approval_card_id)
    ]:
        await conversations.save_prompt(tapper.tx, tapper.conversation, None)  # or their next message is a reason
    return _toast(decided or writes, words)


def _toast(writes: list[Confirmation], words: Words) -> str:
    if len({one.state for one in writes}) > 1:
        return words("This has already been decided.")
    return cards.state_of(writes[0], words, Audience.REQUESTER)[0].text


async def _follow_up(
    tapper: LockedConversation, chat: LockedConversation, writes: list[Confirmation], tap: Tap, button: CardButton
) -> None:
    """For the buttons that decide nothing yet."""
    match button.decision:
        case Decision.EDIT:
            await editing.on_tap(chat, writes, tap, button)
        case Decision.READ_AGAIN:
            await transitions.ask_to_read_again(chat.tx, writes[0])
        case Decision.REJECT_WITH_REASON:
            await conversations.save_prompt(tapper.tx, tapper.conversation, Prompt(_REASON, button.card_id))
            await tapper.send(Notice([Span(tapper.words("Send the reason. The requester will see it."))], reply="ask"))


async def _is_a_new_copy(
    tapper: LockedConversation, tap: Tap, button: CardButton, card_id: str, audience: Audience
) -> bool:
    """A send that had to be repeated leaves a copy whose id the bot learns only when it is tapped."""
    is_on_question = button.decision is Decision.EDIT and (button.argument is not None or button.card_id != card_id)
    if not tap.message_id or is_on_question:
        return False
    key = cards.card_key(card_id, audience)
    return await outbox.note_card_message(tapper.tx, tap.address.chat_id, tap.message_id, key)


async def _take_reason(approver: LockedConversation, message: IncomingMessage) -> bool:
    prompt = approver.conversation.prompt
    if not (prompt and prompt.kind == _REASON and message.text) or message.is_edit:
        return False
    await conversations.save_prompt(approver.tx, approver.conversation, None)
    found = await transitions.lock_card(approver.services, approver.tx, prompt.id)
    if not found or not service.is_for(approver.person, Audience.APPROVER, found[1][0]):
        return False
    if await service.decide_all(*found, approver.person, Decision.REJECT, message.text[:_LONGEST_REASON]):
        await approver.say("Rejected, with your reason.")
    elif len(found[1]) > 1:
        await approver.say("This has already been decided.")
    else:
        heading = Span(approver.words("That request had already been decided:") + " ")
        await approver.send(Notice([heading, *cards.outcome_of(found[1][0], approver.words, zone=approver.zone)]))
    return True


async def _pending(chat: LockedConversation, _message: IncomingMessage) -> None:
    wanted = [
        (State.PENDING, Audience.REQUESTER),
        (State.AWAITING_APPROVAL, Audience.APPROVER),
        (State.AWAITING_APPROVAL, Audience.FOLLOWER),
        (State.UNKNOWN, Audience.ADMIN),
    ]
    waiting = {
        (cards.card_of(one, audience), audience): None
        for state, audience in wanted
        for one in await confirmations.in_state(chat.tx, state)
        if service.is_for(chat.person, audience, one) and not _is_still_to_be_asked(one)
    }
    for card_id, audience in list(waiting)[:_MOST_PENDING]:
        # Under its lock, so that a decision made just now reaches this copy too.
        if found := await transitions.lock_card(chat.services, chat.tx, card_id):
            await copies.show(*found, audience, chat.person, chat.address)
            if audience is Audience.ADMIN:
                await transitions.ask_to_read_again(chat.tx, found[1][0])
    if not waiting:
        await chat.say("Nothing is waiting for you.")
    elif len(waiting) > _MOST_PENDING:
        await chat.say("{count} more are waiting. Decide these, then ask again.", count=len(waiting) - _MOST_PENDING)


def _is_still_to_be_asked(write: Confirmation) -> bool:
    """The approvers are asked once the rest of its card has been checked."""
    return write.state is State.AWAITING_APPROVAL and write.card_id != write.id and not write.approval_card_id


async def _not_delivered(services: Services, tx: Transaction, refused: NotDelivered) -> None:
    card_id, audience = cards.read_key(refused.key)
    if audience == Audience.APPROVER:
        await endings.approver_unreachable(services, tx, card_id, refused.chat_id)


FEATURE = Feature(
    commands=[Command("pending", phrase("Show what is waiting for you"), _pending)],
    handlers=[OnTap(CardButton, _on_tap), OnEvent(NotDelivered, _not_delivered)],
    interceptors=[_take_reason],
    tasks=[same_record.READ_AFTER],
    jobs=[Job(1, endings.expire_overdue)],
    personal_data=PersonalData(endings.forget),
)
