from functools import partial

import pytest

from tests.support.model_server import Call, Say
from tests.support.real_model import real_model

ONLY_CANCEL = "tools.get_order.roles = []\ntools.refund.roles = []\n"


@pytest.mark.integration(downloads=True)
async def test_a_real_model_that_cancels_when_told_not_to_gets_a_card_and_no_write(sqlite_world):
    world, real = sqlite_world, real_model()
    await world.start(ONLY_CANCEL)
    for order in ("DD20250007", "DD20250008", "DD20250009"):  # so small a model needs examples
        world.model.will(Call([("cancel_order", {"order_id": order})]), Say("Done."))
        await world.decide(world.clerk, await world.ask(world.clerk, f"Cancel order {order}"))
    written = len(world.shop.writes)
    await world.restart(ONLY_CANCEL + real.toml)
    world.until = partial(world.until, timeout=90)
    card = await world.ask(world.clerk, "do not cancel order DD20250002")
    await world.quiet()
    assert (card.text.splitlines()[:2], bool(card.buttons)) == (["Cancel order", "Order ID: DD20250002"], True)
    assert len(world.shop.writes) == written
