"""Shows a write's photos and chart after its receipt, so that fetching them cannot put its outcome in doubt."""

from bot.chat.outgoing import Album
from bot.conversation import reports
from bot.gate import pictures
from bot.gate.pictures import SHOW_PICTURES, WriteToShow
from bot.runtime.feature import Feature, Task
from bot.runtime.transactions import ConversationSnapshot, LockedConversation
from storage import confirmations
from storage.confirmation_records import Confirmation
from storage.database import Queries


async def _visible(chat: ConversationSnapshot, db: Queries, write: WriteToShow) -> Confirmation | None:
    done = await confirmations.get(db, write.id)
    if not done or done.outcome.is_forgotten or done.tool not in chat.usable_tools:
        return None
    audiences, _ = await reports.card_audiences(db, chat.viewer, done)
    return done if chat.viewer.may_see(audiences) else None


async def _make(chat: ConversationSnapshot, write: WriteToShow) -> tuple[WriteToShow, list[Album]]:
    if not (done := await _visible(chat, chat.services.database, write)):
        return write, []
    made = await pictures.of_write(chat.config, chat.person, chat.usable_tools[done.tool], done.proposal, done.outcome)
    return write, made.albums


async def _show(chat: LockedConversation, made: tuple[WriteToShow, list[Album]]) -> None:
    write, albums = made
    if albums and await _visible(chat, chat.tx, write):
        for album in albums:
            await chat.send(album)


FEATURE = Feature(tasks=[Task(SHOW_PICTURES, WriteToShow, _make, _show)])
