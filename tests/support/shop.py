"""A shop's HTTP API on loopback. It keeps every request, and a test can hold, fail or cut any of them."""

from contextlib import asynccontextmanager
from dataclasses import dataclass

from aiohttp import web

from bot.playground.loopback import serve


@dataclass
class Seen:
    method: str
    path: str
    body: object
    key: str | None


class Shop:
    def __init__(self):
        self.url = ""
        self.requests = []
        self.on_read = self.on_write = None  # async fn(request) -> a response, or None for the usual one
        self.orders = {
            "A1": {"status": "pending", "total": 30, "customer": 1, "internal_id": 71, "margin": "secret-margin"},
            "B2": {"status": "delivered", "total": 400, "customer": 2, "internal_id": 72, "margin": "secret-margin"},
        }

    @property
    def writes(self):
        return [seen for seen in self.requests if seen.method != "GET"]

    @property
    def written(self):
        return [seen.path for seen in self.writes]

    async def handle(self, request):
        body = await request.json() if request.can_read_body else None
        self.requests.append(Seen(request.method, request.path_qs, body, request.headers.get("Idempotency-Key")))
        hook = self.on_read if request.method == "GET" else self.on_write
        if hook and (response := await hook(request)) is not None:
            return response
        if request.method != "GET":
            return web.json_response({"reference": f"R{len(self.writes)}"})
        order = self.orders.get(request.path.split("/")[-1])
        return web.json_response(order) if order else web.json_response({"message": "Not found"}, status=404)


@asynccontextmanager
async def serving_shop():
    shop, application = Shop(), web.Application()
    application.router.add_route("*", "/{path:.*}", shop.handle)
    async with serve(application, 0) as shop.url:
        yield shop
