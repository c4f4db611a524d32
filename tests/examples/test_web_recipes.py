"""The recipes as shipped, through the real loader and gate, against servers shaped like the real APIs."""

import json
import re
from base64 import b64encode
from contextlib import asynccontextmanager
from pathlib import Path
from urllib.parse import parse_qsl

import pytest

from bot.config.load import load_config
from bot.gate.errors import IdentityNeeded
from bot.gate.gate import Gate
from bot.runtime.config import ActiveConfig
from storage.users import User
from tests.support.web import serving, status
from tools.contract import Invocation
from tools.errors import Broke, Refused

EXAMPLES = Path(__file__).parents[2] / "examples"
SECRET = "secret-0123456789"
ANN, ADMIN = User(1, email="ann@example.com"), User(111)
NO_SUCH_ORDER = {"error": "No such order."}


class Recipe:
    def __init__(self, config, server):
        self.setup, self.server, self.tools = ActiveConfig.of(config, model=None), server, config.toolbox.tools

    async def submit(self, user, tool, **arguments):
        return await Gate(self.setup, self.setup.person(user), private=True).submit(tool, json.dumps(arguments))

    async def ask(self, user, tool, **arguments):
        return json.loads((await self.submit(user, tool, **arguments)).content)

    async def confirm(self, proposal):
        return await self.tools[proposal.tool].action.run(Invocation(proposal.values, "c1"))


@asynccontextmanager
async def recipe(name, answer, folder):
    async with serving(answer) as server:
        text = (EXAMPLES / name / "nodbot.toml").read_text(encoding="utf-8").replace("https://finnhub.io", server.url)
        assert not re.search(r'url = "https', text)
        (folder / "nodbot.toml").write_text(text, encoding="utf-8")
        environment = {key: server.url if key.endswith("URL") else SECRET for key in re.findall(r"\$\{(\w+)}", text)}
        environment |= {"SMTP_URL": "smtp://127.0.0.1:1", "MAIL_FROM": "shop@example.com"}
        config = load_config(folder / "nodbot.toml", environment=environment)
        async with config.toolbox.context.cleanup:
            yield Recipe(config, server)


def woocommerce(seen):
    if seen.headers.get("Authorization") != "Basic " + b64encode(f"{SECRET}:{SECRET}".encode()).decode():
        return status(401, {"code": "woocommerce_rest_cannot_view", "message": "Sorry, you cannot list resources."})
    common = {"total": "29.35", "currency": "USD", "billing": {"address_1": "1 Main St"}}
    common["line_items"] = [{"name": "Tea", "quantity": 2}]
    common["refunds"] = [{"id": 5, "total": "-4.00"}]
    rows = [(1, 7, "pending"), (2, 7, "completed"), (3, 8, "pending"), (4, 0, "pending")]
    orders = {str(id_): common | {"id": id_, "customer_id": owner, "status": state} for id_, owner, state in rows}
    query = dict(seen.query)
    match seen.method, seen.path.removeprefix("/wp-json/wc/v3/").split("/"):
        case "GET", ["customers"]:
            customers = [{"id": 7, "email": ANN.email}, {"id": 8, "email": "bob@example.com"}]
            return [one for one in customers if query.get("email", one["email"]) == one["email"]]
        case "GET", ["orders"]:
            return [one for one in orders.values() if query.get("customer") in (None, str(one["customer_id"]))]
        case "GET", ["orders", id_] if id_ in orders:
            return orders[id_]
        case "PUT", ["orders", id_]:
            return orders[id_] | seen.json
        case "POST", ["orders", _, "refunds"] if "reason" in seen.json:  # which here names the refusal to give
            return status(500, {"code": "woocommerce_rest_cannot_create_order_refund", "message": seen.json["reason"]})
        case "POST", ["orders", _, "refunds"] if isinstance(seen.json["amount"], str):
            return status(201, {"id": 9} | seen.json)
    return status(404, {"code": "woocommerce_rest_shop_order_invalid_id", "message": "Invalid ID."})


async def test_woocommerce_customers_reach_only_their_own_orders(tmp_path):
    async with recipe("woocommerce", woocommerce, tmp_path) as shop:
        assert [order["order_id"] for order in await shop.ask(ANN, "my_orders")] == [1, 2]
        order = await shop.ask(ANN, "get_order", order_id=1)
        assert order["status"] == "pending" and order["items"] == ["2 × Tea"] and "Main St" not in str(order)
        for tool in ("get_order", "cancel_order"):
            assert [await shop.ask(ANN, tool, order_id=id_) for id_ in (3, 4, 99)] == [NO_SUCH_ORDER] * 3
        assert "Only unpaid" in (await shop.ask(ANN, "cancel_order", order_id=2))["error"]
        for tool in ("refund_order", "find_customer"):
            assert "There is no tool" in (await shop.ask(ANN, tool))["error"]
        assert isinstance(await shop.submit(User(2), "my_orders"), IdentityNeeded)
        assert "No account" in (await shop.ask(User(2, email="eve@example.com"), "my_orders"))["error"]
        assert {seen.method for seen in shop.server.seen} == {"GET"}
        assert (await shop.confirm(await shop.submit(ANN, "cancel_order", order_id=1)))["status"] == "cancelled"


