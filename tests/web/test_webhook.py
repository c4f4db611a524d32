"""Webhook mode, against a Bot API server that delivers, and retries, as Telegram does."""

import sqlite3
from contextlib import closing

import pytest

from bot.playground.server import ApiError
from bot.web.webhook import MAX_BODY_BYTES
from storage import sqlite
from tests.support.ports import Ports, replica
from tools.mistakes import ConfigError

HEADER = "X-Telegram-Bot-Api-Secret-Token"


def update(number, text="Hello"):
    chat, sender = {"id": 1, "type": "private"}, {"id": 1, "first_name": "Ann"}
    return {"update_id": number, "message": {"message_id": number, "chat": chat, "from": sender, "text": text}}


async def secret_of(world):
    calls = world.telegram.calls
    return await world.until(lambda: next((c.params["secret_token"] for c in calls if c.method == "setWebhook"), None))


async def test_the_public_port_takes_nothing_but_updates_with_the_secret(sqlite_world, ports):
    world, public = sqlite_world, ports.webhook
    await world.start(ports.tables("webhook", "console", "monitoring"))
    secret = await secret_of(world)
    assert world.telegram.token.partition(":")[2] not in secret
    for headers in ({}, {HEADER: ""}, {HEADER: secret[:-1]}, {HEADER: "é"}):
        assert (await public.post("/telegram", headers, json=update(1))).status == 403
    for body in (b"", b"[]", b"{", b'{"update_id": "1"}', b"\xff", b"[" * 100_000):
        assert (await public.post("/telegram", {HEADER: secret}, data=body)).status == 400
    too_large = update(1, "x" * MAX_BODY_BYTES)
    assert (await public.post("/telegram", {}, json=too_large)).status == 403
    assert (await public.post("/telegram", {HEADER: secret}, json=too_large)).status == 413
    for path in ("/", "/healthz", "/metrics", "/login", "/audit", "/static/console.css"):
        assert (await public.get(path, headers={HEADER: secret})).status == 404
    assert await world.rows("SELECT * FROM users") == []


async def test_200_goes_out_only_after_the_commit_and_a_repeat_is_answered_once(sqlite_world, ports, monkeypatch):
    world = sqlite_world
    monkeypatch.setattr(sqlite, "_LOCK_WAIT_SECONDS", 0.05)
    await world.start(ports.tables("webhook"))
    headers = {HEADER: await secret_of(world)}
    await world.ask(world.customer, "First")
    await world.quiet()
    with closing(sqlite3.connect(world.database, isolation_level=None, timeout=0)) as other:
        await world.until(lambda: takes_lock(other))
        assert (await ports.webhook.post("/telegram", headers, json=update(7))).status == 503
    for _ in range(2):
        assert (await ports.webhook.post("/telegram", headers, json=update(7))).status == 200
        assert await world.rows("SELECT 1 FROM expiring_keys WHERE name LIKE 'update:%:7'")
    await world.quiet()
    assert [message.text.partition("\n")[0] for message in world.customer.messages] == ["Heard: First", "Heard: Hello"]


def takes_lock(connection):
    try:
        return connection.execute("BEGIN IMMEDIATE")
    except sqlite3.OperationalError:
        return False


async def test_changing_between_polling_and_webhook_loses_and_repeats_nothing(sqlite_world, ports):
    world = sqlite_world

    async def never_acknowledge(method, params, proceed):
        if method == "getUpdates" and params.get("offset"):
            raise ApiError(502, "Bad Gateway")
        return await proceed()

    world.telegram.intercept = never_acknowledge
    await world.start()
    await world.ask(world.customer, "polled")
    await world.stop()
    assert world.telegram.unacknowledged
    world.telegram.intercept = None
    for text, tables in (("to the webhook", ports.tables("webhook")), ("polled again", "")):
        world.customer.send(text)
        await world.start(tables)
        await world.told(world.customer, text)
        await world.quiet()
        await world.stop()
    answers = [message.text.partition("\n")[0] for message in world.customer.messages]
    assert answers == ["Heard: polled", "Heard: to the webhook", "Heard: polled again"]


async def test_a_replica_that_does_not_lead_takes_updates(postgres_world, ports):
    world, second = postgres_world, Ports(ports.webhook.session)
    await world.start(ports.tables("webhook", webhook_url=second.webhook.url))
    async with replica(world, second.tables("webhook")) as other:
        assert not other.services.lease.leads
        assert "Heard: Hello" in (await world.ask(world.customer, "Hello")).text
    assert [call.method for call in world.telegram.calls].count("setWebhook") == 1


async def test_a_webhook_that_is_refused_failing_or_replaced_is_unhealthy(sqlite_world, ports):
    world, shown = sqlite_world, {}

    async def refuse(method, _params, proceed):
        if method == "setWebhook":
            raise ApiError(400, "Bad Request: bad webhook: An HTTPS URL must be provided for webhook")
        return await proceed()

    async def show(method, _params, proceed):
        return await proceed() | shown if method == "getWebhookInfo" else await proceed()

    world.telegram.intercept = refuse
    await world.start(ports.tables("webhook", "monitoring"))
    await ports.health(world, "https url must be provided")
    world.telegram.intercept = show
    await ports.health(world, "ok")
    for info, cause in (
        ({"url": "https://other.example/their-secret"}, "another webhook, at other.example;"),
        ({"url": ""}, "was removed"),
    ):
        shown.update(info)
        assert "their-secret" not in await ports.health(world, cause)
        shown.clear()
        await ports.health(world, "ok")
    await world.restart(ports.tables("webhook", "monitoring", webhook_url=ports.monitoring.url))
    await ports.health(world, "ok")
    world.customer.send("Anyone there?")
    await ports.health(world, "cannot deliver to webhook.url (Wrong response from the webhook: 403")
    await world.restart(ports.tables("webhook", "monitoring"))
    await world.told(world.customer, "Anyone there?")
    await ports.health(world, "ok")


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ("[webhook]", "webhook.url is missing"),
        ('webhook.url = "bot.example.com/telegram"', "webhook.url must be a whole address"),
        ('webhook = { url = "https://bot.example.com", secret = "" }', "webhook.secret must be 16 to 256"),
        ('console.url = "https://example.com/console"', "console.url has a path"),
        ('console.host = "localhost:8090"', "console.host must be an address of this machine with no port"),
        ("monitoring.port = 70000", "monitoring.port must be less than or equal to 65535"),
    ],
)
async def test_a_mistake_in_a_web_table_names_its_key(sqlite_world, table, words):
    with pytest.raises(ConfigError, match=words):
        await sqlite_world.start(table)


async def test_a_port_in_use_is_a_mistake_in_the_config(sqlite_world, ports):
    port = ports.console.port
    with pytest.raises(ConfigError, match=f"console.port is {port}, which is already in use"):
        await sqlite_world.start(f"console.port = {port}\nmonitoring.port = {port}")
    await sqlite_world.start(f"console.port = {port}")  # the failed start has let go of everything


async def test_a_changed_web_table_is_reported_as_needing_a_restart(sqlite_world, ports):
    await sqlite_world.start()
    sqlite_world.configure(ports.tables("console"))
    await sqlite_world.told(sqlite_world.admin, "console has changed, which takes a restart")
