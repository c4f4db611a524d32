"""/export: a person's data, in JSON files of a few megabytes. Each is made once the one before it has been sent."""

import asyncio
from base64 import b64encode
from contextlib import aclosing
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

import orjson

from bot.chat.incoming import IncomingMessage
from bot.chat.outgoing import File
from bot.confirmations import cards
from bot.conversation import reports
from bot.features.outreach import personal
from bot.gate.gate import Gate, check_account
from bot.models.messages import UserMessage
from bot.runtime import access
from bot.runtime.access import Viewer
from bot.runtime.config import Person
from bot.runtime.feature import Task
from bot.runtime.transactions import ConversationSnapshot, LockedConversation
from storage import confirmations, conversations, expiring_keys, history, inbox, outbox, uploads
from storage.confirmation_records import Confirmation, Outcome, Proposal
from storage.database import Row
from storage.expiring_keys import Key
from storage.json_text import dump, load
from tools.values import to_json

_EVERY_SECONDS = 60
_PART_BYTES = 3_000_000  # a part ends with the item that passes this


@dataclass(slots=True)
class Position:
    """Where the next part begins. It is the task's body, so a restart goes on from there."""

    part: int = 1
    cards: int = 0
    conversation_id: int = 0
    message_id: int = 0
    has_checked_account: bool = False
    upload_id: int = 0


async def command(chat: LockedConversation, _message: IncomingMessage) -> None:
    if await expiring_keys.add(chat.tx, Key.EXPORT, chat.person.id, _EVERY_SECONDS):
        await _go_on(chat, Position())
    else:
        await chat.say("You have just had an export. Please wait a minute.")


async def _go_on(chat: LockedConversation, position: Position) -> None:
    await inbox.add(chat.tx, chat.conversation.id, inbox.Kind.TASK, position, task=TASK.name)


@dataclass(frozen=True, slots=True)
class _Made:
    start: Position
    made_for: Person
    file: File
    following: Position | None


@dataclass(frozen=True, slots=True)
class _AccountChecked:
    start: Position
    gate: Gate


async def _make_part(snapshot: ConversationSnapshot, start: Position) -> _Made | _AccountChecked:
    if access.is_account_overdue(snapshot.config, snapshot.person) and not start.has_checked_account:
        return _AccountChecked(start, await check_account(snapshot))
    while start.part > 1 and await outbox.next_for(snapshot.services.database, snapshot.address.chat_id):
        await asyncio.sleep(0.05)  # delivery may be another process's, and gives no signal
    part = _Part(snapshot, replace(start))
    is_last = await part.add_cards() and await part.add_messages() and await part.add_files()
    data = (await _about(snapshot) if start.part == 1 else {}) | part.data
    data |= {} if is_last else {"continued_in": _name(start.part + 1)}
    file = File(_name(start.part), to_json(data, orjson.OPT_INDENT_2).encode())
    following = None if is_last else replace(part.position, part=start.part + 1, has_checked_account=False)
    return _Made(start, snapshot.person, file, following)


def _name(part: int) -> str:
    return "my-data.json" if part == 1 else f"my-data-{part}.json"


async def _send(chat: LockedConversation, made: _Made | _AccountChecked) -> None:
    if isinstance(made, _AccountChecked):
        await made.gate.commit(chat)
        await _go_on(chat, replace(made.start, has_checked_account=True))
    elif not chat.config.admits(chat.person):
        return
    elif chat.person.facts != made.made_for.facts:
        await _go_on(chat, made.start)
    else:
        await chat.send(made.file)
        if made.following:
            await _go_on(chat, made.following)


TASK = Task("export", Position, _make_part, _send)


async def _about(snapshot: ConversationSnapshot) -> dict[str, Any]:
    person, user = snapshot.person, snapshot.person.user
    data: dict[str, Any] = {
        "profile": person.identity | {"name": user.name, "language": user.language, "timezone": user.timezone},
        "roles": sorted(person.roles),
    }
    for kept in snapshot.services.features.personal_data:
        data |= await kept.export(snapshot.services.database, person.id) if kept.export else {}
    return data | await personal.export(snapshot.services.database, snapshot.viewer.without_overdue_account())


