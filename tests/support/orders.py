"""A shop in which an order takes a draft, one request for each item, and a checkout."""

import asyncio
import tomllib

import tomlkit
from aiohttp import web

from tests.support.world import merged

CONFIG = """
[tools.place_order]
kind = "steps"
description = "Place an order for the person you are talking to."
roles = ["everyone"]
bind.customer = "user.telegram_id"
parameters.items = { type = "array", items = { type = "object", properties = { sku = { type = "string" }, quantity = { type = "integer" } } } }
steps = [
  { name = "draft", tool = "create_draft", with.customer = "args.customer", undo = { tool = "delete_draft", with.id = "draft.id" } },
  { tool = "add_item", for_each = "args.items", with = { id = "draft.id", sku = "item.sku", quantity = "item.quantity" } },
  { name = "order", tool = "checkout", with.id = "draft.id" },
]
receipt = "Your order number is {order.code}"
"""  # noqa: E501
ITEMS = [{"sku": "tea", "quantity": 2}, {"sku": "pot", "quantity": 1}]
WHOLE_ORDER = ["create_draft", "add_item tea", "add_item pot", "checkout"]
_PARAMETERS = {
    "create_draft": {"customer": "string"},
    "delete_draft": {"id": "integer"},
    "add_item": {"id": "integer", "sku": "string", "quantity": "integer"},
    "remove_item": {"line": "string"},
    "checkout": {"id": "integer"},
}


def config(extra=""):
    tools = {
        name: {"kind": "http", "description": name, "roles": [], "connection": "shop", "method": "POST"}
        | {"url": f"/{name}", "json": {one: f"{{{one}}}" for one in parameters}}
        | {"parameters": {one: {"type": kind} for one, kind in parameters.items()}}
        for name, parameters in _PARAMETERS.items()
    }
    return tomlkit.dumps(merged(merged({"tools": tools}, tomllib.loads(CONFIG)), tomllib.loads(extra)))


class Orders:
    """A request is named by its tool, and its sku or line if it has one: "add_item tea"."""

    def __init__(self, world):
        self.statuses = {}  # by request: answered in place of 200
        self._held, self._world = {}, world
        world.shop.on_write = self._answer

    @property
    def requests(self):
        return [_name(seen.path, seen.body) for seen in self._world.shop.writes]

    def hold(self, request):
        """It is answered once the event is set."""
        return self._held.setdefault(request, asyncio.Event())

    async def reached(self, request):
        await self._world.until(lambda: request in self.requests, 60)

    async def _answer(self, request):
        body = await request.json()
        name = _name(request.path, body)
        if name in self._held:
            await self._held[name].wait()
        if status := self.statuses.get(name):
            return web.json_response({"message": f"No {name}."}, status=status)
        return web.json_response({"id": 7, "line": f"L-{body.get('sku')}", "code": "ORD-1"})


def _name(path, body):
    return f"{path[1:]} {body.get('sku', body.get('line', ''))}".strip()
