"""The console's routes, and the login in front of all of them."""

import secrets
from pathlib import Path

from aiohttp import web
from aiohttp.typedefs import Handler

from bot.config.web import ConsoleSettings
from bot.features import console_login
from bot.runtime.config import Person
from bot.runtime.services import Services
from bot.web.console import audit, conversations, improve, overview, writes
from bot.web.console.page import ADMIN, CONSOLE, Console, console_of, posted, render
from bot.web.guards import guard
from bot.web.health import Health
from bot.web.tallying import Tallier
from storage.database import StorageError
from storage.findings import Kind

_MAX_BODY_BYTES = 4096
_WRITE = "/writes/{id:[A-Za-z0-9_-]+}"
_VERDICT = _WRITE + "/{verdict:done|not-done}"


def application(services: Services, settings: ConsoleSettings, health: Health, tallier: Tallier) -> web.Application:
    made = web.Application(middlewares=[_explain, _require_admin], client_max_size=_MAX_BODY_BYTES)
    made[CONSOLE] = Console(services, health, tallier)
    guard(made, settings.host_names)
    made.add_routes(
        [
            web.static("/static", Path(__file__).parent.parent / "static"),
            web.get("/login", _offer_login),
            web.post("/login", _log_in),
            web.post("/logout", _log_out),
            web.get("/", overview.overview),
            web.get("/improve", improve.index),
            web.get(f"/improve/{{kind:{'|'.join(Kind)}}}", improve.index),
            web.get("/tools", overview.tools),
            web.get("/messages", overview.messages),
            web.get("/conversations", conversations.index),
            web.get("/conversations/{id:[0-9]{1,18}}", conversations.show),
            web.get("/conversations/{id:[0-9]{1,18}}/case", conversations.as_case),
            web.get("/turns/{id:[0-9]{1,18}}", conversations.find_turn),
            web.get("/writes", writes.index),
            web.get(_WRITE, writes.show),
            web.get(_VERDICT, writes.show),
            web.post(_VERDICT, writes.settle),
            web.post("/{command:pause|resume}", writes.switch),
            web.get("/audit", audit.search),
        ]
    )
    return made


@web.middleware
async def _explain(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except web.HTTPClientError as error:
        return render(request, "notice", status=error.status, title=error.reason, text=error.text)
    except StorageError:
        text = "The database cannot be used just now. Try again in a moment."
        return render(request, "notice", status=503, title="No database", text=text)


@web.middleware
async def _require_admin(request: web.Request, handler: Handler) -> web.StreamResponse:
    route = request.match_info.route
    if route.handler not in (_offer_login, _log_in) and not isinstance(route.resource, web.StaticResource):
        if not (admin := await _logged_in(request)):
            raise _logged_out()
        request[ADMIN] = admin
    return await handler(request)


def _cookie_name(request: web.Request, purpose: str) -> str:
    """A host's ports share their cookies, so a playground or another bot on 127.0.0.1 needs names of its own."""
    return f"nodbot_{purpose}_{console_of(request).services.username}"


def _cookie(request: web.Request, purpose: str) -> str:
    return request.cookies.get(_cookie_name(request, purpose), "")


async def _logged_in(request: web.Request) -> Person | None:
    return await console_login.owner_of_session(console_of(request).services, _cookie(request, "session"))


def _logged_out(why: str = "") -> web.HTTPForbidden:
    text = f"{why} Send /console to the bot in a private chat. If you are an admin, it gives you a link."
    return web.HTTPForbidden(reason="Log in from Telegram", text=text.strip())


async def _without_a_link(request: web.Request, token: str) -> web.HTTPException:
    """Whoever is logged in needs none."""
    if await _logged_in(request):
        return web.HTTPSeeOther("/")
    return _logged_out("This link has been used or has expired." if token else "")


async def _offer_login(request: web.Request) -> web.Response:
    """Only shows a button, so that a link scanner, which sends a GET, does not use the link up."""
    token = request.query.get("token", "")
    if not (owner := await console_login.owner_of_link(console_of(request).services, token)):
        raise await _without_a_link(request, token)
    response = render(request, "login", owner=owner.user, token=token)
    name, browser = _cookie_name(request, "login"), _cookie(request, "login") or secrets.token_hex(16)
    response.set_cookie(name, browser, max_age=console_login.LINK_SECONDS, httponly=True, samesite="Strict")
    return response


async def _log_in(request: web.Request) -> web.Response:
    token, browser = await posted(request, "token"), _cookie(request, "login")
    if not (session := await console_login.log_in(console_of(request).services, token, browser)):
        raise await _without_a_link(request, token)
    response = web.Response(status=303, headers={"Location": "/"})
    name, over_tls = _cookie_name(request, "session"), request.headers["Origin"].startswith("https:")
    response.set_cookie(
        name, session, max_age=console_login.SESSION_SECONDS, httponly=True, samesite="Strict", secure=over_tls
    )
    if browser:
        response.del_cookie(_cookie_name(request, "login"))
    return response


async def _log_out(request: web.Request) -> web.Response:
    await console_login.log_out(console_of(request).services, _cookie(request, "session"))
    del request[ADMIN]
    response = render(request, "notice", title="Logged out", text="To come back, send /console to the bot.")
    response.del_cookie(_cookie_name(request, "session"))
    return response
