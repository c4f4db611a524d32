import re
import sqlite3
import time
from contextlib import closing

import pytest
from aiohttp import web

from bot.features.account_links import make_payload
from tests.support.mailbox import serving_mail
from tests.support.world import GROUP

SECRET = "a-link-secret-of-at-least-32-characters"


def mine(identity):
    return f"""
[tools.my_orders]
kind = "http"
effect = "read"
description = "List your orders."
roles = ["everyone"]
groups = true
connection = "shop"
url = "/orders"
query = {{ customer = "{{customer}}" }}
bind.customer = "user.{identity}"
"""


LOOKUP = """
[identity]
account = { tool = "find_customer", by = "phone", id = "[].id" }
[tools.find_customer]
kind = "http"
effect = "read"
description = "Find a customer."
roles = []
connection = "shop"
url = "/customers"
query = { phone = "{phone}" }
bind.phone = "user.phone"
"""


def serve_json(world, customers=()):
    async def answer(request):
        return web.json_response(list(customers) if request.path == "/customers" else {"for": dict(request.query)})

    world.shop.on_read = answer


@pytest.fixture
async def mailbox(world):
    async with serving_mail() as box:
        serve_json(world)
        smtp = f'connections.mail.url = "smtp://127.0.0.1:{box.port}"\n'
        await world.start(smtp + 'identity = { smtp = "mail", sender = "shop@example.com" }' + mine("email"))
        assert "email address" in (await world.lookup(world.customer, "my_orders")).text
        yield box


def last_code(mailbox):
    return re.search(r"\d{6}", mailbox.messages[-1].get_content())[0]


async def test_identity_comes_from_telegram_never_from_the_model(world):
    serve_json(world)
    await world.start(mine("telegram_id"))
    await world.lookup(world.customer, "my_orders", customer=2)
    assert "Unknown argument" in world.last_results[0]
    await world.lookup(world.customer, "my_orders")
    assert [seen.path for seen in world.shop.requests] == ["/orders?customer=1"]


async def test_a_customer_cannot_see_anothers_order_or_tell_that_it_exists(world):
    await world.start()
    world.model.will_call_many(*[("get_order", {"order_id": order}) for order in ("B2", "none", "A1")])
    await world.ask(world.customer, "All")
    theirs, missing, own = world.last_results
    assert (
        theirs == missing == '{"error":"No such order.","next":"Tell the user why. If a value may be wrong, ask them."}'
    )
    assert "pending" in own


async def test_a_customer_learns_nothing_of_anothers_identical_write(sqlite_world):
    world = sqlite_world
    await world.start('tools.cancel_order = { roles = ["everyone"], unscoped = true }')
    await world.decide(world.customer, await world.card(world.customer))
    assert "identical" not in (await world.card(world.other_customer)).text


async def test_a_missing_row_looks_like_somebody_elses(sqlite_world):
    world = sqlite_world
    with closing(sqlite3.connect(world.folder / "shop.db")) as shop:
        shop.executescript("CREATE TABLE orders (id, owner); INSERT INTO orders VALUES ('theirs', 2)")
    await world.start("""
        [tools.row]
        kind = "sql"
        effect = "read"
        description = "One order."
        roles = ["everyone"]
        database = "shop.db"
        sql = "SELECT * FROM orders WHERE id = :id"
        one = true
        parameters.id = { type = "string" }
        require = [{ that = "result.owner == user.telegram_id" }]
    """)
    world.model.will_call_many(("row", {"id": "theirs"}), ("row", {"id": "missing"}))
    await world.ask(world.customer, "Both")
    assert (
        world.last_results
        == ['{"error":"That is not allowed.","next":"Tell the user why. If a value may be wrong, ask them."}'] * 2
    )


async def test_each_person_is_offered_only_their_tools_and_history(world):
    await world.start()
    await world.ask(world.clerk, "the clerk's secret")
    await world.lookup(world.customer, "refund", order_id="A1", amount=1)
    assert world.model.requests[0].tools == ["get_order", "cancel_order", "refund"]
    assert world.model.requests[-1].tools == ["get_order"]
    assert "no tool named refund" in world.last_results[0]
    assert "secret" not in str(world.model.requests[-1].messages)


async def test_with_writes_off_no_write_is_offered_or_run(sqlite_world):
    world = sqlite_world
    await world.start('bot.writes = "off"')
    assert not (await world.lookup(world.admin, "cancel_order", order_id="A1")).buttons
    assert world.model.requests[0].tools == ["get_order"]


async def test_a_private_bot_tells_a_stranger_their_id_and_calls_no_model(world):
    await world.start("bot.public = false")
    for text in ("Hello", "/start", "/help", "/export"):
        assert (await world.ask(world.customer, text)).text.endswith("Telegram id: 1")
    assert not world.model.requests


