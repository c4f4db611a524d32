"""Gives what the conversation says its Telegram form, and stores it: one row for each call that will be made."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

from telegram.error import TelegramError

from bot.chat.buttons import pack
from bot.chat.outgoing import (
    Activity,
    Address,
    Answer,
    Card,
    Copy,
    File,
    Keyboard,
    Menu,
    Notice,
    Outgoing,
    Retraction,
    Undownloadable,
)
from bot.telegram.activity import ChatActivity, Signs
from bot.telegram.client import Client
from bot.telegram.command_links import without_entities
from bot.telegram.rendering import Part, append_spans, render_answer, render_spans
from bot.telegram.styled import head
from storage import outbox
from storage.database import Database, Transaction

SEND, SEND_FILE, COPY = "sendMessage", "sendDocument", "copyMessage"
DELETE = "deleteMessage"
SEND_KEYED, EDIT_CARD = "sendKeyed", "editCard"  # the bot keeps the id of a keyed message, such as a card
SEND_AGAIN = "sendAgain"  # a card that another bot showed; its reader may not have started this one yet
GROW, FINISH, RETRACT = "grow", "finish", "retract"  # the life of a message that shows an answer growing
_OUTCOME_UNITS, _CAPTION_UNITS = 900, 1024


class StoredOutbox:
    """Needs no connection, so a command at the terminal can leave messages for the running bot to send."""

    async def send(self, tx: Transaction, to: Address, what: Outgoing) -> None:
        key = what.replaces if isinstance(what, Answer) else getattr(what, "key", None)
        if key and isinstance(what, Answer | Retraction):
            await outbox.remove_superseded(tx, to.chat_id, GROW, key)
        share = what.share if isinstance(what, Notice | Copy) else None
        customer_id, is_urgent = (share.customer_id, share.is_urgent) if share else (None, False)
        for method, body in _calls(what, to):
            if to.thread_id and not isinstance(what, Menu):
                body["message_thread_id"] = to.thread_id
            added = await outbox.add(tx, to.chat_id, method, body, key, customer_id=customer_id, is_urgent=is_urgent)
            if isinstance(what, File):
                await outbox.attach(tx, added, what.content)

    async def update(self, tx: Transaction, to: Address, card: Card) -> None:
        await outbox.remove_superseded(tx, to.chat_id, EDIT_CARD, card.key)
        _, body = _calls(card, to)[-1]
        await outbox.add(tx, to.chat_id, EDIT_CARD, body | {"message_thread_id": to.thread_id or None}, card.key)

    def activity(self, database: Database, to: Address, turn_id: int, key: str) -> AbstractContextManager[Activity]:
        return nullcontext(_NoActivity())

    async def download(self, file_id: str, most_bytes: int) -> bytes:
        raise Undownloadable


class _NoActivity:
    def status(self, text: str) -> None: ...

    def stream(self, markdown: str) -> None: ...


class TelegramOutbox(StoredOutbox):
    def __init__(self, client: Client) -> None:
        self._client = client
        self.signs = Signs(client)

    def activity(self, database: Database, to: Address, turn_id: int, key: str) -> ChatActivity:
        async def grow(part: Part) -> None:
            async with database.transaction() as tx:
                await outbox.remove_superseded(tx, to.chat_id, GROW, key)
                await outbox.add(tx, to.chat_id, GROW, _text(part) | {"message_thread_id": to.thread_id or None}, key)

        return ChatActivity(self.signs, to, turn_id, grow)

    async def download(self, file_id: str, most_bytes: int) -> bytes:
        try:
            return await self._client.download(file_id, most_bytes)
        except TelegramError:
            raise Undownloadable from None


async def send_again(tx: Transaction, to: Address, card: Card) -> None:
    for method, body in _calls(card, to):
        body["message_thread_id"] = to.thread_id or None
        is_card = method == SEND_KEYED  # and not one of the parts before a long one
        await outbox.add(tx, to.chat_id, SEND_AGAIN if is_card else method, body, card.key if is_card else None)


def _calls(what: Outgoing, to: Address) -> list[tuple[str, dict[str, Any]]]:
    match what:
        case Answer():
            first, *rest = render_answer(what)
            return [(FINISH if what.replaces else SEND, _text(first)), *((SEND, _text(part)) for part in rest)]
        case Retraction():
            return [(RETRACT, {})]
        case Notice():
            *before, last = render_spans(what.spans)
            method = SEND_KEYED if what.key else SEND
            return [*((method, _text(part)) for part in before), (method, _text(last, _markup(what, to)))]
        case Copy():
            original = head(what.caption, _CAPTION_UNITS)
            caption = without_entities(Part(original, []))
            changed = {"caption": caption} if caption != original else {}
            return [(COPY, {"from_chat_id": what.from_chat_id, "message_id": what.message_id} | changed)]
        case Card():
            *before, last = render_spans(what.body, reserve=_OUTCOME_UNITS)
            card = _text(append_spans(last, what.outcome), _inline(what.buttons))
            return [*((SEND, _text(part)) for part in before), (SEND_KEYED, card)]
        case File():
            return [(SEND_FILE, {"name": what.name})]
        case Menu():
            scope = {"scope": {"type": "chat", "chat_id": to.chat_id}}
            commands = [{"command": name, "description": description} for name, description in what.commands]
            return [("setMyCommands", scope | {"commands": commands}) if commands else ("deleteMyCommands", scope)]


def _text(part: Part, markup: dict[str, Any] | None = None) -> dict[str, Any]:
    return {"text": part.text, "entities": part.entities or None, "reply_markup": markup}


def _inline(buttons: Keyboard) -> dict[str, Any] | None:
    rows = [
        [
            {"text": one.label, "callback_data": pack(one.data)} | ({"style": one.style} if one.style else {})
            for one in row
        ]
        for row in buttons
    ]
    return {"inline_keyboard": rows} if rows else None


def _markup(notice: Notice, to: Address) -> dict[str, Any] | None:
    if notice.contact_button:
        button = {"text": notice.contact_button, "request_contact": True}
        return {"keyboard": [[button]], "resize_keyboard": True, "one_time_keyboard": True}
    if notice.reply and to.is_private:  # in a group, these would act on everyone's screen
        return {"force_reply": True} if notice.reply == "ask" else {"remove_keyboard": True}
    return _inline(notice.buttons)
