"""What reminders and watches share: how they reach a user and the model, how they show a time, and cancelling."""

from collections.abc import Awaitable, Callable, Sequence
from datetime import datetime
from typing import Any

from bot.chat.buttons import ButtonData
from bot.chat.outgoing import Button, Notice, Span
from bot.config.fields import zone_label
from bot.gate.builtin import BuiltinAction
from bot.runtime import access
from bot.runtime.access import ANYONE, Audiences
from bot.runtime.queued import News
from bot.runtime.services import Services
from bot.runtime.transactions import ConversationSnapshot, LockedConversation
from storage import conversations, inbox
from storage.database import Transaction
from tools.errors import Refused
from tools.values import to_json

_BUTTONS_IN_A_ROW = 3


class CancelAction(BuiltinAction):
    schema = {"properties": {"id": {"type": "integer", "minimum": 1, "maximum": 2**53}}, "required": ["id"]}

    def __init__(self, noun: str, cancel: Callable[[LockedConversation, int], Awaitable[object]]) -> None:
        self.description, self._noun, self._cancel = f"Cancel a {noun}.", noun, cancel

    async def apply(self, chat: LockedConversation, arguments: dict[str, Any], prepared: None) -> Any:
        if not await self._cancel(chat, arguments["id"]):
            raise Refused(f"The user has no {self._noun} with that id.")
        return {"note": "Cancelled, and the user has been told."}


async def lock_private_chat(services: Services, tx: Transaction, user_id: int) -> LockedConversation:
    return await LockedConversation.of(services, tx, await conversations.enter(tx, user_id, user_id, 0))


async def tell_model(
    chat: LockedConversation, about: str, news: dict[str, object], audiences: Audiences = ANYONE, source: str = ""
) -> None:
    """Replaces unread news about the same thing, which would otherwise pile up while the user stays away."""
    for item in await inbox.waiting(chat.tx, chat.conversation.id):
        if item.kind == inbox.Kind.NEWS and item.read(News).about == about:
            await inbox.remove(chat.tx, item.id)
    body = News(to_json(news), about, access.encode(audiences), source)
    await inbox.add(chat.tx, chat.conversation.id, inbox.Kind.NEWS, body)


def local_time(snapshot: ConversationSnapshot, at: float, *, with_zone: bool = True) -> str:
    from babel.dates import get_day_names

    local = datetime.fromtimestamp(at, snapshot.zone)
    weekday = get_day_names("abbreviated", locale=snapshot.words.language)[local.weekday()]
    return f"{weekday} {local:%Y-%m-%d %H:%M}" + (f" ({zone_label(snapshot.zone.key)})" if with_zone else "")


def listing(snapshot: ConversationSnapshot, entries: Sequence[tuple[ButtonData, list[Span]]]) -> Notice:
    """Numbered entries, each with a button that cancels it."""
    spans: list[Span] = []
    buttons = []
    for number, (cancel, described) in enumerate(entries, 1):
        spans += [Span("\n\n" * (number > 1) + f"{number}. "), *described]
        buttons.append(Button(snapshot.words("Cancel {number}", number=number), cancel))
    return Notice(spans, [buttons[i : i + _BUTTONS_IN_A_ROW] for i in range(0, len(buttons), _BUTTONS_IN_A_ROW)])
