"""/notices: what became of each kind of message, and trying or firing a notice."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import timedelta

from bot.chat.incoming import IncomingMessage
from bot.chat.outgoing import Notice, Span, sentence
from bot.features.outreach import kinds, trial
from bot.locales.words import phrase
from bot.runtime.feature import Task
from bot.runtime.transactions import ConversationSnapshot, LockedConversation
from storage import audit, inbox, notices, outreach, tallies
from tools.errors import ToolError

_DAYS = 30


@dataclass(frozen=True, slots=True)
class Wanted:
    name: str


async def command(chat: LockedConversation, message: IncomingMessage) -> None:
    known = chat.config.settings.notices
    match message.text.split():
        case [name] if name in known:
            await inbox.add(chat.tx, chat.conversation.id, inbox.Kind.TASK, Wanted(name), task=TRY.name)
        case [name, "send"] if name in known:
            await audit.record(chat.tx, audit.Entry(chat.person.id, "/notices", "admin", "ok", message.text))
            if await notices.fire_now(chat.tx, name):
                await chat.say("The notice {name} is being sent.", name=name)
            else:
                await chat.say("The notice {name} is already being sent.", name=name)
        case _:
            await _show_counts(chat)


async def _show_counts(chat: LockedConversation) -> None:
    words, today, names = chat.words, chat.config.local_now().date(), list(chat.config.settings.notices)
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    days = await tallies.by_day(chat.tx, outreach.MEASURE, str(today - timedelta(days=_DAYS - 1)), str(today))
    for key, total in (pair for day in days.values() for pair in day.items()):
        counts[key.subject][key.label] += total
    spans = [Span(words("Messages of the last {days} days", days=_DAYS))]
    for kind in kinds.configured(chat.config):
        spans += [Span(f"\n\n{kind}", "bold"), *(trial.counted(counts[kind], words) or [Span("\n—")])]
    if waiting := await outreach.count_queued(chat.tx):
        spans.append(Span("\n\n" + words("Waiting: {count}", count=waiting)))
    if names:
        how = words(
            "“/notices {name}” shows what a notice would send now, and “/notices {name} send” sends it.", name=names[0]
        )
        spans.append(Span(f"\n\n{how}"))
    await chat.send(Notice(spans))


async def _try(snapshot: ConversationSnapshot, wanted: Wanted) -> list[Span]:
    if wanted.name not in snapshot.config.settings.notices:
        return []
    try:
        tried = await trial.try_out(snapshot.config, snapshot.services.database, wanted.name)
    except ToolError as error:
        cause = f"{error.message} {error.detail}".strip()
        return sentence(snapshot.words, phrase("The rows could not be read: {cause}"), cause=cause)
    return trial.described(tried, snapshot.words)


async def _show_trial(chat: LockedConversation, spans: list[Span]) -> None:
    if spans and chat.person.is_admin:
        await chat.send(Notice(spans))


TRY = Task("try notice", Wanted, _try, _show_trial)
