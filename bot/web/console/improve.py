"""Where the bot fell short, with the way to each conversation."""

from dataclasses import dataclass
from datetime import datetime, time

from aiohttp import web

from bot.features.insights.groups import Group, grouped
from bot.features.insights.weekly import TITLES
from bot.web.console.page import console_of, days_of, number, render
from storage import browsing, findings
from storage.findings import Kind

_PERIODS = {1: "Today", 7: "7 days", 30: "30 days", 90: "90 days"}
# These bound a page's time, however much went wrong.
_MOST_COUNTED, _MOST_GROUPED = 10_000, 1000
_GROUPS_IN_SUMMARY, _GROUPS_A_PAGE, _EXAMPLES = 5, 50, 10
_HINTS = {
    Kind.NOT_FOUND: "Add what people look for to your data, in their words.",
    Kind.THUMBS_DOWN: "People give one with a reaction, the emoji alone, or /unhelpful.",
    Kind.MADE_UP: "The model may lack a tool that gives it this value.",
    Kind.REFUSED: "A rule may be too strict, or a tool's description unclear.",
    Kind.DECLINED: "The model may have proposed the wrong thing, or the card is unclear.",
    Kind.HANDOFF: "A tool or a document might have answered these.",
}


@dataclass(frozen=True)
class Section:
    kind: Kind
    title: str
    hint: str
    total: str
    groups: list[Group]
    has_more: bool
    is_sampled: bool


async def index(request: web.Request) -> web.Response:
    """Every kind's largest groups, or with a kind in the path, all of its own."""
    services, days, only = console_of(request).services, days_of(request, _PERIODS, 7), request.match_info.get("kind")
    since = datetime.combine(days[0], time.min, services.config.zone).timestamp()
    skipped = number(request, "skip") or 0
    shown = slice(skipped, skipped + _GROUPS_A_PAGE) if only else slice(_GROUPS_IN_SUMMARY)
    sections = [await _section(request, kind, since, shown) for kind in ([Kind(only)] if only else Kind)]
    people = {one.user_id for some in sections for group in some.groups for one in group.findings[:_EXAMPLES]}
    return render(
        request,
        "improve",
        periods=_PERIODS,
        days=len(days),
        sections=sections,
        is_summary=not only,
        next_skip=shown.stop if only else 0,
        examples=_EXAMPLES,
        sample=_MOST_GROUPED,
        names=await browsing.names(services.database, people),
    )


async def _section(request: web.Request, kind: Kind, since: float, shown: slice) -> Section:
    database = console_of(request).services.database
    count = await findings.count(database, kind, since, _MOST_COUNTED + 1)
    groups = grouped(await findings.newest(database, kind, since, _MOST_GROUPED)) if count else []
    total = f"{_MOST_COUNTED:,}+" if count > _MOST_COUNTED else f"{count:,}"
    return Section(
        kind, TITLES[kind], _HINTS[kind], total, groups[shown], len(groups) > shown.stop, count > _MOST_GROUPED
    )
