import shutil
import tomllib
from pathlib import Path

import pytest

from tests.support.toolbox import run
from tools.contract import ToolContext
from tools.errors import Refused
from tools.registry import Toolbox

EXAMPLE = Path(__file__).parents[2] / "examples" / "wholesaler"


@pytest.fixture
async def shop(tmp_path):
    folder = shutil.copytree(EXAMPLE, tmp_path / "shop")
    config = tomllib.loads((folder / "nodbot.toml").read_text(encoding="utf-8"))
    toolbox = Toolbox(config, ToolContext(folder, roles=frozenset(config["roles"])))
    for tool in toolbox.tools.values():
        await tool.action.probe()
    yield toolbox
    await toolbox.close()


async def test_a_customer_sees_prices_terms_and_their_own_orders(shop):
    assert await run(shop, "find_products", query="龙井") == [
        {"SKU": "00103", "Product": "龙井茶 Longjing 250 g", "Stock": 6, "Price": 38}
    ]
    assert await run(shop, "find_products", query="26.40") == []
    assert [row["Order"] for row in await run(shop, "my_orders", customer=333)] == ["W-1001", "W-1003"]
    assert "30 days" in (await run(shop, "search_terms", query="can I return goods?"))[0]["text"]


async def test_staff_keep_the_stock(shop):
    assert await run(shop, "take_from_stock", sku="00201", quantity=21) == {"SKU": "00201", "Stock": 4}
    assert [row["SKU"] for row in await run(shop, "list_low_stock")] == ["00201", "00103", "00102"]
    with pytest.raises(Refused, match="below 0"):
        await run(shop, "take_from_stock", sku="00201", quantity=5)
    await run(shop, "add_product", sku="00301", product="Matcha", price=21.5)
    assert await run(shop, "find_products", query="matcha") == [
        {"SKU": "00301", "Product": "Matcha", "Stock": 0, "Price": 21.5}
    ]
