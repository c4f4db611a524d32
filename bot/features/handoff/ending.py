"""The ways in which a hand-off ends. Each tells the user, the staff and the model, in one commit."""

from dataclasses import dataclass

from bot.chat.buttons import EndHandoffButton
from bot.chat.incoming import IncomingMessage, Tap
from bot.features.handoff import messages, starting
from bot.features.handoff.messages import HANDOFF, Purpose, Reference
from bot.features.handoff.relaying import HAS_ENDED, STAFF_ONLY, lock_handed_off, lock_own, replied_to
from bot.locales.words import phrase
from bot.runtime.alerts import alert_admins
from bot.runtime.events import NotDelivered
from bot.runtime.queued import News
from bot.runtime.services import Services
from bot.runtime.transactions import LockedConversation
from storage import handoffs, inbox
from storage.clock import NEVER
from storage.database import Transaction
from storage.handoffs import Handoff, State
from tools.values import to_json

_TOLD_LINES = 200
_TOLD_CHARACTERS = 12_000


@dataclass(frozen=True, slots=True)
class _Ending:
    for_model: str
    for_user: str | None
    for_staff: str | None
    may_reopen: bool = False


_BOT_IS_BACK = phrase("You are talking to the bot again.")
_HANDED_BACK = _Ending("Staff handed the chat back.", _BOT_IS_BACK, phrase("Handed back to the bot."))
_USER_LEFT = _Ending("The user ended it.", _BOT_IS_BACK, phrase("The user has gone back to the bot."))
_TURNED_OFF = _Ending("The operator turned hand-offs off.", _BOT_IS_BACK, HAS_ENDED)
_NOBODY_CAME = _Ending(
    "Nobody came. Staff have the messages, and may still reply.",
    phrase("Sorry, nobody is available just now. Staff have your messages and may still reply. Meanwhile, I am here."),
    phrase("Nobody answered in time, so the bot has taken over. A reply will still reach them."),
    may_reopen=True,
)
_IDLE = _Ending(
    "It fell silent.",
    phrase("It has been quiet for a while, so you are talking to the bot again. /human calls a person."),
    phrase("It has been quiet for a while, so the bot has taken over. A reply will still reach them."),
    may_reopen=True,
)
_NO_GROUP = _Ending(
    "Staff could not be reached, and may not have seen the messages.",
    phrase("Sorry, I cannot reach a person just now. You are talking to the bot again."),
    None,
)
_NO_USER = _Ending(
    "The user could not be reached.",
    None,
    phrase("That was not delivered: they may have blocked the bot. It has ended."),
)


async def _end(chat: LockedConversation, handoff: Handoff, ending: _Ending) -> bool:
    tx = chat.tx
    if handoff.state is State.LAPSED or not await handoffs.move(tx, handoff, State.LAPSED, None):
        return False
    if not ending.may_reopen:
        await handoffs.remove(tx, handoff.user_id)
    news = {"handoff_ended": ending.for_model, "said_meanwhile": await _transcript(chat)}
    await inbox.add(tx, chat.conversation.id, inbox.Kind.NEWS, News(to_json(news), HANDOFF))
    await handoffs.erase_lines(tx, handoff.user_id)
    if ending.for_user and chat.config.admits(chat.person):
        await chat.say(ending.for_user)
    if ending.for_staff:
        await messages.note_to_staff(chat, handoff, ending.for_staff)
    return True


async def _transcript(chat: LockedConversation) -> list[dict[str, str]]:
    """Its end, if it is long, and nothing from before a /new."""
    generation, room = chat.conversation.generation, _TOLD_CHARACTERS
    lines = await handoffs.last_lines(chat.tx, chat.person.id, since_generation=generation, limit=_TOLD_LINES + 1)
    told: list[dict[str, str]] = []
    for line in reversed(lines):
        if (room := room - len(line.text)) < 0 or len(told) == _TOLD_LINES:
            told.append({"note": "Earlier messages are left out."})
            break
        told.append({line.speaker: line.text})
    return told[::-1]


async def command(chat: LockedConversation, message: IncomingMessage) -> None:
    if chat.address.is_private:
        found = await lock_own(chat)
        if not (found and await _end(*found, _USER_LEFT)):
            await chat.say("You are already talking to the bot.")
    elif not (reference := await replied_to(chat, message)):
        await chat.say("Send /bot as a reply to one of the hand-off's messages.")
    elif refusal := await _hand_back(chat, reference.user_id):
        await chat.say(refusal)


async def on_tap(chat: LockedConversation, _tap: Tap, button: EndHandoffButton) -> str:
    if not chat.address.is_private:
        refusal = await _hand_back(chat, button.user_id, button.handoff_id)
        return chat.words(refusal) if refusal else ""
    found = await lock_own(chat)
    ended = found and found[1].id == button.handoff_id and await _end(*found, _USER_LEFT)
    return "" if ended else chat.words(HAS_ENDED)


async def _hand_back(staff: LockedConversation, user_id: int, handoff_id: int | None = None) -> str | None:
    """Returns why not."""
    if not staff.person.roles:
        return STAFF_ONLY
    found = await lock_handed_off(staff, user_id)
    return None if found and handoff_id in (None, found[1].id) and await _end(*found, _HANDED_BACK) else HAS_ENDED


async def end_overdue(services: Services) -> None:
    is_on = services.config.settings.handoff is not None
    for handoff in await handoffs.due(services.database, services.now() if is_on else NEVER):
        lapse = _NOBODY_CAME if handoff.state is State.WAITING else _IDLE
        async with services.database.transaction() as tx:
            chat = await LockedConversation.lock(services, tx, handoff.conversation_id)
            if is_on and handoff.state in handoffs.UNANNOUNCED:
                await starting.tell_of_delay(chat, handoff)
            else:
                await _end(chat, handoff, lapse if is_on else _TURNED_OFF)


async def on_undeliverable(services: Services, tx: Transaction, refused: NotDelivered) -> None:
    reference, chat_id = Reference.read(refused.key), refused.chat_id
    if not reference or reference.purpose == Purpose.NOTE:
        return
    if not (found := await messages.lock_referred(services, tx, reference)):
        return
    chat, handoff = found
    if chat_id == handoff.user_id:
        if reference.purpose == Purpose.COPY:
            await messages.note_to_staff(chat, handoff, phrase("A photo or file could not be passed on to them."))
        else:
            await _end(chat, handoff, _NO_USER)
    elif reference.purpose == Purpose.COPY:
        await chat.say("That photo or file could not be passed on.")
    else:
        await _end(chat, handoff, _NO_GROUP)
        alert = phrase("⚠️ A user called for a person, but I cannot write to the staff group {group}. Am I a member?")
        await alert_admins(services, tx, "staff group", 1800, alert, group=chat_id)