async def test_the_bot_asks_for_a_phone_accepts_only_ones_own_and_carries_on(world):
    serve_json(world)
    await world.start(mine("phone"))
    await world.lookup(world.customer, "my_orders")
    assert world.customer.chat.keyboard["keyboard"][0][0]["request_contact"]
    for other in (2, None):
        world.customer.share_contact("+15550000002", user_id=other)
    former = {"phone_number": "+15550000003", "first_name": "Me", "user_id": world.customer.id}
    world.customer.send(contact=former, forward_origin={"type": "hidden_user", "sender_user_name": "Me", "date": 1})
    await world.quiet()
    assert not world.shop.requests
    await world.restart()
    world.customer.share_contact("49 170 123-4567")
    await world.told(world.customer, '"customer":"+491701234567"')
    assert len(world.model.requests) == 2


async def test_a_user_who_will_not_share_a_phone_goes_on_chatting(world):
    await world.start(mine("phone"))
    await world.lookup(world.customer, "my_orders")
    assert "Heard: No thanks" in (await world.ask(world.customer, "No thanks")).text
    assert "did not give their phone" in world.last_results[0]


async def test_identity_is_never_asked_for_in_a_group(sqlite_world):
    world = sqlite_world
    await world.start(mine("phone"))
    world.model.will_call("my_orders")
    await world.ask(world.telegram.person(1, chat=GROUP), "@nod_playground_bot orders")
    assert "private chat" in world.last_results[0]


async def test_an_email_is_verified_by_a_code_that_the_model_never_sees(world, mailbox):
    await world.ask(world.customer, "It is Ann@Example.com.")
    code = last_code(mailbox)
    assert mailbox.envelopes[0].rcpt_tos == ["ann@example.com"]
    assert "not the code" in (await world.ask(world.customer, f"{(int(code) + 1) % 10**6:06}")).text
    world.customer.send(f"Here: {code[:3]} {code[3:]}")
    await world.told(world.customer, '"customer":"ann@example.com"')
    await world.ask(world.customer, code)
    assert code not in str([seen.body for seen in world.model.requests])


async def test_forget_leaves_no_trace_of_an_email_address(world, mailbox):
    await world.ask(world.customer, "ann@example.com")
    world.customer.send(last_code(mailbox))
    await world.quiet()
    await world.decide(world.customer, await world.ask(world.customer, "/forget"))
    for table in await world.app.database.table_names():
        assert "ann@" not in str(await world.rows(f"SELECT * FROM {table}"))


async def test_a_reply_that_needs_two_identities_asks_for_one_after_the_other(sqlite_world):
    world = sqlite_world
    smtp = 'connections.mail.url = "smtp://127.0.0.1:1"\nidentity = { smtp = "mail", sender = "shop@example.com" }'
    await world.start(smtp + mine("phone") + mine("email").replace("my_orders", "my_letters"))
    world.model.will_call_many(("my_orders", {}), ("my_letters", {}))
    assert "phone number" in (await world.ask(world.customer, "Both")).text
    world.customer.share_contact("15550000001")
    await world.quiet()
    assert "email address" in world.customer.messages[-1].text


async def test_a_code_dies_after_five_tries_and_only_five_are_sent_a_day(world, mailbox):
    await world.ask(world.customer, "ann@example.com")
    code = last_code(mailbox)
    for step in range(1, 6):
        await world.ask(world.customer, f"{(int(code) + step) % 10**6:06}")
    assert "no longer valid" in (await world.ask(world.customer, code)).text
    answers = [(await world.ask(world.customer, f"ann{number}@example.com")).text for number in range(5)]
    assert ("Too many codes" in answers[-1], len(mailbox.envelopes), world.shop.requests) == (True, 5, [])


async def test_a_code_expires(world, mailbox, monkeypatch):
    monkeypatch.setattr("bot.features.identity.CODE_SECONDS", -1)
    await world.ask(world.customer, "ann@example.com")
    assert "no longer valid" in (await world.ask(world.customer, last_code(mailbox))).text
    assert len(world.model.requests) == 1


@pytest.mark.parametrize(
    ("customers", "result"),
    [([{"id": 42}], '"customer":"42"'), ([], "No account matches"), ([{"id": 1}, {"id": 2}], "Several accounts")],
)
async def test_an_account_is_found_from_the_phone_with_exactly_one_match(world, customers, result):
    serve_json(world, customers)
    await world.start(LOOKUP + mine("account"))
    await world.lookup(world.customer, "my_orders")
    world.customer.share_contact("15550000001")
    await world.told(world.customer, result)
    assert world.shop.requests[0].path == "/customers?phone=%2B15550000001"
    assert "find_customer" not in world.model.requests[0].tools


async def test_an_account_goes_with_the_phone_that_it_was_found_from(sqlite_world):
    world = sqlite_world
    await world.start(LOOKUP + mine("account"))
    for phone, account in (("15550000001", 41), ("15550000002", 42)):
        serve_json(world, [{"id": account}])
        world.customer.share_contact(phone)
        await world.quiet()
        assert f'"customer":"{account}"' in (await world.lookup(world.customer, "my_orders")).text


