"""A number keeps its digits from an API to the model, the card, the database and the next request."""

import json
import sys
from decimal import Decimal

import pytest
from aiohttp import web

from bot.gate.proposal import digest_of
from storage.confirmation_records import Proposal
from storage.json_text import dump, load
from tests.support.toolbox import opened, run
from tests.support.web import serving
from tools.kinds.mcp.fractions import HttpClient, marked
from tools.values import from_json, to_json

ID, RATE = "9400111899223197428490", "1.234567890123456789"
RECORD = f'{{"id":{ID},"rate":{RATE}}}'
TOOLS = """
tools.get_order.select = "{id: id, rate: rate}"
[tools.relabel]
kind = "http"
description = "Print the label again."
connection = "shop"
method = "POST"
url = "/labels/{id}"
json = { id = "{id}", rate = "{rate}", given = "{given}" }
parameters.order_id = { type = "string" }
parameters.given = { type = "array", items = { type = "number" } }
preview = "get_order"
bind = { id = "preview.id", rate = "preview.rate" }
require = [{ that = "preview.id == args.given[0] && preview.rate > `1.2`" }]
"""


async def test_long_numbers_reach_the_model_the_card_and_the_next_request(sqlite_world):
    world, bodies = sqlite_world, []

    async def record(request):
        return web.Response(text=RECORD, content_type="application/json")

    async def note(request):
        bodies.append(await request.text())

    world.shop.on_read, world.shop.on_write = record, note
    await world.start(TOOLS)
    await world.lookup(world.clerk, "get_order", order_id="A1")
    assert world.last_results == [RECORD]
    world.model.will_call_many(("relabel", f'{{"order_id": "A1", "given": [{ID}, {RATE}]}}'))
    card = await world.ask(world.clerk, "Again")
    assert card.text.count(ID) >= 2 and card.text.count(RATE) >= 2
    await world.restart()
    await world.decide(world.clerk, card)
    assert world.shop.written == [f"/labels/{ID}"]
    assert bodies == [f'{{"id":{ID},"rate":{RATE},"given":[{ID},{RATE}]}}']


@pytest.mark.parametrize("digits", [ID, f"-{ID}", RATE, "18446744073709551616", "9007199254740993.5", "0.1", "7"])
def test_a_number_is_written_and_stored_as_it_was_read(digits):
    value = from_json(f'{{"a":[{digits}]}}')
    assert to_json(value) == dump(value) == f'{{"a":[{digits}]}}'
    assert load(dump(value)) == value and type(load(dump(value))["a"][0]) is type(value["a"][0])


async def test_commands_and_functions_give_numbers_with_all_their_digits(tmp_path):
    source = "from decimal import Decimal\ndef act(id: int, rate: Decimal): return {'id': id, 'rate': rate}"
    (tmp_path / "act.py").write_text(source)
    config = f"""
        tools.function = {{ kind = "python", description = "It.", function = "act.py:act" }}
        [tools.command]
        kind = "command"
        description = "It."
        argv = {json.dumps([sys.executable, "-c", "print(input())"])}
        stdin = '{{{{"id":{{id}},"rate":{{rate}}}}}}'
        parameters = {{ id = {{}}, rate = {{}} }}
    """
    async with opened(config, tmp_path) as box:
        for name in ("function", "command"):
            assert to_json(await run(box, name, **from_json(RECORD))) == RECORD


MCP_SERVER = """
import json, sys
for line in sys.stdin:
    request = json.loads(line)
    said = line[line.find('{"id":9') :].partition("}")[0] + "}"
    result = {
        "initialize": {"protocolVersion": "2025-06-18", "capabilities": {}, "serverInfo": {"name": "", "version": ""}},
        "tools/list": {"tools": [{"name": "echo", "inputSchema": {"type": "object"}}]},
        "tools/call": {"content": [{"type": "text", "text": said}], "structuredContent": "SAID"},
    }.get(request["method"])
    answer = {"result": result} if result else {"error": {"code": -32601, "message": "No."}}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}).replace('"SAID"', said), flush=True)
"""


async def test_an_mcp_server_is_sent_and_gives_numbers_with_all_their_digits(tmp_path):
    (tmp_path / "server.py").write_text(MCP_SERVER)
    config = f'mcp_servers.s = {{ command = {json.dumps(sys.executable)}, args = ["-S", "server.py"] }}'
    async with opened(config, tmp_path) as box:
        await box.sources["mcp_servers.s"].probe()
        assert to_json(await run(box, "s_echo", **from_json(RECORD))) == RECORD
    async with (
        serving() as server,
        HttpClient() as client,
        client.stream("POST", server.url, json=marked([Decimal(RATE)])),
    ):
        assert server.seen[0].body.decode() == f"[{RATE}]"


def test_writes_that_differ_in_the_last_digit_are_not_the_same_write():
    def digest(digits):
        return digest_of(Proposal("t", "", {}, "", from_json(f'{{"a":{digits}}}'), {}, None, {}, "", None))

    assert digest(RATE) == digest(RATE + "0") != digest(RATE + "1")
