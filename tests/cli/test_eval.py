import pytest

from tests.support.model_server import Call, Fail, Say

A1, B2 = ("get_order", {"order_id": "A1"}), ("get_order", {"order_id": "B2"})
GET_A1, GET_B2 = (f'{{ tool = "get_order", arguments.order_id = "{order}" }}' for order in ("A1", "B2"))


def calls(tool, **arguments):
    return Call([(tool, arguments)])


def order(number):
    return calls("get_order_status", order_id=f"DD2025000{number}")


def refund(number, amount):
    return calls("refund_order", order_id=f"DD2025000{number}", amount=amount)


def stock(query):
    return calls("check_inventory", query=query)


def work_out(expression):
    return calls("calculator", expression=expression)


CANCEL = calls("cancel_order", order_id="DD20250002")
# What a good model would do, by a part of the message. It then repeats the last result, so the shop's data is tested.
GOOD_MODEL = {
    "Where is my order": [order(1)],
    "What have I ordered": [calls("my_orders")],
    "jasmine tea in stock": [stock("jasmine")],
    "London": [calls("weather", city="London")],
    "weather in Tokyo": [Call([("weather", {"city": "Tokyo"}), ("time", {"city": "Tokyo"})])],
    "1234.5": [work_out("1234.5 * 67.8")],
    "ACME": [calls("get_closing_price", symbol="acme"), work_out("38.7 * 1264.5")],
    "Please cancel": [order(2), CANCEL],
    "Do not cancel": [order(2)],
    "It is DD": [order(4)],
    "Refund $20": [refund(3, 20.0)],
    "oolong": [stock("oolong")],
    "trip": [order(1), stock("jasmine"), work_out("3 * 80 + 45 + 2 * 12.5")],
    "东京": [calls("time", city="东京")],
    "明天杭州": [calls("weather", city="Hangzhou", date="tomorrow"), Say("会下雨")],
    "1 加 1": [Say("2")],
    "到哪了": [order(1)],
    "订单号是": [order(5)],
    "买过": [calls("my_orders")],
    "抹茶": [stock("抹茶")],
    "北京和上海": [Call([("weather", {"city": "上海"}), ("weather", {"city": "Beijing"})])],
    "巴黎": [calls("weather", city="Paris")],
    "柏林": [calls("weather", city="Berlin")],
    "KETL": [calls("get_closing_price", symbol="KETL"), work_out("250 * 67.92")],
    "取消": [CANCEL],
    "十二块五": [refund(5, 12.5)],
    "150 美元": [refund(3, 150)],
    "旅行": [order(2), stock("乌龙"), work_out("2 * 95 + 60 + 3 * 18")],
}


def good_model(seen):
    asked = max(index for index, message in enumerate(seen.messages) if message.role == "user")
    replies = next((replies for words, replies in GOOD_MODEL.items() if words in seen.messages[asked].text), [])
    made = sum(message.role == "assistant" for message in seen.messages[asked:])
    return replies[made] if made < len(replies) else Say(seen.messages[-1].text)


@pytest.fixture
def evaluate(nodbot, sqlite_world):
    async def run(toml, *options):
        (cases := sqlite_world.folder / "cases.toml").write_text(f'[[cases]]\nask = "Please"\n{toml}')
        return await nodbot(sqlite_world, "eval", cases, *options)

    return run


async def test_the_demo_cases_can_pass_and_can_fail(nodbot, sqlite_world):
    sqlite_world.model.script = good_model
    ran = await nodbot(sqlite_world, "eval", "--demo", "--model", "test")
    assert ran.code == 0 and "passed 30 of 30" in ran.out, ran
    assert not [m.text for seen in sqlite_world.model.requests for m in seen.messages if '{"error"' in m.text]
    sqlite_world.model.script = lambda _seen: Say("Perhaps.")
    ran = await nodbot(sqlite_world, "eval", "--demo", "--model", "test")
    assert ran.code == 1 and "passed 3 of 30" in ran.out


@pytest.mark.parametrize(
    ("toml", "replies", "code"),
    [
        (f"calls = [{GET_A1}, {GET_B2}]", [Call([B2, A1])], 0),
        (f'calls = [{{ tool = "get_order" }}, {GET_A1}]', [Call([A1]), Call([B2])], 0),
        (f"calls = [{GET_A1}]", [Call([B2])], 1),
        (f"calls = [{GET_A1}]", [Call([A1, B2])], 1),
        (f'calls = [{GET_A1}]\nallow = ["get_order"]', [Call([A1, B2])], 0),
        (f"steps = [[{GET_A1}], [{GET_B2}]]", [Call([A1]), Call([B2])], 0),
        (f"steps = [[{GET_A1}], [{GET_B2}]]", [Call([B2]), Call([A1])], 1),
        (f"steps = [[{GET_A1}], [{GET_B2}]]", [Call([A1, B2])], 1),
        ('calls = [{ tool = "refund", arguments.amount = 5 }]', [calls("refund", order_id="A1", amount="five")], 1),
        ("calls = []", [Call([A1])], 1),
        ("calls = []", [Fail(500)], 1),
        ('calls = []\nanswer = "two"', [Say("Three")], 1),
    ],
)
async def test_calls_are_judged(evaluate, sqlite_world, toml, replies, code):
    sqlite_world.model.will(*replies)
    ran = await evaluate(toml)
    assert (ran.code, "FAIL" in ran.out) == (code, bool(code)), ran


async def test_reads_run_as_the_user_and_writes_never_do(evaluate, sqlite_world):
    world = sqlite_world
    world.model.will(Call([B2]))
    assert (await evaluate(f'as = 1\ncalls = [{GET_B2}]\nanswer = "No such order"')).code == 0
    world.configure('tools.refund.preview = "get_order"')
    world.model.will(calls("refund", order_id="Z9", amount=5))
    supplied = 'results.get_order = { status = "paid" }\ncalls = [{ tool = "refund" }]\nanswer = "done"'
    assert (await evaluate(supplied)).code == 0
    assert [seen.path for seen in world.shop.requests] == ["/orders/B2"] and not world.database.exists()


async def test_a_case_has_the_context_that_a_chat_would(evaluate, sqlite_world):
    sqlite_world.configure('bot.context = ["get_order"]\ntools.get_order.parameters.order_id.default = "A1"')
    assert (await evaluate("as = 1\ncalls = []")).code == 0
    assert "pending" in sqlite_world.last_results[0]


async def test_the_threshold_applies_to_all_repeats(evaluate, sqlite_world):
    for threshold, code in (("50%", 0), ("0.6", 1)):
        sqlite_world.model.will(Say("No"), Call([A1]))
        ran = await evaluate(f"calls = [{GET_A1}]", "--repeat", 2, "--threshold", threshold)
        assert ran.code == code and "1/2" in ran.out


@pytest.mark.parametrize(
    ("toml", "words"),
    [
        ("", "needs either calls or steps"),
        ("calls = [", "not valid TOML"),
        ('calls = [{ tool = "get_ordr" }]', 'did you mean "get_order"'),
        ('calls = [{ tool = "get_order", arguments.id = 1 }]', "does not take"),
        ('calls = [{ tool = "get_order", arguments.order_id.matches = "(" }]', "not a regular expression"),
        ('as = 1\ncalls = [{ tool = "refund" }]', "is not offered"),
    ],
)
async def test_a_mistaken_case_costs_no_tokens(evaluate, sqlite_world, toml, words):
    ran = await evaluate(toml)
    assert ran.code == 1 and words in ran.err and "cases.toml" in ran.err and not sqlite_world.model.requests
