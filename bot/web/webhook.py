"""The public port. It has one route, and answers 200 only for an update that is committed."""

import hmac
import json
import logging

from aiohttp import web

from bot.telegram.intake import Intake
from bot.telegram.updates import Json
from storage.database import StorageError

log = logging.getLogger(__name__)

MAX_BODY_BYTES = 2**20
_SECRET_HEADER = "X-Telegram-Bot-Api-Secret-Token"


def application(intake: Intake, path: str, secret: str) -> web.Application:
    async def take(request: web.Request) -> web.Response:
        if not hmac.compare_digest(request.headers.get(_SECRET_HEADER, "").encode(errors="replace"), secret.encode()):
            raise web.HTTPForbidden
        try:
            await intake.take([_update(await request.read())])
        except StorageError as error:
            log.warning("an update is left with Telegram, since the database cannot commit: %s", error)
            raise web.HTTPServiceUnavailable from None
        return web.Response()

    made = web.Application(client_max_size=MAX_BODY_BYTES)
    made.router.add_post(path, take)
    return made


def _update(body: bytes) -> Json:
    try:
        update = json.loads(body)
    except (ValueError, RecursionError):
        update = None
    if not (isinstance(update, dict) and isinstance(update.get("update_id"), int)):
        raise web.HTTPBadRequest(text="That is not a Telegram update.")
    return update
