"""The searchable audit."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from aiohttp import web

from bot.web.console.page import console_of, field, number, render, same_page
from bot.web.console.terms import audit_terms
from storage import audit_search, browsing
from storage.confirmation_records import UNDER_WAY, State
from storage.database import Row
from storage.outcomes import stored_outcome

_ROWS_A_PAGE = 50
_OUTCOMES = ("ok", "error", "refused", *(state.value for state in State if state not in UNDER_WAY))


@dataclass(frozen=True)
class Entry:
    """A write's rows are stored under its requester, also when somebody else settled or rejected it."""

    row: Row
    actor: int
    act: str = ""

    @classmethod
    def of(cls, row: Row) -> "Entry":
        act, actor = audit_search.decision_in(row) or ("", row["user_id"])
        return cls(row, actor, act)


async def search(request: web.Request) -> web.Response:
    services = console_of(request).services
    database, before = services.database, number(request, "before") or browsing.NEWEST
    text, tool, outcome, write = (field(request, name) for name in ("text", "tool", "outcome", "write"))
    terms = await audit_terms(services.config, database, write or text)
    wanted = audit_search.Search(terms, tool, stored_outcome(outcome), number(request, "user"), _end_of_day(request))
    steps = await audit_search.steps_of_write(database, write) if write else []
    found = audit_search.Found(steps) if steps else await audit_search.search(database, wanted, before, _ROWS_A_PAGE)
    entries = [Entry.of(row) for row in found.rows]
    people = {one for entry in entries for one in (entry.actor, entry.row["user_id"], entry.row["approved_by"]) if one}
    response = render(
        request,
        "audit",
        text=write or text,
        wanted=wanted,
        until=field(request, "until"),
        tools=sorted(services.config.toolbox.tools),
        outcomes=_OUTCOMES,
        found=found,
        entries=entries,
        is_newest=before == browsing.NEWEST,
        names=await browsing.names(database, people),
    )
    if found.resume_before and not found.rows:  # no match yet, so the browser asks for the next part by itself
        response.headers["Refresh"] = f"0; url={same_page(request, before=found.resume_before)}"
    return response


def _end_of_day(request: web.Request) -> float | None:
    if not (day := field(request, "until")):
        return None
    try:
        following = date.fromisoformat(day) + timedelta(days=1)
        return datetime.combine(following, time.min, console_of(request).services.config.zone).timestamp()
    except (ValueError, OverflowError):
        raise web.HTTPBadRequest(text='"until" must be a date, such as 2027-01-31.') from None
