"""A verified phone with no account can have one made, once, and the call that needed it goes on."""

import pytest
from aiohttp import web

from bot.config.load import load_config
from tools.mistakes import ConfigError

PHONE = "15550000001"
SHOP = """
identity.account = { tool = "find_customer", by = "phone", id = "[].id", create = "sign_up" }

[tools.find_customer]
kind = "http"
effect = "read"
description = "Find a customer."
roles = []
connection = "shop"
url = "/customers?phone={phone}"
bind.phone = "user.phone"

[tools.book]
kind = "http"
description = "Book."
roles = ["everyone"]
connection = "shop"
method = "POST"
url = "/bookings/{customer}"
bind.customer = "user.account"

[tools.my_orders]
kind = "http"
effect = "read"
description = "List your orders."
roles = ["everyone"]
connection = "shop"
url = "/orders?customer={customer}"
bind.customer = "user.account"

[tools.sign_up]
kind = "http"
description = "Make an account."
roles = ["everyone"]
connection = "shop"
method = "POST"
url = "/customers"
json = "{args}"
bind.phone = "user.phone"
card = "Open an account"
"""


class Customers:
    def __init__(self, world):
        self.found = []  # or a function that gives a response
        self.lags, self.status = False, 200
        world.shop.on_read, world.shop.on_write = self._read, self._write

    async def _read(self, request):
        if request.path != "/customers":
            return web.json_response({"for": dict(request.query)})
        return self.found() if callable(self.found) else web.json_response(self.found)

    async def _write(self, request):
        if request.path == "/customers" and not self.lags:
            self.found = [{"id": 42}]
        return web.json_response({"id": 42}, status=self.status)


async def opened(world, extra=""):
    customers = Customers(world)
    await world.start(SHOP + extra)
    for person in (world.customer, world.other_customer):
        person.share_contact(PHONE)
    await world.quiet()
    return customers


async def offer(world, person=None, tool="my_orders"):
    card = await world.lookup(person or world.customer, tool)
    await world.quiet()
    assert ("Open an account" in card.text, bool(card.buttons)) == (True, True)
    return card


async def test_the_phone_is_asked_for_the_account_gets_its_card_and_the_write_goes_on(world):
    Customers(world)
    await world.start(SHOP)
    await world.lookup(world.customer, "book")
    world.customer.share_contact(PHONE)
    card = await world.told(world.customer, "Open an account")
    await world.quiet()
    await world.restart()
    assert not world.shop.writes
    world.customer.tap(card, "Confirm")
    await world.decide(world.customer, card)
    assert [(seen.path, seen.body) for seen in world.shop.writes] == [("/customers", {"phone": f"+{PHONE}"})]
    await world.decide(world.customer, world.customer.messages[-1])
    assert (world.shop.written, len(world.model.requests)) == (["/customers", "/bookings/42"], 2)
    await world.ask(world.customer, "Do I have an account now?")
    assert '"tool":"sign_up"' in world.last_results[-1]


async def test_several_waiting_calls_share_one_account(sqlite_world):
    world = sqlite_world
    await opened(world)
    world.model.will_call_many(("my_orders", {}), ("my_orders", {}))
    await world.decide(world.customer, await world.ask(world.customer, "Both"))
    assert (world.last_results, world.shop.written) == (['{"for":{"customer":"42"}}'] * 2, ["/customers"])


async def test_a_person_who_declines_or_writes_again_goes_on_chatting(sqlite_world):
    world = sqlite_world
    await opened(world)
    await world.decide(world.customer, await offer(world), "Decline")
    assert "declined" in world.last_results[-1]
    card = await offer(world)
    world.customer.send("What are your hours?")
    await world.told(world.customer, "Heard: What are your hours?")
    await world.quiet()
    assert (bool(card.buttons), world.shop.writes) == (False, [])


NOT_MISSING = {
    "one": [{"id": 7}],
    "several": [{"id": 1}, {"id": 2}],
    "down": lambda: web.Response(status=503),
    "text": lambda: web.Response(text="Back soon"),
}


@pytest.mark.parametrize("found", NOT_MISSING.values(), ids=NOT_MISSING)
async def test_no_account_is_made_unless_the_shop_says_there_is_none_at_the_card_and_at_the_tap(sqlite_world, found):
    world = sqlite_world
    customers = await opened(world)
    card = await offer(world)
    customers.found = found
    await world.decide(world.customer, card)
    assert "Nothing was changed" in card.text
    assert ('"customer":"7"' in world.last_results[-1]) == (found == [{"id": 7}])
    for tool in ("my_orders", "sign_up"):
        assert not (await world.lookup(world.other_customer, tool)).buttons
    assert not world.shop.writes


@pytest.mark.parametrize("status", [200, 500])
async def test_a_lookup_that_lags_never_leads_to_a_second_account(world, status):
    customers = await opened(world)
    customers.lags, customers.status = True, status
    first, second = await offer(world), await offer(world, world.other_customer)
    await world.decide(world.customer, first)
    await world.decide(world.other_customer, second)
    await world.restart()
    for tool in ("my_orders", "sign_up"):
        assert not (await world.lookup(world.customer, tool)).buttons
        await world.quiet()
    assert (world.shop.written, bool(world.admin.messages)) == (["/customers"], True)


async def test_the_model_is_told_to_ask_for_what_the_account_needs(sqlite_world):
    world = sqlite_world
    await opened(world, 'parameters.name = { type = "string" }')
    await world.lookup(world.customer, "my_orders")
    assert "Call sign_up" in world.last_results[-1]
    await world.decide(world.customer, await world.card(world.customer, "sign_up", name="Ann"))
    assert '"customer":"42"' in (await world.lookup(world.customer, "my_orders")).text


@pytest.mark.parametrize(
    ("config", "message"),
    [
        (SHOP.replace('create = "sign_up"', 'create = "my_orders"'), "not a write tool"),
        (SHOP.replace('create = "sign_up"', 'create = "book"'), "must bind user.phone"),
        (SHOP.replace('account."\nroles = ["everyone"]', 'account."\nroles = []'), "must say who may"),
    ],
    ids=["read", "unbound", "nobody's"],
)
async def test_a_write_that_could_not_make_their_account_is_a_mistake(sqlite_world, config, message):
    sqlite_world.configure(config)
    with pytest.raises(ConfigError, match=message):
        load_config(sqlite_world.config, environment=sqlite_world.environment)
