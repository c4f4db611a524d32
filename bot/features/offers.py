"""A tap on an offer. It is only queued here: its call then passes the gate in a turn of its own."""

from datetime import UTC, datetime
from typing import Any

from bot.chat.buttons import OfferButton, pack
from bot.chat.incoming import Tap
from bot.confirmations import endings
from bot.confirmations.offers import decided_by
from bot.confirmations.reasons import NO_LONGER_AVAILABLE
from bot.conversation.taps import CHOSE_ANOTHER
from bot.runtime import access
from bot.runtime.config import ActiveConfig
from bot.runtime.feature import Feature, Job, OnTap, PersonalData
from bot.runtime.offers import LEFT_OUT
from bot.runtime.queued import Tapped
from bot.runtime.services import Services
from bot.runtime.transactions import LockedConversation
from storage import conversations, counters, inbox, offers
from storage.confirmation_records import NOTHING_CHANGED
from storage.database import Queries
from storage.offers import Choice, Stored
from tools.offers import LONGEST_SECONDS
from tools.values import to_json

_MOST_WAITING, _FEWEST_PER_MINUTE = 5, 30
_BATCH = 500  # rows deleted in one transaction


async def _on_tap(chat: LockedConversation, _tap: Tap, button: OfferButton) -> str:
    words = chat.words
    if button.index == LEFT_OUT:
        return words("There was no room for more buttons. Write to me what you are looking for.")
    stored = await offers.get(chat.tx, button.token)
    choice = next(iter(stored.offered.choices[button.index :]), None) if stored else None
    if not (stored and choice and choice.tool):
        return words("This button no longer works. Please ask me instead.")
    if not _is_theirs(chat, stored):
        return words("This button is for someone else.")
    if not stored.user_id and choice.tool not in chat.usable_tools:  # sent to a group, which the tool is not for
        own = await conversations.enter(chat.tx, chat.person.id, chat.person.id, 0)
        private = LockedConversation(chat.services, chat.tx, own, chat.person)
        return await _queue(private, stored, choice, button) or words("Please go on in our private chat.")
    return await _queue(chat, stored, choice, button)


def _is_theirs(chat: LockedConversation, stored: Stored) -> bool:
    is_in_their_group = not chat.address.is_private and stored.chat_id == chat.address.chat_id
    return stored.user_id == chat.person.id or (is_in_their_group and not stored.offered.is_personal)


async def _queue(chat: LockedConversation, stored: Stored, choice: Choice, button: OfferButton) -> str:
    """Returns why not, if it is not queued."""
    if why := await _why_stale(chat, stored, choice):
        return why
    tapped = Tapped(pack(button), choice.tool, to_json(choice.arguments), stored.offered.question)
    items = await inbox.waiting(chat.tx, chat.conversation.id)
    waiting = [item.read(Tapped) for item in items if item.kind == inbox.Kind.TAP]
    if waiting[-1:] == [tapped] or (not items and await _is_under_way(chat, tapped)):
        return chat.words("You have already chosen this.")
    if len(waiting) >= _MOST_WAITING or await _taps_too_often(chat):
        return chat.words("That is too many taps at once. Please wait a minute.")
    await endings.withdraw_pending(chat, CHOSE_ANOTHER)
    if chat.conversation.prompt:
        await conversations.save_prompt(chat.tx, chat.conversation, None)
    await inbox.add(chat.tx, chat.conversation.id, inbox.Kind.TAP, tapped)
    return ""


async def _taps_too_often(chat: LockedConversation) -> bool:
    """Counted apart from messages, so that leafing through results never costs anyone an answer."""
    if not (limit := chat.config.limits.user_messages_per_minute):
        return False
    counter = f"taps:{chat.person.id}:{int(chat.now() // 60)}"
    return await counters.add(chat.tx, chat.config.today(), counter, 1) > max(limit, _FEWEST_PER_MINUTE)


async def _is_under_way(chat: LockedConversation, tapped: Tapped) -> bool:
    if not (chat.turn and chat.turn.tap == tapped):
        return False
    return not any(one.state in NOTHING_CHANGED for one in await endings.untold(chat))  # such as declined just now


async def _why_stale(chat: LockedConversation, stored: Stored, choice: Choice) -> str:
    tool = chat.usable_tools.get(choice.tool)
    if not tool or not chat.viewer.may_see(access.decode(stored.offered.audiences)):
        return chat.words(NO_LONGER_AVAILABLE)
    if decided := await decided_by(chat, stored.offered.question):
        return decided
    is_old = chat.now() - stored.created_at > min(choice.seconds or LONGEST_SECONDS, _lifetime(chat.config))
    if is_old or not tool.matches(choice.fingerprint):
        return chat.words("This button no longer works. Please ask me instead.")
    return ""


def _lifetime(config: ActiveConfig) -> float:
    return min(LONGEST_SECONDS, config.settings.retention.history_days * 86_400 or LONGEST_SECONDS)


async def purge(services: Services) -> None:
    now, purged = services.now(), _BATCH
    while purged == _BATCH:
        async with services.database.transaction() as tx:
            purged = await offers.purge(tx, now - _lifetime(services.config), _BATCH)
    async with services.database.transaction() as tx:  # later, since a write may wait long for its approver
        await offers.purge_decisions(tx, now - 3 * LONGEST_SECONDS)


async def _export(db: Queries, user_id: int) -> dict[str, Any]:
    """Only what the chat showed: the values behind a button are a tool's raw result."""
    shown = [
        {
            "at": datetime.fromtimestamp(one.created_at, UTC).isoformat(timespec="seconds"),
            "buttons": [choice.label for choice in one.offered.choices],
        }
        for one in await offers.of_user(db, user_id)
    ]
    return {"offers": shown} if shown else {}


FEATURE = Feature(
    handlers=[OnTap(OfferButton, _on_tap)], jobs=[Job(3600, purge)], personal_data=PersonalData(offers.erase, _export)
)
