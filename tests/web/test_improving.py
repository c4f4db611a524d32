"""The page of what to improve, and the case that is made from a conversation."""

import re
import tomllib

import pytest

from bot.features.insights.stand_ins import StandIns
from storage.users import User
from tests.web.test_findings import start_with_a_search

CHECKS = "checks = { calls = true, answers = true }\n"


async def test_each_kind_of_shortfall_is_counted_and_leads_to_its_conversation(world, ports):
    await start_with_a_search(world, ports.tables("console") + CHECKS + "handoff.group = -500")
    model, customer, clerk = world.model, world.customer, world.clerk
    for text, tool, arguments in [
        ("Oolong", "find", {"query": "Oolong"}),
        ("oolong", "find", {"query": "oolong"}),
        ("Where is my order?", "get_order", {"order_id": "ZX48151623"}),
        ("Refund 900 on A1", "refund", {"order_id": "A1", "amount": 900}),
        ("Refund 700 on A1", "refund", {"order_id": "A1", "amount": 700}),
    ]:
        model.will_call(tool, **arguments)
        model.will_say("Sorry.")
        await world.ask(clerk, text)
    for _ in range(2):
        model.will_say("It costs $77.31.")
    await world.ask(customer, "How much is it?")
    await world.ask(customer, "/unhelpful too dear")
    await world.ask(customer, "/human")
    model.will_call("cancel_order", order_id="A1")
    await world.decide(clerk, await world.ask(clerk, "Cancel A1"), "Decline")
    await ports.log_in(world)
    page = await ports.console.text_of("/improve")
    for words in (
        "found nothing 2 Thumbs-down 1 Made-up values that were caught 3 Refused calls 2 Declined or expired cards 1",
        "Hand-offs to staff 1",
        "2 oolong find",
        "1 too dear",
        "order_id: ZX48151623",
        "1 An answer was sent back",
        "1 An answer was shown with a warning",
        "1 The person declined the card cancel_order",
    ):
        assert words in page
    assert (await ports.console.get("/improve/refused")).text.count("<summary>") == 1
    (link,) = re.findall(r'href="(/turns/\d+)"', (await ports.console.get("/improve/thumbs-down")).text)
    assert re.search("How much is it.*Thumbs-down too dear", await ports.console.text_of(link))


@pytest.mark.integration
async def test_a_conversation_becomes_a_case_that_runs_and_holds_nothing_personal(sqlite_world, ports):
    world, personal = sqlite_world, ("José", "Müller", "jose@web.de", "2345678", "Lindenstr", "Berlin", "DD20250003")
    (world.folder / "orders.csv").write_text(
        "Order,Customer,Email,Phone,Address,Item,Total\n"
        'DD20250003,José Müller,jose@web.de,+4915112345678,"Lindenstr. 12, Berlin",Sencha,25.5\n'
    )
    await world.start(
        ports.tables("console")
        + CHECKS
        + 'tools.orders = { kind = "table", file = "orders.csv", description = "Find an order." }'
    )
    clerk = world.telegram.person(200, first_name="José", last_name="Müller")
    world.model.will_call("orders", query="DD20250003")
    world.model.will_say("Found it.")
    await world.ask(clerk, "jose muller here, 0151 1234 5678. Where is DD20250003?")
    world.model.will_call("refund", order_id="DD20250003", amount=25.5)
    await world.ask(clerk, "Refund it, and write to jose@web.de")
    await ports.log_in(world)
    assert "/conversations/1/case?before=3" in (await ports.console.get("/conversations/1")).text
    text = (await ports.console.get("/conversations/1/case?before=3")).text
    assert not [one for one in (*personal, "jose", "muller", "5678", "as = 200") if one in text], text
    (case,) = tomllib.loads(text)["cases"]
    order = case["calls"][0]["arguments"]["query"]
    assert order in case["ask"] and order in case["recorded"][0]["result"] and "Sencha" in text
    (world.folder / "case.toml").write_text(text)
    world.model.will_call("orders", query=order)
    world.model.will_say("Found it.")
    world.model.will_call("refund", order_id=order, amount=25.5)
    world.model.will_say("Done.")
    code, output, errors = await world.command("eval", str(world.folder / "case.toml"))
    assert (code, "passed 1 of 1" in output) == (0, True), output + errors
    assert order in world.last_results[0]


@pytest.mark.parametrize(
    ("text", "private"),
    [
        ("My name is Priya Nair, at 221 Baker Street", ["Priya", "Nair", "Baker"]),
        ("IBAN DE89 3704 0044 0532 0130 00, card 4111-1111-1111-1111", ["3704", "0532", "4111"]),
        ("我是张伟，电话13812345678，订单AB-77120", ["张伟", "13812345678", "77120"]),
        ("Меня зовут Иван Петров, ул. Ленина, д. 5, +7 (912) 345-67-89", ["Иван", "Петров", "Ленина", "345-67-89"]),
        ("[a shared location: 52.5200, 13.4050]", ["52.52", "13.40"]),
        ("account acme-west, zhangw, Wei.Zhang+tea@mail.example.cn", ["acme-west", "zhangw", "Zhang"]),
    ],
)
def test_personal_values_are_replaced_alike_and_the_rest_is_left(text, private):
    rest = " | 2 teas for 25.50 on 2027-01-05 14:30 or 05.01.2027"
    stand_ins = StandIns(User(5, "张伟 (@zhangw)", account="acme-west"))
    stand_ins.learn(text + rest)
    replaced = stand_ins.replace(text + rest)
    assert not [one for one in private if one in replaced], replaced
    assert replaced.endswith(rest) and replaced.startswith(stand_ins.replace(text))


@pytest.mark.parametrize(
    ("ask", "result", "private", "kept"),
    [
        ("Send the Earl Grey to Maria Gonzalez", {"name": "Earl Grey", "price": 4}, "Maria Gonzalez", "Earl Grey"),
        ("Is Iron Teapot in stock in New York? For my wife Anna", {"item": "Iron teapot"}, "Anna", "New York"),
        ("Who comes at ten?", {"name": "Priya O'Neil", "price": 40, "time": "10:00"}, "Priya Neil", "ten"),
        ("Отправьте Ольге Смирновой", {"note": "Leave it with John Smith"}, "Ольге Смирновой John Smith", "Отправьте"),
        ("Any Green Tea? I love green tea", {"max": 3}, "Max", "Green Tea? I love green tea"),
    ],
)
def test_other_peoples_names_are_replaced_and_products_places_and_fields_are_not(ask, result, private, kept):
    stand_ins = StandIns(User(5, "Max"))
    stand_ins.learn([result, ask])
    stand_ins.guess_names()
    replaced = stand_ins.replace([result, ask])
    assert not [one for one in private.split() if one in str(replaced)], replaced
    assert kept in replaced[1] and replaced[0].keys() == result.keys()


async def test_a_tap_is_titled_by_its_call_and_is_no_question_of_a_case(sqlite_world, ports):
    world = sqlite_world
    starter = 'bot.starters = [{ label = "Green teas", tool = "find", with.query = "\'Sencha\'" }]'
    await start_with_a_search(world, ports.tables("console") + starter)
    await world.customer.tap(await world.ask(world.customer, "/start"), "Green teas").answered()
    await world.quiet()
    await world.ask(world.customer, "Thanks")
    await ports.log_in(world)
    assert re.search(r"\[tapped a button] find \S+Sencha", await ports.console.text_of("/turns/1"))
    (case,) = tomllib.loads((await ports.console.get("/conversations/1/case")).text)["cases"]
    assert case["ask"] == "Thanks" and "then" not in case
