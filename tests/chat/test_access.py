"""What a person may no longer see leaves the model's context, their export and their watches."""

import asyncio
import json

import pytest
from aiohttp import web

from bot.features.account_links import make_payload
from tests.chat.test_identity import LOOKUP, SECRET, mine
from tests.chat.test_watches import poll, stored, watch
from tests.support.due import called, change, exported, said_to
from tests.support.model_server import Call, Say

PAYROLL = """
[tools.payroll]
kind = "http"
effect = "read"
description = "Read the payroll."
roles = ["manager"]
watchable = true
connection = "shop"
url = "/orders/PAY"
"""
REFUND_MINE = """
[tools.close_account]
kind = "http"
description = "Close your account."
roles = ["everyone"]
connection = "shop"
method = "DELETE"
url = "/customers/{customer}"
bind.customer = "user.account"
"""


async def a_manager(world, extra=PAYROLL):
    """A clerk who has also been granted the role of manager."""
    world.shop.orders["PAY"] = {"Bob": 77000}
    await world.start(extra)
    await said_to(world, world.admin, "/grant 200 manager")
    return world.clerk


async def revoke(world):
    await said_to(world, world.admin, "/revoke 200 manager")


async def next_request(world, person):
    world.model.will_say("Hello.")
    await said_to(world, person, "Hi")
    return world.model.requests[-1].raw.decode()


async def export_text(world, person):
    await change(world, "DELETE FROM expiring_keys WHERE name LIKE 'export%'")
    return json.dumps(await exported(world, person))


async def test_a_lost_role_takes_its_results_and_all_that_may_repeat_them(world):
    person = await a_manager(world)
    await called(world, person, "get_order", order_id="A1")
    (answer,) = await called(world, person, "payroll")
    await called(world, person, "get_order", order_id="77000")
    world.model.will_say("As I said, 77000.")
    await said_to(world, person, "my own words", reply_to=answer)
    assert "77000" in await next_request(world, person) and "77000" in await export_text(world, person)

    await revoke(world)
    for seen in (await next_request(world, person), await export_text(world, person)):
        assert ("77000" in seen, "my own words" in seen, "internal_id" in seen) == (False, True, True)
    before = world.model.requests[-1].messages
    await world.restart()
    await next_request(world, person)
    assert world.model.requests[-1].messages[: len(before)] == before
    assert world.model.requests[-1].messages[len(before)].text == "Hello."


@pytest.mark.parametrize(
    ("edit", "stays"),
    [
        (PAYROLL.replace('["manager"]', '["admin"]'), False),
        (PAYROLL.replace('["manager"]', "[]"), False),
        (PAYROLL.replace('["manager"]', '["clerk"]'), True),
        (PAYROLL.replace("tools.payroll", "tools.salaries"), True),
    ],
    ids=["narrowed", "closed", "still theirs", "renamed"],
)
async def test_a_change_of_a_tools_roles_decides_what_stays(sqlite_world, edit, stays):
    world = sqlite_world
    person = await a_manager(world)
    await called(world, person, "payroll")
    await world.restart(edit)
    assert ("77000" in await next_request(world, person)) == stays


async def test_a_role_that_only_a_rule_relied_on_counts_too(sqlite_world):
    world, person = sqlite_world, sqlite_world.customer
    await world.start()
    await said_to(world, world.admin, "/grant 1 clerk")
    for order in ("A1", "B2"):
        await called(world, person, "get_order", order_id=order)
    await said_to(world, world.admin, "/grant 1 manager")
    await said_to(world, world.admin, "/revoke 1 clerk")
    assert "delivered" in await next_request(world, person)
    await said_to(world, world.admin, "/revoke 1 manager")
    seen = await next_request(world, person)
    assert ("pending" in seen, "delivered" in seen) == (True, False)


async def test_a_summary_goes_with_what_it_retells(sqlite_world):
    world = sqlite_world
    person = await a_manager(world, "model.context_tokens = 1500\n" + PAYROLL)
    await called(world, person, "payroll")
    world.model.script = lambda seen: Say("Bob earns 77000. " * 40)
    while not await world.rows("SELECT 1 FROM conversations WHERE summary LIKE '%77000%'"):
        await said_to(world, person, "More " * 100)
    await revoke(world)
    asked = len(world.model.requests)
    world.model.script = lambda seen: Say("Nothing. " * 80)
    for _ in range(6):
        await said_to(world, person, "More " * 100)
    assert not any(b"77000" in seen.raw for seen in world.model.requests[asked:])
    assert "Nothing." in world.last_results[0]  # a later summary is given again


@pytest.mark.parametrize("reply", [Say("Bob earns 77000."), Call([("cancel_order", {"order_id": "77000"})])])
async def test_a_reply_that_was_under_way_is_not_shown(sqlite_world, reply):
    world, revoked = sqlite_world, asyncio.Event()
    person = await a_manager(world)

    async def slowly(_seen):
        await revoked.wait()
        world.model.script = lambda seen: Say("Sorry.")
        return reply

    world.model.script = slowly
    world.model.will_call("payroll")
    person.send("Please")
    await world.until(lambda: len(world.model.requests) == 2)
    await world.ask(world.admin, "/revoke 200 manager")
    revoked.set()
    await world.quiet()
    assert person.messages and not any("77000" in message.text for message in person.messages)
    assert "77000" not in await next_request(world, person)


async def test_a_watch_falls_silent_then_ends_and_its_news_is_withheld(sqlite_world):
    world = sqlite_world
    person = await a_manager(world, "watches.failures_before_notice = 2\n" + PAYROLL)
    await watch(world, person, tool="payroll", arguments={})
    world.shop.orders["PAY"] = {"Bob": 88000}
    assert "88000" in (await poll(world, person))[0].text
    await revoke(world)
    assert "88000" not in await next_request(world, person)
    assert await poll(world, person) == []
    (notice,) = await poll(world, person)
    assert "no longer have access" in notice.text and not await stored(world)


