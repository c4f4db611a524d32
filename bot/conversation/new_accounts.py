"""Calls that wait for an account: the program shows the card that makes one, and lets them go on after it."""

from dataclasses import dataclass
from typing import Any

from bot.confirmations import service
from bot.confirmations.accounts import NOT_SHOWN_YET
from bot.conversation import reports
from bot.gate.accounts import ACCOUNT, creating_tool
from bot.gate.gate import Gate, check_account
from bot.gate.results import failure
from bot.locales.words import phrase
from bot.runtime import access
from bot.runtime.alerts import alert_admins
from bot.runtime.events import DetailNeeded
from bot.runtime.feature import NoBody, Task
from bot.runtime.queued import News
from bot.runtime.transactions import ConversationSnapshot, LockedConversation
from bot.runtime.turn import Slot, Source, Turn
from storage import confirmations, inbox
from storage.confirmation_records import Call, Confirmation, Proposal, State
from tools.errors import Refused, ToolError
from tools.wording import in_language


def next_task(chat: LockedConversation, untold: list[Confirmation]) -> tuple[Task[Any, Any], object] | None:
    """The task and its body. None if no call waits for an account, or its card is still open."""
    turn = chat.turn
    if not (turn and any(slot.needs == ACCOUNT for slot in turn.slots)):
        return None
    cards = [one for one in untold if one.call == _call(turn)]
    if not cards:
        return None if chat.person.user.account else (_OFFER, None)
    return None if cards[-1].state is State.PENDING else (_GO_ON, cards[-1])


def _call(turn: Turn) -> Call:
    """No call of the model's has this key."""
    return Call(turn.id, turn.call_key(-1))


async def _propose(snapshot: ConversationSnapshot, _body: object) -> tuple[Gate, Proposal | ToolError]:
    gate = Gate.of(snapshot)
    if not (tool := gate.tools.get(creating_tool(snapshot.config) or "")):
        return gate, Refused("The user has no account.")
    try:
        with snapshot.activity():
            return gate, await gate.propose(tool, {})
    except ToolError as error:
        return gate, error


async def _show_card(chat: LockedConversation, proposed: tuple[Gate, Proposal | ToolError]) -> None:
    assert chat.turn
    gate, found = proposed
    await gate.commit(chat)
    try:
        if isinstance(found, ToolError):
            raise found
        await service.propose(chat, gate.tools[found.tool], found, _call(chat.turn))
    except ToolError as error:
        advice = " Make the call again." if chat.person.user.account else ""
        await _give_up(chat, f"Not run: it needs an account, and none was made. {error.message}{advice}")


@dataclass(frozen=True, slots=True)
class _Ended:
    card: Confirmation
    gate: Gate | None  # which has looked the account up


async def _look_again(snapshot: ConversationSnapshot, card: Confirmation) -> _Ended:
    """A write that failed may have failed because there is an account by now."""
    if card.state not in (State.DONE, State.PARTIAL, State.FAILED, State.UNKNOWN):
        return _Ended(card, None)
    with snapshot.activity():
        return _Ended(card, await check_account(snapshot))


async def _go_on(chat: LockedConversation, ended: _Ended) -> None:
    """With an account, the waiting calls are taken up as after any other detail."""
    card, turn = ended.card, chat.turn
    assert turn
    if ended.gate:
        await ended.gate.commit(chat)
    await confirmations.mark_told(chat.tx, card)
    turn.sources.append(Source(in_language(card.proposal.titles or card.proposal.title, chat.words.wanted), card.state))
    if chat.person.user.account:
        if card.state is State.DONE:
            news = News(reports.bare_report(card), audiences=access.encode(access.ANYONE))
            await inbox.add(chat.tx, chat.conversation.id, inbox.Kind.NEWS, news)
    elif card.state is State.DONE:
        await _give_up(chat, f"Not run. {NOT_SHOWN_YET}")
        if ended.gate and ended.gate.lookup:
            alert = phrase("⚠️ An account was made for user {user}, but the lookup of accounts does not find it.")
            await alert_admins(chat.services, chat.tx, "new account", 3600, alert, user=chat.person.id)
    else:
        turn.ends_quietly |= card.state in (State.EXPIRED, State.WITHDRAWN)  # nobody is waiting for an answer
        told = reports.report(card, as_news=True).content
        await _give_up(chat, f"Not run: the user has no account. They were asked to have one made: {told}")


async def _give_up(chat: LockedConversation, why: str) -> None:
    turn = chat.turn
    assert turn
    refused = failure(why).content
    turn.slots = [Slot(refused, is_error=True, is_write=True) if one.needs == ACCOUNT else one for one in turn.slots]
    if needed := next((slot.needs for slot in turn.slots if slot.needs), None):  # its question had to wait
        await chat.services.features.publish(chat.services, chat.tx, DetailNeeded(chat, needed))


_OFFER = Task("offer account", NoBody, _propose, _show_card)
_GO_ON = Task("account made", Confirmation, _look_again, _go_on)
