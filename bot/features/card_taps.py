"""The chat's side of confirmations: taps on cards, an approver's reason, and /pending."""

from bot.chat.buttons import CardButton, Decision
from bot.chat.incoming import IncomingMessage, Tap
from bot.chat.outgoing import Notice, Span
from bot.confirmations import cards, endings, service, transitions
from bot.features import editing
from bot.locales.words import phrase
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
    words = tapper.words
    if not (found := await transitions.lock(tapper.services, tapper.tx, button.card_id)):
        return words("This button no longer works.")
    chat, confirmation = found  # `chat` is the requester's; the tapper may be an approver or an admin
    try:
        decided = await service.decide(chat, confirmation, tapper.person, button.decision)
    except service.NotTheirs:
        if service.audience_of(button.decision) is Audience.APPROVER and tapper.person.id == confirmation.user_id:
            return words("You cannot approve your own request.")
        return words("This is not for you to decide.")
    if await _is_a_new_copy(tapper, tap, button):
        await transitions.refresh(chat, decided or confirmation)
    if decided and decided.state is confirmation.state:  # such as Edit
        await _follow_up(tapper, chat, confirmation, button)
        return ""
    if decided and tapper.conversation.prompt == Prompt(_REASON, confirmation.id):
        await conversations.save_prompt(tapper.tx, tapper.conversation, None)  # or their next message is a reason
    return words(cards.STATE_WORDS[(decided or confirmation).state])


async def _follow_up(
    tapper: LockedConversation, chat: LockedConversation, confirmation: Confirmation, button: CardButton
) -> None:
    """For the buttons that decide nothing yet."""
    match button.decision:
        case Decision.EDIT:
            await editing.begin(chat, confirmation, button.argument)
        case Decision.READ_AGAIN:
            await transitions.ask_to_read_again(chat.tx, confirmation)
        case Decision.REJECT_WITH_REASON:
            await conversations.save_prompt(tapper.tx, tapper.conversation, Prompt(_REASON, confirmation.id))
            await tapper.send(Notice([Span(tapper.words("Send the reason. The requester will see it."))], reply="ask"))


async def _is_a_new_copy(tapper: LockedConversation, tap: Tap, button: CardButton) -> bool:
    """A send that had to be repeated leaves a copy whose id the bot learns only when it is tapped."""
    if not tap.message_id or button.argument is not None:  # those buttons are on the question of what to edit
        return False
    key = cards.card_key(button.card_id, service.audience_of(button.decision))
    return await outbox.note_card_message(tapper.tx, tap.address.chat_id, tap.message_id, key)


async def _take_reason(approver: LockedConversation, message: IncomingMessage) -> bool:
    prompt = approver.conversation.prompt
    if not (prompt and prompt.kind == _REASON and message.text) or message.is_edit:
        return False
    await conversations.save_prompt(approver.tx, approver.conversation, None)
    found = await transitions.lock(approver.services, approver.tx, prompt.id)
    if not found or not service.is_for(approver.person, Audience.APPROVER, found[1]):
        return False
    if await service.decide(*found, approver.person, Decision.REJECT, message.text[:_LONGEST_REASON]):
        await approver.say("Rejected, with your reason.")
    else:
        heading = Span(approver.words("That request had already been decided:") + " ")
        await approver.send(Notice([heading, *cards.outcome_of(found[1], approver.words)]))
    return True


async def _pending(chat: LockedConversation, _message: IncomingMessage) -> None:
    wanted = [
        (State.PENDING, Audience.REQUESTER),
        (State.AWAITING_APPROVAL, Audience.APPROVER),
        (State.AWAITING_APPROVAL, Audience.FOLLOWER),
        (State.UNKNOWN, Audience.ADMIN),
    ]
    waiting = [
        (confirmation, audience)
        for state, audience in wanted
        for confirmation in await confirmations.in_state(chat.tx, state)
        if service.is_for(chat.person, audience, confirmation)
    ]
    for listed, audience in waiting[:_MOST_PENDING]:
        # Under its lock, so that a decision made just now reaches this copy too.
        if found := await transitions.lock(chat.services, chat.tx, listed.id):
            await transitions.show(*found, audience, chat.person, chat.address)
            if audience is Audience.ADMIN:
                await transitions.ask_to_read_again(chat.tx, found[1])
    if not waiting:
        await chat.say("Nothing is waiting for you.")
    elif len(waiting) > _MOST_PENDING:
        await chat.say("{count} more are waiting. Decide these, then ask again.", count=len(waiting) - _MOST_PENDING)


async def _not_delivered(services: Services, tx: Transaction, refused: NotDelivered) -> None:
    card_id, audience = cards.read_key(refused.key)
    if audience == Audience.APPROVER:
        await endings.approver_unreachable(services, tx, card_id, refused.chat_id)


FEATURE = Feature(
    commands=[Command("pending", phrase("Show what is waiting for you"), _pending)],
    handlers=[OnTap(CardButton, _on_tap), OnEvent(NotDelivered, _not_delivered)],
    interceptors=[_take_reason],
    jobs=[Job(1, endings.expire_overdue)],
    personal_data=PersonalData(endings.forget),
)