async def test_woocommerce_staff_refund_any_order_and_a_large_one_needs_a_manager(tmp_path):
    async with recipe("woocommerce", woocommerce, tmp_path) as shop:
        small, large = [await shop.submit(ADMIN, "refund_order", order_id=4, amount=sum_) for sum_ in (12.5, 101)]
        assert (small.approver_role, large.approver_role) == (None, "manager")
        assert await shop.confirm(small) == {"id": 9, "amount": "12.50", "api_refund": True}


async def test_woocommerce_shows_earlier_refunds_and_knows_which_refusals_are_certain(tmp_path):
    async with recipe("woocommerce", woocommerce, tmp_path) as shop:
        for said, outcome in (("Invalid refund amount.", Refused), ("The bank did not answer.", Broke)):
            refund = await shop.submit(ADMIN, "refund_order", order_id=4, amount=5, reason=said)
            assert refund.preview["earlier_refunds"] == ["-4.00"]
            with pytest.raises(outcome, match=said):
                await shop.confirm(refund)


def shopify(seen):
    if seen.path == "/admin/oauth/access_token":
        known = dict(parse_qsl(seen.body.decode())).get("client_secret") == SECRET
        return {"access_token": "shpat_0123456789", "expires_in": 86399} if known else status(400, {})
    if seen.headers.get("X-Shopify-Access-Token") != "shpat_0123456789" or not seen.path.endswith("/graphql.json"):
        return status(401, {"errors": "[API] Invalid API key or access token"})
    rows = [
        (1001, "7", "UNFULFILLED"),
        (1002, "7", "FULFILLED"),
        (1003, "8", "UNFULFILLED"),
        (1004, "7", "UNFULFILLED"),
    ]
    orders = [
        {
            "id": f"gid://shopify/Order/5{number}",
            "name": f"#{number}",
            "displayFulfillmentStatus": state,
            "customer": {"legacyResourceId": owner},
        }
        for number, owner, state in rows
    ]
    document, variables = seen.json["query"], seen.json["variables"]
    if "customerByIdentifier" in document:
        return {"data": {"customer": {"legacyResourceId": "7"} if variables["email"] == ANN.email else None}}
    if "orderCancel" in document:
        errors = [] if variables["id"] == orders[0]["id"] else [{"message": "Order has already been canceled"}]
        return {"data": {"orderCancel": {"job": None if errors else {"id": "1"}, "orderCancelUserErrors": errors}}}
    if "search" in variables:  # by name alone, as a search that ignored the other filter would be
        name = "#" + re.search(r"name:(\d+)", variables["search"])[1]
        return {"data": {"orders": {"nodes": [order for order in orders if order["name"] == name]}}}
    own = [one for one in orders if variables["id"] == "gid://shopify/Customer/" + one["customer"]["legacyResourceId"]]
    return {"data": {"customer": {"orders": {"nodes": own}}}}


async def test_shopify_customers_reach_only_their_own_orders(tmp_path):
    async with recipe("shopify", shopify, tmp_path) as shop:
        assert [order["name"] for order in await shop.ask(ANN, "my_orders")] == ["#1001", "#1002", "#1004"]
        assert (await shop.ask(ANN, "get_order", number=1002))["status"] == "FULFILLED"
        for tool in ("get_order", "cancel_order"):
            assert [await shop.ask(ANN, tool, number=number) for number in (1003, 9)] == [NO_SUCH_ORDER] * 2
        assert "number" in (await shop.ask(ANN, "get_order", number="1 OR name:1003"))["error"]
        assert "not been shipped" in (await shop.ask(ANN, "cancel_order", number=1002))["error"]
        assert "No account" in (await shop.ask(User(2, email="eve@example.com"), "my_orders"))["error"]
        assert not any(b"mutation" in seen.body for seen in shop.server.seen)

        cancelled = await shop.confirm(await shop.submit(ANN, "cancel_order", number=1001))
        assert cancelled["data"]["orderCancel"]["job"] == {"id": "1"}
        with pytest.raises(Refused, match="already been canceled"):
            await shop.confirm(await shop.submit(ANN, "cancel_order", number=1004))


async def test_searxng_gives_the_five_best_pages(tmp_path):
    pages = [{"title": f"Tea {n}", "url": f"https://example.com/{n}", "content": "…", "score": 1} for n in range(20)]
    async with recipe("searxng", lambda seen: {"results": pages}, tmp_path) as search:
        found = await search.ask(ADMIN, "search_web", words="tea & 茶")
    assert (len(found), found[0]) == (5, {"title": "Tea 0", "url": "https://example.com/0", "snippet": "…"})
    assert (search.server.seen[0].path, search.server.seen[0].query) == (
        "/search",
        [("q", "tea & 茶"), ("format", "json")],
    )


async def test_a_stock_price_is_never_the_zero_of_an_unknown_ticker(tmp_path):
    def finnhub(seen):
        if seen.headers.get("X-Finnhub-Token") != SECRET:
            return status(401, {"error": "Invalid API key"})
        known = seen.query == [("symbol", "AAPL")]
        return (
            {"c": 261.74, "pc": 259.45, "dp": 0.88, "t": 1798761600} if known else {"c": 0, "pc": 0, "dp": None, "t": 0}
        )

    async with recipe("stock-price", finnhub, tmp_path) as market:
        assert (await market.ask(ADMIN, "get_stock_price", symbol="AAPL"))["price"] == 261.74
        assert await market.ask(ADMIN, "get_stock_price", symbol="NOPE") == {"error": "No stock has that ticker."}
