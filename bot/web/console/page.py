"""What every page needs: the running bot, the request's values, and its template."""

import math
import re
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cache
from typing import TYPE_CHECKING
from urllib.parse import parse_qs, urlencode

from aiohttp import web

from bot.chat.text import visible
from bot.config.secrets import hide
from bot.runtime.config import Person
from bot.runtime.services import Services
from bot.web.figures import BOUNDS
from bot.web.health import Health
from bot.web.tallying import Tallier
from bot.web.templating import load_templates
from storage.findings import Finding
from storage.outcomes import shown_outcome

if TYPE_CHECKING:
    import jinja2

_LONGEST_FIELD, _GLIMPSE = 200, 160
_PAGES = {"Overview": "/", "To improve": "/improve"} | {
    name: f"/{name.lower()}" for name in ("Conversations", "Writes", "Audit", "Tools", "Messages")
}


@dataclass(frozen=True)
class Console:
    services: Services
    health: Health
    tallier: Tallier


CONSOLE = web.AppKey("console", Console)
ADMIN = web.RequestKey("admin", Person)


def console_of(request: web.Request) -> Console:
    return request.app[CONSOLE]


@cache
def _templates() -> "jinja2.Environment":
    """Loaded for the first page, since they would cost every start 3 MB and a tenth of a second."""
    made = load_templates("bot.web", "templates/console")
    made.filters |= {"outcome": shown_outcome, "took": _took, "within": _within}
    made.filters |= {"glimpse": _glimpse, "link": _link}
    made.globals["pages"] = _PAGES
    return made


def render(request: web.Request, template: str, *, status: int = 200, **values: object) -> web.Response:
    console = console_of(request)
    zone = console.services.config.zone
    html = (
        _templates()
        .get_template(f"{template}.html")
        .render(
            bot=console.services.username,
            admin=request.get(ADMIN),
            zone=zone,
            when=lambda at: f"{datetime.fromtimestamp(at, zone):%Y-%m-%d %H:%M:%S}",
            here=lambda **changes: same_page(request, **changes),
            **values,
        )
    )
    return web.Response(text=html, status=status, content_type="text/html")


def same_page(request: web.Request, **changes: object) -> str:
    return f"{request.path}?{urlencode({name: value for name, value in {**request.query, **changes}.items() if value})}"


def days_of(request: web.Request, periods: dict[int, str], usual: int = 30) -> list[date]:
    if (count := number(request, "days") or usual) not in periods:
        raise web.HTTPBadRequest(text=f'"days" must be one of {", ".join(map(str, periods))}.')
    today = date.fromisoformat(console_of(request).services.config.today())
    return [today - timedelta(days=back) for back in reversed(range(count))]


def field(request: web.Request, name: str) -> str:
    value = request.query.get(name, "").strip()
    if len(value) > _LONGEST_FIELD or re.search("[\0\ud800-\udfff]", value):
        raise web.HTTPBadRequest(text=f"A search takes plain text of up to {_LONGEST_FIELD} characters.")
    return value


def number(request: web.Request, name: str) -> int | None:
    value = field(request, name)
    if not re.fullmatch("[0-9]{0,18}", value):
        raise web.HTTPBadRequest(text=f'"{name}" must be a whole number.')
    return int(value) if value else None


async def posted(request: web.Request, name: str) -> str:
    return parse_qs((await request.read()).decode(errors="replace")).get(name, [""])[0]


def money(amount: float, currency: str) -> str:
    return f"{amount:.2g} {currency}" if 0.0001 <= amount < 0.1 else f"{amount:,.2f} {currency}"


def _glimpse(text: str) -> str:
    text = hide(text)
    return visible(" ".join(text[:_GLIMPSE].splitlines())) + "…" * (len(text) > _GLIMPSE)


def _link(finding: Finding) -> str:
    return f"/turns/{finding.turn_id}" if finding.turn_id else f"/conversations?who={finding.user_id}"


def _took(milliseconds: float) -> str:
    return f"{milliseconds:.0f} ms" if milliseconds < 1000 else f"{round(milliseconds / 1000, 1):g} s"


def _within(bound: float) -> str:
    return f"> {_took(BOUNDS[-2])}" if bound == math.inf else f"≤ {_took(bound)}"
