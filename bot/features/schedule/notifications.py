"""What reminders and watches share: how they reach a user and the model, and how they show a time."""

from collections.abc import Sequence
from datetime import datetime
from zoneinfo import ZoneInfo

from bot.chat.buttons import ButtonData
from bot.chat.outgoing import Button, Notice, Span
from bot.config.fields import zone_label
from bot.runtime import access
from bot.runtime.access import ANYONE, Audiences
from bot.runtime.queued import News
from bot.runtime.services import Services
from bot.runtime.transactions import ConversationSnapshot, LockedConversation
from storage import conversations, inbox
from storage.database import Transaction
from tools.values import to_json

ID_SCHEMA = {"properties": {"id": {"type": "integer", "minimum": 1, "maximum": 2**53}}, "required": ["id"]}
_BUTTONS_IN_A_ROW = 3


async def lock_private_chat(services: Services, tx: Transaction, user_id: int) -> LockedConversation:
    """Their private chat."""
    return await LockedConversation.of(services, tx, await conversations.enter(tx, user_id, user_id, 0))


async def tell_model(
    chat: LockedConversation, about: str, news: dict[str, object], audiences: Audiences = ANYONE
) -> None:
    """Replaces unread news about the same thing, which would otherwise pile up while the user stays away."""
    for item in await inbox.waiting(chat.tx, chat.conversation.id):
        if item.kind == inbox.Kind.NEWS and item.read(News).about == about:
            await inbox.remove(chat.tx, item.id)
    body = News(to_json(news), about, access.encode(audiences))
    await inbox.add(chat.tx, chat.conversation.id, inbox.Kind.NEWS, body)


def zone_of(snapshot: ConversationSnapshot) -> ZoneInfo:
    own = snapshot.person.user.timezone
    return ZoneInfo(own) if own else snapshot.config.zone


def local_time(snapshot: ConversationSnapshot, at: float, *, with_zone: bool = True) -> str:
    from babel.dates import get_day_names

    local = datetime.fromtimestamp(at, zone := zone_of(snapshot))
    weekday = get_day_names("abbreviated", locale=snapshot.words.language)[local.weekday()]
    return f"{weekday} {local:%Y-%m-%d %H:%M}" + (f" ({zone_label(zone.key)})" if with_zone else "")


def listing(snapshot: ConversationSnapshot, entries: Sequence[tuple[ButtonData, list[Span]]]) -> Notice:
    """Numbered entries, each with a button that cancels it."""
    spans: list[Span] = []
    buttons = []
    for number, (cancel, described) in enumerate(entries, 1):
        spans += [Span("\n\n" * (number > 1) + f"{number}. "), *described]
        buttons.append(Button(snapshot.words("Cancel {number}", number=number), cancel))
    return Notice(spans, [buttons[i : i + _BUTTONS_IN_A_ROW] for i in range(0, len(buttons), _BUTTONS_IN_A_ROW)])
