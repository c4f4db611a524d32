"""Brings a history of format 4 up to date: its rows get their audiences, and its pictures move to their own table."""

import re

from bot.conversation.pictures import drop_old_pictures
from bot.runtime import access
from bot.runtime.access import ANYONE, Audiences, Viewer
from bot.runtime.feature import NoBody, Task
from bot.runtime.services import Services
from bot.runtime.transactions import ConversationSnapshot, LockedConversation
from storage import conversations, history, pictures
from storage.json_text import dump, load

_NAMES_A_TOOL = re.compile(r'"(?:watches|tool)":"([\w-]+)"')
_TELL_OF_OTHER_TOOLS = ("news", "set_watch", "list_watches")
_NO_SUCH_TOOL = '{"error":"There is no tool named'
_CONVERSATIONS_AT_ONCE = 20


def guess_result(viewer: Viewer, name: str, content: str) -> Audiences:
    if name in _TELL_OF_OTHER_TOOLS:
        return frozenset(map(viewer.guess, _NAMES_A_TOOL.findall(content)))
    return ANYONE if name == "attached_files" or content.startswith(_NO_SUCH_TOOL) else frozenset({viewer.guess(name)})


async def wake_some(services: Services) -> None:
    """A guess is best made before the person's roles or identity change, so it does not wait for their next message."""
    for conversation_id in await conversations.without_audiences(services.database, _CONVERSATIONS_AT_ONCE):
        async with services.database.transaction() as tx:
            await conversations.wake(tx, conversation_id)


async def _backfill(snapshot: ConversationSnapshot, _body: object) -> tuple[Audiences, Audiences]:
    database, conversation = snapshot.services.database, snapshot.conversation
    seen = of_summary = ANYONE
    is_past_start = False
    async for page in history.pages(database, conversation.id):
        async with database.transaction() as tx:
            for row in page:
                if row["id"] > conversation.history_after and not is_past_start:
                    is_past_start, of_summary = True, seen
                    seen = seen if conversation.summary else ANYONE
                body = load(row["body"])
                own = guess_result(snapshot.viewer, body["name"], body["content"]) if row["role"] == "tool" else ANYONE
                if row["audiences"] is None:
                    images = body.pop("images", None)
                    picture_id = await pictures.add(tx, images[0]) if images else None
                    is_theirs = row["role"] == "user" or body.get("name") == "attached_files"
                    audiences = access.encode(ANYONE if is_theirs else seen | own)
                    await history.rewrite(tx, row["id"], dump(body), audiences, picture_id)
                seen |= access.inherited(own)
    if not is_past_start:
        seen = of_summary = seen if conversation.summary else ANYONE
    return seen, of_summary


async def _finish(chat: LockedConversation, found: tuple[Audiences, Audiences]) -> None:
    seen, of_summary = found
    await conversations.save_audiences(chat.tx, chat.conversation, "audiences", access.encode(seen))
    await conversations.save_audiences(chat.tx, chat.conversation, "summary_audiences", access.encode(of_summary))
    await drop_old_pictures(chat)
    if not (turn := chat.turn):
        return
    for call, slot in zip(turn.reply.calls if turn.reply else (), turn.slots, strict=False):
        slot.audiences = access.encode(guess_result(chat.viewer, call.name, slot.content or ""))
    for source in turn.sources:
        source.audiences = access.encode(guess_result(chat.viewer, source.heading.partition(" ")[0], ""))


BACKFILL = Task("backfill", NoBody, _backfill, _finish)