async def test_an_unlinked_account_matches_nothing(sqlite_world):
    world = sqlite_world
    await world.start('tools.get_order.require = [{ that = "result.nobody == user.account", else = "Not yours." }]')
    await world.lookup(world.customer, "get_order", order_id="A1")
    assert "Not yours." in world.last_results[0]


async def test_a_signed_link_works_once_and_only_as_it_was_made(world):
    serve_json(world)
    await world.start(f'identity.link_secret = "{SECRET}"' + mine("account"))
    soon = int(time.time()) + 60
    good = make_payload(SECRET, "c" * 30, soon)
    assert re.fullmatch(r"[\w-]{1,64}", good, re.ASCII)
    wrong = [make_payload("x" * 32, "7", soon), make_payload(SECRET, "7", soon - 120), good[:-2] + "ZA", "a_", "a_é"]
    for payload in wrong:
        assert "not valid" in (await world.ask(world.customer, f"/start {payload}")).text
    assert "now linked" in (await world.ask(world.customer, f"/start {good}")).text
    for replay in (good, f"{good}=="):
        assert "not valid" in (await world.ask(world.other_customer, f"/start {replay}")).text
    assert "c" * 30 in (await world.lookup(world.customer, "my_orders")).text


async def test_a_card_does_not_outlive_the_identity_that_it_was_made_for(sqlite_world):
    world = sqlite_world
    await world.start('tools.refund.bind.phone = "user.phone"\ntools.refund.json.phone = "{phone}"')
    world.clerk.share_contact("15550000001")
    await world.quiet()
    card = await world.card(world.clerk, "refund", order_id="B2", amount=1)
    world.clerk.share_contact("15550000002")
    await world.quiet()
    assert card.buttons
    await world.decide(world.clerk, card)
    assert ("details have changed" in card.text, world.shop.writes) == (True, [])


async def test_admins_grant_revoke_and_block(world):
    await world.start("bot.public = false")
    assert "do not know" in (await world.ask(world.clerk, "/grant 1 admin")).text
    for wrong in ("/grant", "/grant 1 boss", "/grant @ann clerk", "/revoke 200 clerk", "/block 100"):
        await world.ask(world.admin, wrong)
    assert await world.rows("SELECT outcome FROM audit") == [("refused",)] * 5
    await world.ask(world.admin, "/grant 1 clerk")
    card = await world.card(world.customer)
    assert "• 1 User 1" in (await world.ask(world.admin, "/staff")).text
    confirm = card.buttons[0]["callback_data"]
    await world.ask(world.admin, "/revoke 1 clerk")
    await world.customer.tap_data(card, confirm).answered()
    await world.quiet()
    assert not world.shop.writes

    await world.ask(world.admin, "/block 200")
    world.clerk.send("Hello?")
    await world.quiet()
    assert len(world.clerk.messages) == 1
    await world.ask(world.admin, "/unblock 200")
    assert "Heard" in (await world.ask(world.clerk, "Hello?")).text


async def test_an_invitation_works_once(world):
    await world.start("bot.public = false")
    token = (await world.ask(world.admin, "/invite manager")).text.rpartition("start=")[2]
    assert "role manager" in (await world.ask(world.customer, f"/start {token}")).text
    assert "not valid" in (await world.ask(world.other_customer, f"/start {token}")).text
    await world.card(world.customer)
    await world.told(world.admin, "was used by: 1 User 1")


async def test_an_invitation_dies_with_its_makers_role(sqlite_world):
    world = sqlite_world
    await world.start()
    await world.ask(world.admin, "/grant 200 admin")
    token = (await world.ask(world.clerk, "/invite admin")).text.partition("start=")[2]
    await world.ask(world.admin, "/revoke 200 admin")
    assert "not valid" in (await world.ask(world.clerk, f"/start {token}")).text


async def test_a_forwarded_command_is_only_text(sqlite_world):
    world = sqlite_world
    await world.start()
    answer = await world.ask(world.admin, "/grant 1 admin", forward_origin={"type": "hidden_user", "date": 1})
    assert "Heard: [forwarded" in answer.text
    assert not await world.rows("SELECT id FROM audit")


@pytest.mark.parametrize("shared_id", [1087968824, 136817688])
async def test_anonymous_admins_and_channels_have_no_identity(sqlite_world, shared_id):
    world = sqlite_world
    await world.start(f"roles.admin = [{shared_id}]\ntools.cancel_order.groups = true")
    anonymous = world.telegram.person(shared_id, chat=GROUP)
    for text in ("@nod_playground_bot cancel A1", "/pause"):
        assert "cannot tell who" in (await world.ask(anonymous, text, sender_chat={"id": GROUP})).text
    assert not world.model.requests
