"""Events, signed by the senders' own libraries where they have one."""

import asyncio
import base64
import hmac
import json
import signal
import time
from datetime import UTC, datetime
from functools import partial
from io import BytesIO

import aiohttp
import pytest
import standardwebhooks
import stripe

from bot.config.load import load_config
from bot.playground.server import ApiError
from storage.database import StorageError
from tests.support.ports import free_port
from tests.support.world import CUSTOMER
from tools.mistakes import ConfigError

SECRET = "whsec_" + base64.b64encode(b"twenty-four bytes of key").decode()
SHIPPED = {"id": "evt_1", "status": "shipped", "order": "A1", "chat": CUSTOMER}
SIGNED = ["woocommerce", "shopify", "stripe", "standard"]


def signed(kind, body, secret=SECRET, age=0, delivery="msg_1"):
    at = int(time.time() - age)
    if kind == "stripe":
        return {"Stripe-Signature": stripe.WebhookSignature.generate_signature_header(body, secret, at)}
    if kind == "standard":
        signature = standardwebhooks.Webhook(secret).sign(delivery, datetime.fromtimestamp(at, UTC), body)
        return {"webhook-id": delivery, "webhook-timestamp": str(at), "webhook-signature": f"v1,b2xk {signature}"}
    if kind == "bearer":
        return {"Authorization": f"Bearer {secret}"}
    name = "X-WC-Webhook-Signature" if kind == "woocommerce" else "X-Shopify-Hmac-Sha256"
    return {name: base64.b64encode(hmac.digest(secret.encode(), body.encode(), "sha256")).decode()}


class Sender:
    def __init__(self, session):
        self.session, self.port, self.kind = session, free_port(), "bearer"

    def config(self, kind="bearer", extra='once_per = "event.order"'):
        self.kind = kind
        return f"""
        event_server.port = {self.port}
        [events.shipped]
        auth = {{ type = "{kind}", secret = "{SECRET}" }}
        when = "event.status == 'shipped'"
        to.telegram_id = "event.chat"
        text = "Order {{event.order}} has shipped."
        {extra}
        """

    async def raw(self, body, headers, name="shipped"):
        async with self.session.post(f"http://127.0.0.1:{self.port}/events/{name}", data=body, headers=headers) as got:
            told = await got.json()
            return got.status, told.get("error") or told["status"]

    async def post(self, event=SHIPPED, **signing):
        body = json.dumps(event, ensure_ascii=False)
        return await self.raw(body, signed(self.kind, body, **signing))


@pytest.fixture
async def sender():
    async with aiohttp.ClientSession() as session:
        yield Sender(session)


async def told(world):
    await world.quiet()
    return [one.text for one in world.customer.messages if "has shipped" in one.text]


async def begin(world, config):
    await world.start(config)
    await world.ask(world.customer, "/start")


@pytest.mark.parametrize("kind", ["bearer", *SIGNED])
async def test_a_signed_event_is_told_once_and_a_forged_one_never(sqlite_world, sender, kind):
    world = sqlite_world
    await begin(world, sender.config(kind, ""))
    body = json.dumps(SHIPPED)
    assert (await sender.raw(body, {}))[0] == 401
    assert (await sender.post(secret="whsec_" + base64.b64encode(b"another key").decode()))[0] == 401
    if kind != "bearer":
        assert (await sender.raw(body.replace("A1", "B2"), signed(kind, body)))[0] == 401
    assert await told(world) == []
    assert await sender.post() == (200, "accepted")
    assert await sender.post(SHIPPED | ({"pending_webhooks": 2} if kind == "stripe" else {})) == (200, "duplicate")
    assert await sender.post(SHIPPED | {"id": "evt_2", "order": "订单"}, delivery="msg_2") == (200, "accepted")
    assert await told(world) == ["Order A1 has shipped.", "Order 订单 has shipped."]
    assert not world.model.requests


@pytest.mark.parametrize("kind", ["stripe", "standard"])
async def test_a_signature_of_another_time_is_refused(sqlite_world, sender, kind):
    await begin(sqlite_world, sender.config(kind))
    for age in (400, -400):
        status, reason = await sender.post(age=age)
        assert (status, "300 seconds" in reason) == (401, True)
    assert await sender.post(age=200) == (200, "accepted")


async def test_woocommerces_ping_and_an_event_that_lacks_a_value_do_not_turn_its_webhook_off(sqlite_world, sender):
    world = sqlite_world
    await begin(world, sender.config("woocommerce"))
    assert await sender.raw("webhook_id=12", {}) == (200, "ignored")
    assert await sender.post(SHIPPED | {"status": "pending"}) == (200, "ignored")
    assert await sender.post(SHIPPED | {"order": None}) == (200, "It has no value for event.order.")
    assert await told(world) == []
    assert "event.order" in world.admin.messages[-1].text


async def test_bad_input_is_refused_with_its_cause(sqlite_world, sender):
    await begin(sqlite_world, sender.config())
    post = partial(sender.raw, headers=signed("bearer", ""))

    async def in_chunks():
        for _ in range(17):
            yield b" " * 2**16

    too_large = (413, "An event may have at most 1,048,576 bytes.")
    assert await post(BytesIO(b" " * (2**20 + 1))) == too_large
    assert await post(in_chunks()) == too_large
    assert (await post("{}", name="other"))[0] == 404
    for body in (b"order=A1", b"[1]", b"", b'{"a": "\xff"}', b"[" * 100_000):
        assert (await post(body))[0] == 400
    assert await sender.post(SHIPPED | {"order": None}) == (422, "It has no value for event.order.")
    assert await post(json.dumps(SHIPPED).encode("utf-8-sig")) == (200, "accepted")


