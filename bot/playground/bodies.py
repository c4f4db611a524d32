"""A call's parameters, the same whether they came as a query, a form, multipart or JSON."""

from typing import Any
from urllib.parse import parse_qsl

import orjson
from aiohttp import web

from bot.playground.chats import File
from bot.playground.errors import bad_request
from bot.playground.limits import Json

_NOT_TEXT = {
    *("chat_id", "message_id", "message_thread_id", "draft_id", "offset", "limit", "timeout", "max_connections"),
    *("entities", "caption_entities", "reply_markup", "reply_parameters", "link_preview_options"),
    *("allowed_updates", "commands", "scope", "media", "cache_time"),
    *("can_stop", "keep_on_stop", "show_alert", "drop_pending_updates", "disable_notification", "protect_content"),
}


async def read_params(request: web.Request) -> Json:
    try:
        fields = {**request.query, **await _read_body(request)}
    except (ValueError, TypeError):
        raise bad_request("can't parse the request; strings must be encoded in UTF-8") from None
    return {name: _typed(name, value) for name, value in fields.items() if value is not None}


async def _read_body(request: web.Request) -> Json:
    if request.content_type == "multipart/form-data":
        return {
            name: File(part.file.read(), part.filename) if isinstance(part, web.FileField) else part
            for name, part in (await request.post()).items()
        }
    body = await request.read()
    if request.content_type == "application/json":
        return dict(orjson.loads(body or b"{}"))
    return dict(parse_qsl(body.decode(), keep_blank_values=True, errors="strict"))


def _typed(name: str, value: Any) -> Any:
    if name not in _NOT_TEXT or not isinstance(value, str):
        return value
    try:
        return orjson.loads(value.lower() if value in ("True", "False") else value)
    except ValueError:
        raise bad_request("chat not found" if name == "chat_id" else f"can't parse {name} JSON object") from None
