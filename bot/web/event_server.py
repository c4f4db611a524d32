"""The port on which the shop sends events. It answers 200 only for one that is committed."""

import asyncio
import hashlib
import logging
import re

from aiohttp import web
from cachetools import TTLCache

from bot.config.events import EventAuth
from bot.features.events import intake, signatures
from bot.features.events.intake import Fate, Unreadable
from bot.features.events.signatures import NotSigned
from bot.runtime.services import Services
from storage.database import StorageError

log = logging.getLogger(__name__)

_BODY_SECONDS = 10
_PING = re.compile(rb"webhook_id=[0-9]{1,20}")
_LONGEST_PING = 40


def application(services: Services) -> web.Application:
    logged: TTLCache[tuple[str, str], bool] = TTLCache(1000, 60)  # anyone can send these, as often as they like

    async def take(request: web.Request) -> web.Response:
        name = request.match_info["name"]
        if not ((settings := services.config.settings.events.get(name)) and settings.auth):
            return _refusal(404, "The config has no such event.")
        try:
            return await _take(services, name, settings.auth, request)
        except NotSigned as error:
            status, reason = 401, str(error)
        except Unreadable as error:
            status, reason = 400, str(error)
        except web.HTTPRequestEntityTooLarge:
            status, reason = 413, f"An event may have at most {intake.MAX_BYTES:,} bytes."
        except TimeoutError:
            status, reason = 408, f"The body did not arrive within {_BODY_SECONDS} seconds."
        except StorageError:
            status, reason = 503, "The database cannot store it just now. Send it again."
        if (name, reason) not in logged:
            logged[name, reason] = True
            log.warning("an event %s was refused: %s", name, reason)
        return _refusal(status, reason)

    made = web.Application(client_max_size=intake.MAX_BYTES + 1)
    made.router.add_post("/events/{name}{slash:/?}", take)
    return made


def _refusal(status: int, reason: str) -> web.Response:
    response = web.json_response({"error": reason}, status=status)
    response.force_close()  # the body may be unread
    return response


async def _take(services: Services, name: str, auth: EventAuth, request: web.Request) -> web.Response:
    if await _is_ping(auth, request):
        return web.json_response({"status": Fate.IGNORED})
    if (size := request.content_length or 0) > intake.MAX_BYTES:
        raise web.HTTPRequestEntityTooLarge(intake.MAX_BYTES, size)
    signature = signatures.read(auth, request.headers, services.now())
    body = await _body(request)
    signature.verify(body)
    event = intake.parse(body)
    if name not in services.config.settings.events:  # reloaded meanwhile
        return _refusal(404, "The config has no such event.")
    # Stripe's retry has a new body. The others' delivery ids are outside the signature, so a replay could change them.
    key = signature.delivery_id or (auth.type == "stripe" and event.get("id"))
    may_recur = auth.type == "bearer" and not key
    fate = await intake.accept(services, name, event, str(key or hashlib.sha256(body).hexdigest()), may_recur=may_recur)
    if fate is not Fate.INCOMPLETE:
        return web.json_response({"status": fate})
    # A shop answers a refusal with the same body again, and in the end turns the webhook off.
    told = {"status": fate, "error": f"It has no value for {intake.lacking(services, name, event)}."}
    return web.json_response(told, status=422 if auth.type == "bearer" else 200)


async def _body(request: web.Request) -> bytes:
    async with asyncio.timeout(_BODY_SECONDS):
        return await request.read()


async def _is_ping(auth: EventAuth, request: web.Request) -> bool:
    """WooCommerce tries a new webhook with an unsigned form, and shows an error unless it gets 200."""
    is_short = 0 < (request.content_length or 0) <= _LONGEST_PING
    return auth.type == "woocommerce" and is_short and bool(_PING.fullmatch(await _body(request)))
