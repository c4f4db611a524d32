from pathlib import Path

import psycopg
import pytest

from tests.support.toolbox import opened, run
from tools.errors import Refused

EXAMPLES = Path(__file__).parents[2] / "examples"


async def test_the_postgres_shop_keeps_customers_to_their_own_orders(postgres_url):
    folder = EXAMPLES / "postgres-shop"
    with psycopg.connect(postgres_url) as connection:
        connection.execute((folder / "schema.sql").read_text())
    async with opened((folder / "nodbot.toml").read_text().replace("${SHOP_DATABASE}", postgres_url), folder) as shop:
        for tool in shop.tools.values():
            await tool.action.probe()
        assert [order["id"] for order in await run(shop, "my_orders", customer=111)] == [1002, 1001]
        for name in ("get_order", "cancel_order"):
            with pytest.raises(Refused, match=r"No such order|your own"):
                await run(shop, name, order_id=1003, customer=111)
        await run(shop, "cancel_order", order_id=1001, customer=111)
        assert (await run(shop, "get_order", order_id=1001, customer=111))["status"] == "cancelled"
        [oolong] = await run(shop, "check_stock", name="oolong")
        assert (oolong["price"], oolong["stock"]) == (12.5, 9)


async def test_the_mcp_server_keeps_guests_to_their_own_bookings():
    folder = EXAMPLES / "mcp-server"
    async with opened((folder / "nodbot.toml").read_text(), folder) as house:
        await house.sources["mcp_servers.tables"].probe()
        assert {name: (tool.effect, list(tool.schema["properties"])) for name, tool in house.tools.items()} == {
            "tables_book": ("write", ["day", "people"]),
            "tables_my_bookings": ("read", []),
        }
        assert await run(house, "tables_book", guest=111, day="2027-03-14", people=2) == "Booked."
        assert await run(house, "tables_my_bookings", guest=111) == [{"day": "2027-03-14", "people": 2}]
        assert await run(house, "tables_my_bookings", guest=222) == []