class _Part:
    """Each `add_` method returns False when the part filled up before it had finished."""

    def __init__(self, snapshot: ConversationSnapshot, position: Position) -> None:
        self.position = position
        self.data: dict[str, list[Any]] = {"conversations": [], "writes": []}
        self._snapshot, self._database = snapshot, snapshot.services.database
        self._viewer = snapshot.viewer.without_overdue_account()
        self._room = _PART_BYTES

    async def add_cards(self) -> bool:
        ids = await confirmations.ids_of_user(self._database, self._snapshot.person.id)
        for confirmation_id in ids[self.position.cards :]:
            if self._room <= 0:
                return False
            if card := await confirmations.get(self._database, confirmation_id):
                audiences, _ = await reports.card_audiences(self._database, self._viewer, card)
                self._add(self.data["writes"], _card(self._snapshot, card, whole=self._viewer.may_see(audiences)))
            self.position.cards += 1
        return True

    async def add_messages(self) -> bool:
        position = self.position
        for conversation_id in await conversations.ids_of_user(self._database, self._snapshot.person.id):
            if conversation_id < position.conversation_id:
                continue
            if conversation_id > position.conversation_id:
                position.conversation_id, position.message_id = conversation_id, 0
            messages: list[Any] = []
            self.data["conversations"].append(messages)
            async with aclosing(history.pages(self._database, conversation_id, position.message_id)) as pages:
                async for page in pages:
                    for row in page:
                        if self._room <= 0:
                            return False
                        self._add(messages, _message(self._viewer, row))
                        position.message_id = row["id"]
        return True

    async def add_files(self) -> bool:
        """Those that are kept for tools."""
        for upload_id, at, file in await uploads.of_user(
            self._database, self._snapshot.person.id, self.position.upload_id
        ):
            if self._room < min(file.size, _PART_BYTES):
                return False
            if (content := await uploads.content(self._database, upload_id, file.size)) is not None:
                url = f"data:{file.content_type};base64,{b64encode(content).decode()}"
                entry = {"time": _iso(at), "handle": file.handle, "name": file.name, "content": url}
                self.data.setdefault("files", []).append(entry)
                self._room -= len(url)
            self.position.upload_id = upload_id
        return True

    def _add(self, entries: list[Any], entry: dict[str, Any]) -> None:
        entries.append(entry)
        self._room -= len(dump(entry).encode())


def _iso(at: float) -> str:
    return datetime.fromtimestamp(at, UTC).isoformat(timespec="seconds")


def _message(viewer: Viewer, row: Row) -> dict[str, Any]:
    body = {key: value for key, value in load(row["body"]).items() if value and key not in ("opaque", "origin")}
    if row["picture"]:
        body["images"] = [row["picture"]]
    audiences = access.decode(row["audiences"])
    if row["role"] == "user" and not viewer.may_see(audiences):
        body["text"] = UserMessage(body.get("text", "")).own_words
    elif not viewer.may_see_raw(audiences):
        body = {key: body[key] for key in ("call_id", "name") if key in body} | {"withheld": True}
    return {"time": _iso(row["at"]), "role": row["role"], **body}


def _card(snapshot: ConversationSnapshot, confirmation: Confirmation, *, whole: bool) -> dict[str, Any]:
    """As it was shown, so without the values that only the operator sees."""
    proposal = confirmation.proposal
    if not whole:  # a bound value, a receipt and a reason may all come from the record
        proposal = replace(proposal, preview=None, bound={}, lookups={}, computed={}, lines=())
        confirmation = replace(confirmation, outcome=Outcome())
    return {
        "time": _iso(confirmation.created_at),
        "tool": confirmation.tool,
        "arguments": proposal.arguments,
        "preview": _shown_preview(proposal),
        "card": "".join(span.text for span in cards.describe(proposal, snapshot.words, zone=snapshot.zone)),
        "state": reports.status(confirmation),
        "outcome": "".join(span.text for span in cards.outcome_of(confirmation, snapshot.words, zone=snapshot.zone)),
    }


def _shown_preview(proposal: Proposal) -> Any:
    """Its tool may be one that is offered to nobody."""
    if proposal.lines:
        return None
    if not isinstance(proposal.preview, dict):
        return proposal.preview
    return {name: value for name, value in proposal.preview.items() if name not in proposal.bind_only}
