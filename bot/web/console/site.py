"""The console's routes, and the login in front of all of them."""

import secrets
from pathlib import Path

from aiohttp import web
from aiohttp.typedefs import Handler

from bot.config.web import ConsoleSettings
from bot.features import console_login
from bot.runtime.services import Services
from bot.web.console import audit, conversations, improve, overview, writes
from bot.web.console.page import ADMIN, CONSOLE, Console, console_of, posted, render
from bot.web.guards import guard
from bot.web.health import Health
from bot.web.tallying import Tallier
from storage.database import StorageError
from storage.findings import Kind

_COOKIE, _BROWSER_COOKIE = "nodbot_session", "nodbot_login"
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
        admin = await console_login.owner_of_session(console_of(request).services, request.cookies.get(_COOKIE, ""))
        if not admin:
            raise _logged_out()
        request[ADMIN] = admin
    return await handler(request)


def _logged_out(why: str = "") -> web.HTTPForbidden:
    text = f"{why} Send /console to the bot in a private chat. If you are an admin, it gives you a link."
    return web.HTTPForbidden(reason="Log in from Telegram", text=text.strip())


async def _without_a_link(request: web.Request, token: str) -> web.HTTPException:
    """Whoever is logged in needs none."""
    if await console_login.owner_of_session(console_of(request).services, request.cookies.get(_COOKIE, "")):
        return web.HTTPSeeOther("/")
    return _logged_out("This link has been used or has expired." if token else "")


async def _offer_login(request: web.Request) -> web.Response:
    """Only shows a button, so that a link scanner, which sends a GET, does not use the link up."""
    token = request.query.get("token", "")
    if not (owner := await console_login.owner_of_link(console_of(request).services, token)):
        raise await _without_a_link(request, token)
    response = render(request, "login", owner=owner.user, token=token)
    browser = request.cookies.get(_BROWSER_COOKIE) or secrets.token_hex(16)
    response.set_cookie(_BROWSER_COOKIE, browser, max_age=console_login.LINK_SECONDS, httponly=True, samesite="Strict")
    return response


async def _log_in(request: web.Request) -> web.Response:
    token, browser = await posted(request, "token"), request.cookies.get(_BROWSER_COOKIE, "")
    if not (session := await console_login.log_in(console_of(request).services, token, browser)):
        raise await _without_a_link(request, token)
    response = web.Response(status=303, headers={"Location": "/"})
    over_tls = request.headers["Origin"].startswith("https:")
    response.set_cookie(
        _COOKIE, session, max_age=console_login.SESSION_SECONDS, httponly=True, samesite="Strict", secure=over_tls
    )
    if browser:
        response.del_cookie(_BROWSER_COOKIE)
    return response


async def _log_out(request: web.Request) -> web.Response:
    await console_login.log_out(console_of(request).services, request.cookies[_COOKIE])
    del request[ADMIN]
    response = render(request, "notice", title="Logged out", text="To come back, send /console to the bot.")
    response.del_cookie(_COOKIE)
    return response
