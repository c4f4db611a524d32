"""From the inbox to the history: everything that has arrived, up to a /new, becomes one turn."""

from dataclasses import dataclass, replace
from datetime import datetime
from itertools import takewhile

from bot.conversation import budgets, context, reports
from bot.conversation.backfill import guess_result
from bot.conversation.context import Context
from bot.conversation.pictures import drop_old_pictures
from bot.conversation.window import told_by_program
from bot.models.messages import TAPPED, AssistantMessage, ToolCall, UserMessage
from bot.runtime import access, briefing
from bot.runtime.access import ANYONE, Audiences
from bot.runtime.queued import News, QueuedMessage, Tapped
from bot.runtime.transactions import LockedConversation
from bot.runtime.turn import Slot, Source, Turn
from storage import confirmations, conversations, history, inbox, pictures
from storage.confirmation_records import Confirmation, State
from storage.inbox import Item, Kind

_LONGEST_WAIT_SECONDS = 5  # for the rest of a message; a longer one means that the clock was set back
_LATE_SECONDS = 120


@dataclass(frozen=True, slots=True)
class Batch:
    starters: list[Item]  # messages, and whatever else wants an answer
    news: list[Item]
    reset: Item | None  # the /new that ends it

    @classmethod
    def first_of(cls, waiting: list[Item]) -> "Batch":
        items = list(takewhile(lambda item: item.kind != Kind.RESET, waiting))
        starters = [item for item in items if item.kind != Kind.NEWS]
        starters = list(takewhile(lambda item: item.kind != Kind.TAP, starters)) or starters[:1]  # a tap goes alone
        news = [item for item in items if item.kind == Kind.NEWS]
        return cls(starters, news, next(iter(waiting[len(items) :]), None))

    def incomplete_until(self, now: float) -> float | None:
        """While the rest of an album or a long paste may still come."""
        ready_at = self.starters[-1].ready_at
        return ready_at if not self.reset and 0 < ready_at - now < _LONGEST_WAIT_SECONDS else None


async def start_afresh(chat: LockedConversation, batch: Batch) -> None:
    assert batch.reset
    await _remove(chat, [*batch.news, batch.reset])
    last_id = await history.last_id(chat.tx, chat.conversation.id)
    await conversations.start_history_after(chat.tx, chat.conversation, last_id, None, afresh=True)


async def start_turn(
    chat: LockedConversation, batch: Batch, untold: list[Confirmation], sources: list[Source], read: Context | None
) -> None:
    """Takes the batch's messages from the inbox. No turn starts if the user is not admitted or a quota is spent."""
    await _remove(chat, batch.starters)
    if not chat.config.admits(chat.person) or await budgets.refuse_if_spent(chat):
        return
    chat.turn = Turn(await history.open_turn(chat.tx, chat.conversation.id), sources=sources)
    await _append_news(chat, chat.turn, batch.news, untold)
    if read:
        await context.append(chat, read)
    messages = [item.read(QueuedMessage) for item in batch.starters if item.kind == Kind.MESSAGE]
    chat.turn.is_scheduled = bool(messages) and all(one.schedule for one in messages)
    await _append_messages(chat, chat.turn, messages)


async def start_tap(chat: LockedConversation, batch: Batch, untold: list[Confirmation]) -> None:
    """A tap on an offer is a turn whose one call the program makes. It costs no tokens, so no quota stops it."""
    await _remove(chat, batch.starters)
    if not chat.config.admits(chat.person):
        return
    tap, turn_id = batch.starters[0].read(Tapped), await history.open_turn(chat.tx, chat.conversation.id)
    reply = AssistantMessage("", (ToolCall(f"tap{turn_id}", tap.tool, tap.arguments),))
    chat.turn = Turn(turn_id, reply=reply, slots=[Slot()], tap=tap)
    if batch.news:
        await context.expire(chat)
    await _append_news(chat, chat.turn, batch.news, untold)
    await _append_messages(chat, chat.turn, [QueuedMessage(TAPPED, chat.now())])


async def finish_task(chat: LockedConversation, item_id: int | None, message: QueuedMessage | None) -> None:
    """A task leaves the inbox, unless it has made a message, which keeps its place there."""
    if item_id and not message:
        await inbox.remove(chat.tx, item_id)
    elif item_id and message:
        if message.image:
            message = replace(message, image=None, picture_id=await pictures.add(chat.tx, message.image, item_id))
        await inbox.complete_task(chat.tx, item_id, message)


async def _remove(chat: LockedConversation, items: list[Item]) -> None:
    for item in items:
        await inbox.remove(chat.tx, item.id)


async def _append_data(chat: LockedConversation, name: str, call_id: str, content: str, audiences: Audiences) -> None:
    call, result = told_by_program(name, call_id, content)
    await chat.append(call, ANYONE)
    await chat.append(result, audiences)


async def _append_news(chat: LockedConversation, turn: Turn, items: list[Item], untold: list[Confirmation]) -> None:
    """What happened since the last turn without the model's asking."""
    await _remove(chat, items)
    viewer, told = chat.viewer, []
    for item in items:
        news = item.read(News)
        audiences = access.decode(news.audiences) if news.audiences else guess_result(viewer, "news", news.text)
        if viewer.may_see(audiences):
            told.append((news.text, audiences))
            if news.source:
                turn.sources.append(Source(news.source, "ok", is_read=True))
    for confirmation in untold:
        if confirmation.state is not State.PENDING:
            await confirmations.mark_told(chat.tx, confirmation)
            if confirmation.generation == chat.conversation.generation:  # never into a history begun afresh
                audiences = ANYONE.union(*await reports.card_audiences(chat.tx, viewer, confirmation))
                whole = reports.report(confirmation, as_news=True).content, audiences
                told.append(whole if viewer.may_see(audiences) else (reports.bare_report(confirmation), ANYONE))
    if told:
        texts, of_each = zip(*told, strict=True)
        await _append_data(chat, "news", f"news{turn.id}", "\n".join(texts), ANYONE.union(*of_each))


async def _append_messages(chat: LockedConversation, turn: Turn, items: list[QueuedMessage]) -> None:
    if files := [item.data for item in items if item.data]:
        await _append_data(chat, "attached_files", f"files{turn.id}", "\n\n".join(files), ANYONE)
    has_pictures = False
    for item in items:
        message = UserMessage(item.text, _sent_at(chat, item), speaker=briefing.speaker(chat.person.user))
        quoted = ANYONE if message.own_words == message.text else access.given_to_model(chat.conversation)
        picture_id = await pictures.add(chat.tx, item.image) if item.image else item.picture_id  # format 4 has `image`
        has_pictures |= picture_id is not None
        await chat.append(message, quoted, picture_id)
    if has_pictures:
        await drop_old_pictures(chat)


def _sent_at(chat: LockedConversation, item: QueuedMessage) -> str:
    zone, now = chat.zone, chat.now()
    at = datetime.fromtimestamp(item.sent_at, zone)
    stamp = briefing.stamp(item.text, at, chat.words.wanted, with_days=chat.tool_set.takes_dates)
    if now - item.sent_at < _LATE_SECONDS:
        return stamp
    return f"{stamp}; it reached you late, and it is now {datetime.fromtimestamp(now, zone):%a %Y-%m-%d %H:%M}"
