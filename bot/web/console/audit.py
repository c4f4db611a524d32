"""The searchable audit."""

from datetime import date, datetime, time, timedelta

from aiohttp import web

from bot.web.console.page import console_of, field, number, render, same_page
from storage import browsing
from storage.confirmation_records import UNDER_WAY, State
from storage.outcomes import stored_outcome

_ROWS_A_PAGE = 50
_OUTCOMES = ("ok", "error", "refused", *(state.value for state in State if state not in UNDER_WAY))


async def search(request: web.Request) -> web.Response:
    services = console_of(request).services
    text, tool, outcome = (field(request, name) for name in ("text", "tool", "outcome"))
    wanted = browsing.Search(text, tool, stored_outcome(outcome), number(request, "user"), _end_of_day(request))
    before = number(request, "before") or browsing.NEWEST
    found = await browsing.search_audit(services.database, wanted, before, _ROWS_A_PAGE)
    people = {row[column] for row in found.rows for column in ("user_id", "approved_by") if row[column]}
    response = render(
        request,
        "audit",
        wanted=wanted,
        until=field(request, "until"),
        tools=sorted(services.config.toolbox.tools),
        outcomes=_OUTCOMES,
        found=found,
        is_newest=before == browsing.NEWEST,
        names=await browsing.names(services.database, people),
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