async def test_an_events_fields_stay_text_and_the_model_learns_of_it_at_the_next_turn(sqlite_world, sender):
    world = sqlite_world
    await begin(world, sender.config())
    order = "*9400111899223197428490* {event.chat} <b>/forget</b>"
    await sender.post(SHIPPED | {"order": order})
    await sender.post(SHIPPED | {"order": 9400111899223197428490})
    assert await told(world) == [f"Order {one} has shipped." for one in (order, 9400111899223197428490)]
    await world.ask(world.customer, "Which one?")
    assert "9400111899223197428490 has shipped" in world.last_results[0]


async def test_the_same_body_is_a_new_event_the_next_day_unless_it_has_a_key(sqlite_world, sender):
    world = sqlite_world
    await begin(world, sender.config(extra=""))
    keyed = partial(sender.raw, json.dumps(SHIPPED), signed("bearer", "") | {"Idempotency-Key": "1"})
    assert [await sender.post(), await keyed()] == [(200, "accepted")] * 2
    world.clock_ahead = 86_400
    assert [await sender.post(), await keyed()] == [(200, "accepted"), (200, "duplicate")]


async def test_a_body_that_nobody_was_told_is_no_duplicate(sqlite_world, sender):
    await begin(sqlite_world, sender.config(extra=""))
    lacking = {"status": "shipped", "chat": CUSTOMER}
    assert [await sender.post(lacking) for _ in range(2)] == [(422, "It has no value for event.order.")] * 2


async def test_a_body_too_deep_to_store_is_refused(sqlite_world, sender):
    await begin(sqlite_world, sender.config())
    deep = json.dumps(SHIPPED).replace('"A1"', "[" * 800 + "]" * 800)
    assert await sender.raw(deep, signed("bearer", "")) == (400, "An event may be nested at most 64 levels deep.")


async def test_an_events_button_ends_with_the_role_that_it_was_sent_to(sqlite_world, sender):
    world, offer = sqlite_world, 'offers = [{ label = "Stop", tool = "cancel_order", with.order_id = "event.order" }]'
    config = sender.config(extra=offer).replace('to.telegram_id = "event.chat"', 'to.role = "manager"')
    await begin(world, config)
    await sender.post()
    asked = await world.told(world.manager, "has shipped")
    await world.reload(f"roles = {{ manager = [301], clerk = [300] }}\n{config}")  # a clerk may cancel too
    assert "no longer" in await world.decide(world.manager, asked, "Stop")
    assert world.manager.messages[-1] is asked


async def test_deliveries_at_once_are_told_once(world, sender):
    await begin(world, sender.config())
    fates = await asyncio.gather(*(sender.post(SHIPPED | {"try": number}) for number in range(10)))
    assert sorted(fates) == [(200, "accepted")] + [(200, "duplicate")] * 9
    assert await told(world) == ["Order A1 has shipped."]


async def test_an_event_that_cannot_be_stored_is_not_acknowledged(sqlite_world, sender, monkeypatch):
    async def fail(*_arguments):
        raise StorageError("the disk is full")

    await begin(sqlite_world, sender.config(extra=""))
    with monkeypatch.context() as patch:
        patch.setattr("bot.features.outreach.queue.add", fail)
        assert (await sender.post())[0] == 503
    assert await sender.post() == (200, "accepted")


@pytest.mark.integration
async def test_an_acknowledged_event_outlives_a_kill_and_the_terminal_shares_its_keys(sqlite_world, sender):
    async def out_of_service(method, _params, proceed):
        if method == "sendMessage":
            raise ApiError(502, "Bad Gateway")
        return await proceed()

    world = sqlite_world
    world.configure(sender.config(extra='once_per = "event.order"\nsample = { status = "new" }'))
    await world.launch()
    await world.ask(world.customer, "/start")
    world.telegram.intercept = out_of_service
    assert await sender.post() == (200, "accepted")
    await world.kill(signal.SIGKILL)
    world.telegram.intercept = None
    send = partial(world.command, "send", "shipped")
    again, other, nobody, sample = await asyncio.gather(
        *(send(json.dumps(SHIPPED | change)) for change in ({}, {"order": "B2"}, {"chat": None})), send("--sample")
    )
    assert (again[0], "Not sent again" in again[1]) == (0, True)
    assert (other[0], "Stored" in other[1]) == (0, True)
    assert (nobody[0], "knows nobody" in nobody[2]) == (1, True)
    assert "does not hold" in sample[1]
    await world.start()
    assert await told(world) == ["Order A1 has shipped.", "Order B2 has shipped."]


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("auth =", "# auth =", "events.shipped.auth is missing"),
        (SECRET, " ", "empty secret|not whsec_"),
        (SECRET, "whsec_not base64", "not whsec_ and base64"),
        ("{event.order}", "{order}", "events.shipped.text"),
    ],
)
async def test_an_event_that_could_not_work_is_a_mistake(sqlite_world, sender, old, new, said):
    sqlite_world.configure(sender.config("standard").replace(old, new))
    with pytest.raises(ConfigError, match=said):
        load_config(sqlite_world.config, environment=sqlite_world.environment)
