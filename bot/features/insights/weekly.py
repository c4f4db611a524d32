"""The weekly report to the admins. /forget cannot reach a sent message, so it holds nothing of any one person."""

import re
from collections import Counter
from datetime import datetime, time, timedelta

from bot.chat.outgoing import Address, Notice, Span
from bot.chat.text import visible
from bot.config.schema import ADMIN
from bot.features.insights.groups import grouped
from bot.locales.words import Words, phrase
from bot.runtime.config import ActiveConfig
from bot.runtime.services import Services
from storage import findings, flags
from storage.findings import Kind
from storage.flags import Flag

TITLES = {
    Kind.NOT_FOUND: phrase("Searches that found nothing"),
    Kind.THUMBS_DOWN: phrase("Thumbs-down"),
    Kind.MADE_UP: phrase("Made-up values that were caught"),
    Kind.REFUSED: phrase("Refused calls"),
    Kind.DECLINED: phrase("Declined or expired cards"),
    Kind.HANDOFF: phrase("Hand-offs to staff"),
}
_MONDAY_AT = time(9)
_MOST_READ, _MOST_NAMED = 2000, 3
_PLAIN_WORDS = re.compile(r"[^\d@]{1,40}")  # no phone, email, address or id

Line = tuple[Kind, int, list[str]]  # how many, and the most frequent


async def send_if_due(services: Services) -> None:
    """It covers the time since the last one. Moving that mark commits with the messages, so it is sent once."""
    database, config = services.database, services.config
    if not (last := await flags.get(database, Flag.REPORTED)):
        async with database.transaction() as tx:
            await flags.put_if_clear(tx, Flag.REPORTED)
        return
    if last.at >= _last_due(config.local_now()):
        return
    lines = await _lines(services, last.at) if config.settings.bot.weekly_report else []
    async with database.transaction() as tx:
        if await flags.renew(tx, Flag.REPORTED, last.at) and lines:
            for admin in await config.holders(tx, ADMIN):
                await services.outbox.send(tx, Address(admin.id), _report(config, admin.words, last.at, lines))


def _last_due(now: datetime) -> float:
    due = datetime.combine(now.date() - timedelta(days=now.weekday()), _MONDAY_AT, now.tzinfo)
    return (due if due <= now else due - timedelta(weeks=1)).timestamp()


async def _lines(services: Services, since: float) -> list[Line]:
    counts = {kind: await findings.count(services.database, kind, since) for kind in Kind}
    return [(kind, count, await _most_frequent(services, kind, since)) for kind, count in counts.items() if count]


async def _most_frequent(services: Services, kind: Kind, since: float) -> list[str]:
    """The words that several people sought, or else the tools. Staff seek customers: only public tools count."""
    found = await findings.newest(services.database, kind, since, _MOST_READ)
    public = services.config.tools_for(frozenset(), private=True).tools
    sought = grouped(one for one in found if kind is Kind.NOT_FOUND and one.tool in public)
    shared = [group.label for group in sought if group.people > 1 and _PLAIN_WORDS.fullmatch(group.label)]
    tools = Counter(one.tool for one in found if services.config.tool(one.tool))
    return list(dict.fromkeys(shared or (tool for tool, _ in tools.most_common())))[:_MOST_NAMED]


def _report(config: ActiveConfig, words: Words, since: float, lines: list[Line]) -> Notice:
    day = datetime.fromtimestamp(since, config.zone).date()
    spans = [Span("📋 " + words("What to improve, since {date}", date=day), "bold")]
    for kind, count, frequent in lines:
        spans.append(Span(f"\n{words(TITLES[kind])}: {count}"))
        for index, name in enumerate(frequent):
            spans += [Span(", " if index else " · "), Span(visible(config.secrets.hide(name)), "value")]
    if config.settings.console:
        where = words("/console shows the conversations.")
    else:
        where = words("To see the conversations, add [console] to the config.")
    return Notice([*spans, Span(f"\n\n{where}")])
