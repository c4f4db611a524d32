"""Turns outgoing messages into Bot API calls, with secrets hidden, and stores one outbox row for each call."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import Any

from telegram.error import TelegramError

from bot.chat.buttons import pack
from bot.chat.outgoing import (
    Activity,
    Address,
    Album,
    Answer,
    Button,
    Card,
    Copy,
    Evidence,
    File,
    Keyboard,
    LinkButton,
    Menu,
    Notice,
    Outgoing,
    Photo,
    Retraction,
    Span,
    Undownloadable,
)
from bot.telegram.activity import ActivitySender, ChatActivity
from bot.telegram.client import Client
from bot.telegram.command_links import without_entities
from bot.telegram.rendering import append_spans, render_answer, render_spans
from bot.telegram.styled import Part, head, sendable, units
from storage import outbox
from storage.database import Database, Transaction
from storage.outbox import OutboxBody, Priority

SEND, SEND_FILE, COPY, DELETE = "sendMessage", "sendDocument", "copyMessage", "deleteMessage"
# The other methods are our own. Sender turns them into Bot API calls.
SEND_KEYED, EDIT_CARD = "sendKeyed", "editCard"  # the id of a keyed message, such as a card, is stored
SEND_AGAIN = "sendAgain"  # a card that an earlier bot showed; its reader may not have started this bot yet
SEND_PHOTOS = "sendPhotos"  # one photo or an album
STREAM, FINISH, RETRACT = "grow", "finish", "retract"  # update, complete or delete a streaming message
_OUTCOME_UNITS, _CAPTION_UNITS = 900, 1024

Hide = Callable[[str], str]  # replaces the secrets in a text


class StoredOutbox:
    """Needs no connection, so a command at the terminal can leave messages for the running bot to send."""

    def __init__(self, hide: Hide) -> None:
        self._hide = hide

    async def send(self, tx: Transaction, to: Address, what: Outgoing) -> None:
        key = what.replaces if isinstance(what, Answer) else getattr(what, "key", None)
        if key and isinstance(what, Answer | Retraction):
            await outbox.remove_superseded(tx, to.chat_id, STREAM, key)
        share = what.share if isinstance(what, Notice | Copy) else None
        customer_id, is_urgent = (share.customer_id, share.is_urgent) if share else (None, False)
        priority = Priority.BULK if getattr(what, "is_bulk", False) else Priority.ANSWER
        for method, body in _calls(what, to, self._hide):
            added = await outbox.add(
                tx, to.chat_id, method, body, key, customer_id=customer_id, is_urgent=is_urgent, priority=priority
            )
            if isinstance(what, File):
                await outbox.attach(tx, added, what.content)
            for photo in what.photos if isinstance(what, Album) else ():
                await outbox.attach(tx, added, photo.content)

    async def update(self, tx: Transaction, to: Address, card: Card, priority: Priority = Priority.ANSWER) -> None:
        await outbox.remove_superseded(tx, to.chat_id, EDIT_CARD, card.key)
        _, body = _calls(card, to, self._hide)[-1]
        await outbox.add(tx, to.chat_id, EDIT_CARD, body, card.key, priority=priority)

    def activity(self, database: Database, to: Address, turn_id: int, key: str) -> AbstractContextManager[Activity]:
        return nullcontext(_NoActivity())

    async def download(self, file_id: str, most_bytes: int) -> bytes:
        raise Undownloadable


class _NoActivity:
    def end_stream(self) -> None: ...

    def stream(self, markdown: str, mask: object = None) -> None: ...


class TelegramOutbox(StoredOutbox):
    def __init__(self, client: Client, hide: Hide) -> None:
        super().__init__(hide)
        self._client = client
        self.activity_sender = ActivitySender(client)

    def activity(self, database: Database, to: Address, turn_id: int, key: str) -> ChatActivity:
        async def stream_to_group(part: Part) -> None:
            async with database.transaction() as tx:
                await outbox.remove_superseded(tx, to.chat_id, STREAM, key)
                await outbox.add(tx, to.chat_id, STREAM, _text(part, to), key)

        return ChatActivity(self.activity_sender, to, turn_id, stream_to_group, self._hide)

    async def download(self, file_id: str, most_bytes: int) -> bytes:
        try:
            return await self._client.download(file_id, most_bytes)
        except TelegramError:
            raise Undownloadable from None


async def send_again(tx: Transaction, to: Address, card: Card, hide: Hide) -> None:
    for method, body in _calls(card, to, hide):
        is_card = method == SEND_KEYED  # and not one of the parts before a long one
        await outbox.add(tx, to.chat_id, SEND_AGAIN if is_card else method, body, card.key if is_card else None)


def _calls(what: Outgoing, to: Address, hide: Hide) -> list[tuple[str, OutboxBody]]:
    """Secrets are hidden before rendering, which could split one and which computes offsets into the text."""
    thread_id = to.thread_id or None
    match what:
        case Answer():
            first, *rest = bodies = [_text(part, to) for part in render_answer(_hide_in_answer(what, hide))]
            bodies[-1].reply_markup = _inline(what.buttons)
            return [(FINISH if what.replaces else SEND, first), *((SEND, body) for body in rest)]
        case Retraction():
            return [(RETRACT, OutboxBody())]
        case Notice():
            *before, last = render_spans(_hide_in_spans(what.spans, hide))
            method = SEND_KEYED if what.key else SEND
            return [*((method, _text(part, to)) for part in before), (method, _text(last, to, _markup(what, to)))]
        case Copy():
            body = OutboxBody(from_chat_id=what.from_chat_id, message_id=what.message_id, message_thread_id=thread_id)
            caption = without_entities(Part(head(hide(what.caption), _CAPTION_UNITS), []))
            if caption != head(what.caption, _CAPTION_UNITS):
                body.caption = caption
            return [(COPY, body)]
        case Card():
            *before, last = render_spans(_hide_in_spans(what.body, hide), reserve=_OUTCOME_UNITS)
            card = _text(append_spans(last, _hide_in_spans(what.outcome, hide)), to, _inline(what.buttons))
            return [*((SEND, _text(part, to)) for part in before), (SEND_KEYED, card)]
        case File():
            return [(SEND_FILE, OutboxBody(name=hide(what.name), message_thread_id=thread_id))]
        case Album():
            photos = [_photo(one, hide) for one in what.photos]
            return [(SEND_PHOTOS, OutboxBody(photos=photos, message_thread_id=thread_id))]
        case Menu():
            commands = [{"command": name, "description": description} for name, description in what.commands]
            body = OutboxBody(scope={"type": "chat", "chat_id": to.chat_id}, commands=commands or None)
            return [("setMyCommands" if commands else "deleteMyCommands", body)]


def _hide_in_answer(answer: Answer, hide: Hide) -> Answer:
    evidence = tuple(Evidence(hide(one.heading), hide(one.result)) for one in answer.evidence)
    credits = tuple((hide(name), hide(url)) for name, url in answer.credits)
    return replace(
        answer, markdown=hide(answer.markdown), footer=hide(answer.footer), evidence=evidence, credits=credits
    )


def _hide_in_spans(spans: Sequence[Span], hide: Hide) -> list[Span]:
    return [Span(hide(span.text), span.style) for span in spans]


def _text(part: Part, to: Address, markup: dict[str, Any] | None = None) -> OutboxBody:
    return OutboxBody(part.text, part.entities or None, markup, to.thread_id or None)


def _photo(photo: Photo, hide: Hide) -> dict[str, Any]:
    caption = sendable(hide(photo.caption)).strip()
    if units(caption) > _CAPTION_UNITS:
        caption = head(caption, _CAPTION_UNITS - 1) + "…"
    described: dict[str, Any] = {"bytes": len(photo.content)}
    for part in render_spans([Span(caption, "quoted")])[:1]:
        described |= {"caption": part.text} | ({"caption_entities": part.entities} if part.entities else {})
    return described


def _inline(buttons: Keyboard) -> dict[str, Any] | None:
    rows = [[_button(one) for one in row] for row in buttons]
    return {"inline_keyboard": rows} if rows else None


def _button(button: Button | LinkButton) -> dict[str, str]:
    if isinstance(button, LinkButton):
        return {"text": button.label, "url": button.url}
    return {"text": button.label, "callback_data": pack(button.data)} | (
        {"style": button.style} if button.style else {}
    )


def _markup(notice: Notice, to: Address) -> dict[str, Any] | None:
    if notice.contact_button:
        button = {"text": notice.contact_button, "request_contact": True}
        return {"keyboard": [[button]], "resize_keyboard": True, "one_time_keyboard": True}
    if notice.reply and to.is_private:  # in a group, these would act on everyone's screen
        return {"force_reply": True} if notice.reply == "ask" else {"remove_keyboard": True}
    return _inline(notice.buttons)
