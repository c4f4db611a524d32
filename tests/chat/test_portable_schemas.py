"""The model is sent schemas that its provider takes, and the gate holds each call to the full one."""

import json

import pytest

from tests.support.model_server import Call, Say
from tests.support.model_server_schemas import refusals

AWKWARD = """
[tools.move]
kind = "http"
description = "Move an order."
connection = "shop"
method = "POST"
url = "/orders/{订单号}/refund"
json = "{args}"
parameters."订单号" = { type = "string" }
parameters.amount = { type = "number" }
parameters."filter[id]" = { type = "array", optional = true }
parameters.to = { type = "object", properties."城市".type = "string", optional = true }
require = [{ that = "args.\\"订单号\\" != 'A1'", else = "Not that one." }]
card = "Move order {订单号}"
"""
EITHER = """
[tools.find]
kind = "http"
effect = "read"
definition = "find.json"
connection = "shop"
url = "/orders/B2"
query = "{args}"
"""


@pytest.mark.parametrize("api", ["chat", "anthropic"])
async def test_names_that_providers_refuse_reach_the_card_the_rules_and_the_shop(sqlite_world, api):
    world = sqlite_world
    world.environment |= {"ANTHROPIC_BASE_URL": world.model.url.removesuffix("/v1"), "ANTHROPIC_API_KEY": "sk-ant-test"}
    await world.start(f'model.api = "{api}"\n{AWKWARD}')
    given = {"DingDanHao": "B2", "amount": 1, "filter_id": [7], "to": {"ChengShi": "上海"}}
    world.model.will(Call([("move", given | {"DingDanHao": "A1"})]), Call([("move", given)]))
    card = await world.ask(world.clerk, "Move B2")
    assert card.text.startswith("Move order B2")
    assert "Not that one." in world.last_results[-1]
    assert world.model.requests[0].schemas["move"]["properties"]["DingDanHao"]["description"] == "订单号"
    await world.decide(world.clerk, card)
    assert world.shop.writes[0].body == {"amount": 1, "filter[id]": [7], "to": {"城市": "上海"}}


async def test_a_tool_of_alternatives_takes_each_of_them_and_nothing_else(sqlite_world):
    world = sqlite_world
    ways = [{"properties": {name: {"type": "string"}}, "required": [name]} for name in ("email", "phone")]
    definition = {"name": "find", "description": "Find an order.", "parameters": {"type": "object", "oneOf": ways}}
    (world.folder / "find.json").write_text(json.dumps(definition))
    await world.start(EITHER)
    calls = [{"email": "a"}, {"phone": "1"}, {}, {"email": "a", "phone": "1"}]
    world.model.will(Call([("find", one) for one in calls]), Say("Found."))
    await world.ask(world.clerk, "Find it")
    by_email, by_phone, neither, both = world.last_results
    assert by_email == by_phone
    assert "error" not in by_email
    assert "'email' is a required property; or 'phone' is a required property" in neither
    assert "more than one" in both
    assert world.model.requests[0].schemas["find"]["description"] == "Needs one of: email; phone."


@pytest.mark.parametrize(("name", "refused"), [("google/gemini-3-pro", 0), ("our-gateway", 1)])
async def test_gemini_gets_its_own_subset_even_behind_a_gateway(sqlite_world, name, refused):
    world, refusing = sqlite_world, []

    def rule(seen):
        reasons = [reason for schema in seen.schemas.values() for reason in refusals(schema, gemini=True)]
        refusing.extend(reasons[:1])
        return next(iter(reasons), None)

    world.model.rule = rule
    await world.start(f'model.name = "{name}"')
    world.model.will(Call([("refund", {"order_id": "B2", "amount": 0})]), Say("No."))
    await world.ask(world.clerk, "Refund nothing")
    assert "less than or equal to the minimum" in world.last_results[-1]
    amount = world.model.requests[-1].schemas["refund"]["properties"]["amount"]
    assert amount == {"type": "number", "maximum": 500, "description": "More than 0."}
    assert len(refusing) == refused
    world.model.refused.clear()
