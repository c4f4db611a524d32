"""The sample shop's website, on this machine: its photos, a page that tracks a parcel, and one that takes a payment."""

import sqlite3
from collections.abc import Awaitable, Callable
from contextlib import closing
from pathlib import Path

from aiohttp import web

from bot.web.guards import guard
from bot.web.templating import load_templates

SendEvent = Callable[[str, object], Awaitable[object]]

_UNPAID = "id = ? AND status = 'pending' AND NOT paid"


def application(folder: Path, send_event: SendEvent | None = None) -> web.Application:
    """`send_event` stands for the webhook that a real shop would send."""
    template = load_templates("bot.demo").get_template("website.html")

    def page(title: str, text: str, button: str = "") -> web.Response:
        return web.Response(text=template.render(title=title, text=text, button=button), content_type="text/html")

    def run(sql: str, order: str) -> tuple[int, ...] | None:
        with closing(sqlite3.connect(folder / "shop.db")) as database, database:
            return next(iter(database.execute(sql, [order]).fetchall()), None)

    async def track(request: web.Request) -> web.Response:
        return page(f"Order {request.match_info['order']}", "Your parcel is on its way, and arrives tomorrow.")

    async def show_bill(request: web.Request) -> web.Response:
        order = request.match_info["order"]
        if not (row := run(f"SELECT total_cents FROM orders WHERE {_UNPAID}", order)):
            return page(f"Order {order}", "There is nothing to pay.")
        return page(f"Order {order}", f"${row[0] / 100:.2f} is due.", "Pretend to pay")

    async def pay(request: web.Request) -> web.Response:
        order = request.match_info["order"]
        if not (row := run(f"UPDATE orders SET paid = 1 WHERE {_UNPAID} RETURNING customer_id", order)):
            return await show_bill(request)
        if send_event:
            await send_event("paid", {"order": order, "customer_id": row[0]})
        return page("Paid", "The shop has sent the bot its paid event. Go back to the chat to see it.")

    made = web.Application()
    guard(made)
    made.add_routes(
        [
            web.get("/track/{order}", track),
            web.get("/pay/{order}", show_bill),
            web.post("/pay/{order}", pay),
            web.static("/", Path(__file__).parent / "static"),
        ]
    )
    return made