async def test_raw_results_for_nobody_are_not_exported_when_watched_or_renamed(sqlite_world):
    world, hidden = sqlite_world, PAYROLL + 'show_results = "nobody"\n'
    world.model.script = lambda seen: Say("Noted.")
    person = await a_manager(world, hidden)
    await called(world, person, "payroll")
    await watch(world, person, tool="payroll", arguments={})
    world.shop.orders["PAY"] = {"Bob": 88000}
    await poll(world, person)
    assert b"88000" in world.model.requests[-1].raw
    await world.restart(PAYROLL.replace("tools.payroll", "tools.salaries"))
    text = await export_text(world, person)
    assert ("77000" in text, "88000" in text, "Noted." in text) == (False, False, True)


async def test_a_card_is_exported_with_its_preview_only_while_they_may_see_it(world):
    write = 'tools.refund = { preview = "payroll", approval.role = "admin" }\n'
    person = await a_manager(world, write + PAYROLL)
    await world.decide(person, await world.card(person, "refund", order_id="A1", amount=5))
    (card,) = (await exported(world, person))["writes"]
    assert card["preview"] == {"Bob": 77000} and card["card"].startswith("Refund 5.00 on order A1")
    await world.decide(world.admin, world.admin.messages[-1], "Approve")
    await revoke(world)
    text = await export_text(world, person)
    assert ("77000" in text, "Refund 5.00 on order A1" in text, "Done" in text) == (False, True, True)
    await next_request(world, person)
    assert json.loads(world.last_results[-1]).keys() == {"status", "note", "tool"}


async def link(world, account):
    await said_to(world, world.customer, f"/start {make_payload(SECRET, account, 2**32 - 1)}")


async def with_accounts(world, extra=""):
    """Returns the shop's answer to a lookup, for the test to change."""
    shop = {"status": 200, "customers": [{"id": "first"}], "lookups": 0}

    async def answer(request):
        if request.path == "/customers":
            shop["lookups"] += 1
            return web.json_response(shop["customers"], status=shop["status"])
        if request.path == "/orders":
            return web.json_response({"orders": f"orders-of-{request.query['customer']}"})
        return None

    world.shop.on_read = answer
    lookup = LOOKUP.replace("[identity]", f'[identity]\nlink_secret = "{SECRET}"')
    await world.start(extra + lookup + REFUND_MINE + mine("account") + "watchable = true\n")
    world.customer.share_contact("15550000001")
    await world.quiet()
    return shop


async def grow_old(world):
    await change(world, "UPDATE users SET account_found_at = account_found_at - 3600")


async def test_relinking_takes_the_old_accounts_results_and_watches_but_first_linking_nothing(sqlite_world):
    world, person = sqlite_world, sqlite_world.customer
    shop = await with_accounts(world)
    await called(world, person, "get_order", order_id="A1")
    await link(world, "one")
    await called(world, person, "my_orders")
    await watch(world, person, tool="my_orders", arguments={})
    await grow_old(world)
    assert "orders-of-one" in await next_request(world, person)
    await link(world, "two")
    seen = await next_request(world, person)
    assert ("orders-of-one" in seen, "internal_id" in seen, shop["lookups"]) == (False, True, 0)
    assert await poll(world, person) == []


@pytest.mark.parametrize("when", ["old", "shared again"])
async def test_an_account_that_the_shop_took_away_is_dropped(world, when):
    person = world.customer
    shop = await with_accounts(world)
    await called(world, person, "my_orders")
    shop["customers"] = []
    assert "orders-of-first" in await next_request(world, person) and shop["lookups"] == 1
    if when == "old":
        await grow_old(world)
    else:
        person.share_contact("15550000001")
    assert "orders-of-first" not in await next_request(world, person)
    assert await world.rows("SELECT account FROM users WHERE id = 1") == [(None,)]


@pytest.mark.parametrize("status", [401, 503])
async def test_while_the_shop_is_down_an_old_account_is_kept_but_not_used(sqlite_world, status):
    world, person = sqlite_world, sqlite_world.customer
    shop = await with_accounts(world)
    await called(world, person, "my_orders")
    await grow_old(world)
    shop["status"] = status
    await called(world, person, "my_orders")
    assert b"orders-of-first" not in world.model.requests[-1].raw
    assert "orders-of-first" not in await export_text(world, person)
    assert await world.rows("SELECT account FROM users WHERE id = 1") == [("first",)]
    shop["status"] = 200
    assert "orders-of-first" in await next_request(world, person)


async def test_a_role_that_a_rule_reads_inside_a_filter_counts_too(sqlite_world):
    world = sqlite_world
    rule = """require = [{ that = "[result][?contains(user.roles, 'manager')]" }]\n"""
    person = await a_manager(world, PAYROLL.replace('["manager"]', '["clerk"]') + rule)
    await called(world, person, "payroll")
    assert "77000" in await next_request(world, person)
    await revoke(world)
    assert "77000" not in await next_request(world, person)


async def test_an_account_is_looked_up_again_at_the_card_and_at_the_tap(sqlite_world):
    world, person = sqlite_world, sqlite_world.customer
    shop = await with_accounts(world)
    await called(world, person, "my_orders")
    (card,) = await called(world, person, "close_account")
    assert shop["lookups"] == 2
    shop["customers"] = []
    await world.decide(person, card)
    assert "which account is yours" in card.text and not world.shop.writes
