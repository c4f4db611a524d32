"""Protects a page from other sites: against DNS rebinding, forged requests (CSRF) and framing."""

from collections.abc import Collection
from urllib.parse import urlsplit

from aiohttp import web
from aiohttp.typedefs import Handler

from bot.config.web import LOOPBACK_HOSTS

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; frame-ancestors 'none'; base-uri 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",  # with no-referrer, a form's own Origin would be "null"
    "Cache-Control": "no-store",
}


def guard(application: web.Application, hosts: Collection[str] = LOOPBACK_HOSTS) -> None:
    """`hosts` are lower-case names without a port, so a forwarded port works. GET and HEAD must change nothing."""

    @web.middleware
    async def refuse_other_sites(request: web.Request, handler: Handler) -> web.StreamResponse:
        if _host_name(request) not in hosts:
            raise web.HTTPForbidden(text="This page is not served under that host name.")
        if request.method not in ("GET", "HEAD") and not is_from_own_page(request):
            raise web.HTTPForbidden(text="Only this page itself may send that request.")
        return await handler(request)

    application.middlewares.insert(0, refuse_other_sites)
    application.on_response_prepare.append(_add_headers)


def _host_name(request: web.Request) -> str | None:
    try:
        return urlsplit(f"//{request.headers.get('Host', '')}").hostname
    except ValueError:
        return None


def is_from_own_page(request: web.Request) -> bool:
    """Browsers put Origin on every such request, and no page can forge it. Another port is another site."""
    return request.headers.get("Origin") in (f"http://{request.host}", f"https://{request.host}")


async def _add_headers(_request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)
