"""The messages that show a card: sending one to a reader, and keeping all of them up to date."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import tzinfo
from zoneinfo import ZoneInfo

from bot.chat.outgoing import Address, Card
from bot.config.schema import ADMIN
from bot.confirmations import cards, files, shared_cards
from bot.locales.words import Words, words_for
from bot.runtime.config import Person
from bot.runtime.transactions import LockedConversation
from storage import confirmations, conversations, users
from storage.confirmation_records import UNDER_WAY, Audience, CardCopy, Confirmation, Outcome, State
from storage.confirmations import EDIT_QUESTION
from storage.database import Queries
from storage.outbox import Priority


def draw(
    writes: Sequence[Confirmation], audience: Audience, words: Words, zone: tzinfo, start: int | None = None
) -> Card:
    if cards.card_of(writes[0], audience) == writes[0].id:
        return cards.card(writes[0], audience, words, zone)
    return shared_cards.card(writes, audience, words, zone, start)


async def beside(chat: LockedConversation, write: Confirmation) -> list[Confirmation]:
    """All the writes on its requester's card."""
    return [write] if write.card_id == write.id else await confirmations.named(chat.tx, write.card_id)


async def show(
    chat: LockedConversation,
    writes: Sequence[Confirmation],
    audience: Audience,
    reader: Person,
    at: Address | None = None,
) -> None:
    """Sends a new copy of the card, by default to the reader's private chat."""
    at = at or Address(reader.id)
    copy = CardCopy(audience, at.chat_id, at.thread_id, reader.user.language)
    await confirmations.add_copy(chat.tx, cards.card_of(writes[0], audience), copy)
    zone = ZoneInfo(reader.user.timezone) if reader.user.timezone else chat.config.zone
    await chat.send(draw(writes, audience, reader.words, zone), to=at)
    for write in writes:
        await files.pass_on(chat, write, audience, at)


async def of_writes(
    db: Queries, writes: Sequence[Confirmation], only: Confirmation | None = None
) -> list[tuple[CardCopy, list[Confirmation]]]:
    """Each copy of a card that shows any of them, and which. With `only`, no admin's copy of another write."""
    ids = {id_ for one in writes for id_ in (one.card_id, one.approval_card_id) if id_}
    ids |= {one.id for one in ([only] if only else writes)}
    return [
        (copy, shown)
        for card_id in sorted(ids)
        for copy in await confirmations.copies(db, card_id)
        if (shown := [one for one in writes if cards.card_of(one, copy.audience) == card_id])
    ]


async def zone_of(db: Queries, writes: Sequence[Confirmation], copy: CardCopy, otherwise: tzinfo) -> tzinfo:
    is_requesters = copy.audience in (Audience.REQUESTER, Audience.FOLLOWER)
    own = (await users.get(db, writes[0].user_id if is_requesters else copy.chat_id)).timezone
    return ZoneInfo(own) if own else otherwise


async def refresh(chat: LockedConversation, write: Confirmation, writes: Sequence[Confirmation] = ()) -> None:
    for copy, shown in await of_writes(chat.tx, writes or await beside(chat, write), write):
        is_own = copy.audience is Audience.REQUESTER
        zone = chat.zone if is_own else await zone_of(chat.tx, shown, copy, chat.config.zone)
        card = draw(await _as_seen_by(chat, shown, copy), copy.audience, words_for(copy.language), zone)
        await chat.services.outbox.update(chat.tx, Address(copy.chat_id, copy.thread_id), card, _priority(shown))


def _priority(shown: Sequence[Confirmation]) -> Priority:
    if any(one.state in UNDER_WAY for one in shown):
        return Priority.PROGRESS
    has_expired = all(one.state is State.EXPIRED for one in shown)  # a rush's cards expire together
    return Priority.BULK if has_expired else Priority.RECEIPT


async def _as_seen_by(chat: LockedConversation, writes: list[Confirmation], copy: CardCopy) -> list[Confirmation]:
    """An approver or admin who has lost the role learns how it ended, but gets no receipt or record."""
    approver = next(filter(None, (one.proposal.approver_role for one in writes)), None)  # /forget may have emptied some
    role = {Audience.APPROVER: approver, Audience.ADMIN: ADMIN}.get(copy.audience)
    if not role or role in chat.config.person(await users.get(chat.tx, copy.chat_id)).roles:
        return writes
    with_a_record = (State.DONE, State.PARTIAL, State.UNKNOWN)
    return [replace(one, outcome=Outcome()) if one.state in with_a_record else one for one in writes]


async def send_news(chat: LockedConversation, writes: Sequence[Confirmation]) -> None:
    """Editing an old card gives no notification, and a long one has no room for every receipt."""
    words, zone = chat.words, chat.zone
    if chat.person.user.blocked:
        return
    if writes[0].card_id == writes[0].id:
        if writes[0].outcome.is_late:
            await chat.send(cards.news(writes[0], words, zone))
        return
    is_crowded = shared_cards.needs_news(writes, words, zone)
    if news := [one for one in writes if (one.outcome.is_late or is_crowded) and not one.outcome.is_announced]:
        await chat.send(shared_cards.news(news, words, zone) if len(news) > 1 else cards.news(news[0], words, zone))
    for one in news:
        if not one.is_unreadable:
            one.outcome = replace(one.outcome, is_announced=True)
            await confirmations.save(chat.tx, one, if_state=one.state)


async def close_edit_question(chat: LockedConversation, card_id: str) -> None:
    """Once anything on the card is decided, the question about it is out of date."""
    prompt = chat.conversation.prompt
    if prompt and (prompt.kind, prompt.token) == (EDIT_QUESTION, card_id):
        await end_edit_question(chat, card_id)
        await conversations.save_prompt(chat.tx, chat.conversation, replace(prompt, token=""))


async def end_edit_question(chat: LockedConversation, card_id: str, answer: str = "") -> None:
    question = cards.edit_question(card_id, f"✏️ {answer or chat.words('Edit')}")
    await chat.services.outbox.update(chat.tx, chat.address, question)
