from urllib.parse import parse_qsl

import pytest

from tests.support.toolbox import build, opened, run
from tests.support.web import serving
from tools.mistakes import ConfigError

SPEC = """
openapi: 3.0.3
servers: [{url: /v1}]
paths:
  /customers/{customer-id}/orders:
    parameters: [{$ref: "parts/common.yaml#/Customer"}]
    get:
      operationId: listOrders
      summary: List orders.
      parameters:
        - {name: country, in: query, schema: {type: string, enum: [NO, SE, 2027-01-01, 007]}}
        - {name: ids, in: query, explode: false, schema: {type: array, items: {type: integer}}}
        - {name: filter, in: query, style: deepObject, schema: {type: object, properties: {state: {type: string}}}}
        - {name: api_key, in: query, required: true, schema: {type: string}}
        - {name: X-Act-As, in: header, schema: {type: string}}
    post:
      operationId: placeOrder
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Order"}}}
  /refunds:
    post:
      requestBody:
        content:
          application/x-www-form-urlencoded: {schema: {properties: {amount: {type: number}}}}
  /photos:
    post:
      operationId: upload
      requestBody: {required: true, content: {multipart/form-data: {}}}
components:
  schemas:
    Order:
      allOf:
        - required: [id, total]
          properties:
            id: {type: integer, readOnly: true}
            total: {type: number, minimum: 0, exclusiveMinimum: true}
        - properties:
            customer_id: {type: integer}
            note: {type: string, nullable: true, pattern: '\\p{L}+', x-internal: 1}
            gift: {type: boolean, default: false}
            kit: {$ref: "#/components/schemas/Kit"}
    Kit: {type: object, properties: {parts: {type: array, items: {$ref: "#/components/schemas/Kit"}}}}
"""
COMMON = "Customer: {name: customer-id, in: path, required: true, schema: {$ref: '#/Id'}}\nId: {type: integer}"


def config(lines="", url="http://127.0.0.1"):
    return f'[openapi.shop]\nspec = "api.yaml"\nurl = "{url}"\nquery.api_key = "k"\n{lines}'


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/common.yaml").write_text(COMMON)
    (tmp_path / "api.yaml").write_text(SPEC.replace("\n", "\r\n"), encoding="utf-8-sig")
    return tmp_path


def test_get_is_a_read_and_what_cannot_be_sent_is_left_out_aloud(folder, caplog):
    effects = {name: tool.effect for name, tool in build(config(), folder).tools.items()}
    assert effects == {"shop_listOrders": "read", "shop_placeOrder": "write", "shop_post_refunds": "write"}
    assert "upload" in caplog.text


def test_an_operation_without_a_summary_has_a_title_in_words(folder):
    assert build(config(), folder).tools["shop_placeOrder"].title == "Shop place order"


def test_schemas_come_out_whole_and_in_one_dialect(folder):
    tools = build(config(), folder).tools
    listing, order = tools["shop_listOrders"].schema["properties"], tools["shop_placeOrder"].schema
    assert list(listing) == ["customer_id", "country", "ids", "filter_state"]
    assert listing["country"]["enum"] == ["NO", "SE", "2027-01-01", "007"]
    assert order["required"] == ["customer_id", "total"]
    assert order["properties"] == {
        "customer_id": {"type": "integer"},
        "total": {"type": "number", "exclusiveMinimum": 0},
        "body_customer_id": {"type": "integer"},
        "note": {"type": ["string", "null"]},
        "gift": {"type": "boolean", "description": "Default: false."},
        "kit": {
            "type": "object",
            "properties": {"parts": {"type": "array", "items": {}}},
            "additionalProperties": False,
        },
    }


async def test_each_argument_goes_where_the_spec_puts_it(folder):
    async with serving() as server, opened(config(url=server.url), folder) as box:
        await run(box, "shop_listOrders", customer_id=7, ids=[1, 2], filter_state="open")
        await run(box, "shop_placeOrder", "c1", customer_id=7, body_customer_id=8, total=2.5)
        await run(box, "shop_post_refunds", "c2", amount=3)
    listing, order, refund = server.seen
    assert listing.path == order.path == "/v1/customers/7/orders"
    assert listing.query == [("api_key", "k"), ("ids", "1,2"), ("filter[state]", "open")]
    assert (order.json, order.headers["Idempotency-Key"]) == ({"total": 2.5, "customer_id": 8}, "c1")
    assert parse_qsl(refund.body.decode()) == [("amount", "3")]


async def test_shared_settings_reach_every_tool_and_a_tools_own_cannot_drop_a_rule(folder):
    lines = """include = ["listOrders", "placeOrder"]
        roles = ["everyone"]
        bind.customer_id = "user.account"
        require = [{ that = "user.phone" }]
        approval.role = "manager"
        [openapi.shop.tools.placeOrder]
        roles = ["admin"]
        parameters.total.maximum = 500
        require = [{ that = "args.total > `1`" }]
    """
    async with serving() as server, opened(config(lines, server.url), folder) as box:
        listing, order = box.tools.values()
        await run(box, "shop_placeOrder", customer_id=7, total=2)
    assert (listing.settings.roles, listing.settings.approval, listing.title) == (["everyone"], None, "List orders")
    assert (order.settings.roles, order.settings.approval.role, len(order.settings.require)) == (
        ["admin"],
        "manager",
        2,
    )
    assert not order.validator.is_valid({"total": 501})
    assert not any("customer" in name for name in order.schema["properties"])
    assert server.seen[0].json == {"total": 2, "customer_id": 7}


@pytest.mark.parametrize(("name", "bound", "sent"), [("customer_id", "7", 7), ("note", 7, "7")])
async def test_a_bound_value_takes_the_type_that_the_spec_gives_it(folder, name, bound, sent):
    lines = f'include = ["placeOrder"]\nbind.{name} = "user.account"'
    async with serving() as server, opened(config(lines, server.url), folder) as box:
        await run(box, "shop_placeOrder", **{"customer_id": 1, name: bound})
    assert server.seen[0].json[name] == sent


def test_moving_the_api_changes_the_fingerprint_but_a_new_key_does_not(folder):
    texts = config(), config().replace('"k"', '"k2"'), config(url="http://127.0.0.1:81")
    first, rotated, moved = (build(text, folder).tools["shop_placeOrder"].fingerprint for text in texts)
    assert first == rotated != moved


@pytest.mark.parametrize(
    ("lines", "edit", "message"),
    [
        ('include = ["listOrder"]', ("", ""), 'did you mean "listOrders"'),
        ('include = ["upload"]', ("", ""), "multipart/form-data"),
        ("tools.listOrder.roles = []", ("", ""), "tools.listOrder is not an included operation"),
        ("tools.listOrders.role = []", ("", ""), 'tools.listOrders.role is not a setting; did you mean "roles"'),
        ('roles = ["everyone"]', ("", ""), "never asks who is calling"),
        ('roles = ["boss"]', ("", ""), r'^openapi.shop.roles names "boss"[^\n]*$'),
        ('effect = "read"', ("", ""), "for every operation"),
        ("", ("openapi: 3.0.3", "swagger: 2"), "not OpenAPI 3"),
        ("", ("servers: [", "servers: [["), "is not YAML .api.yaml, line"),
        ("", ("paths:", "paths: 3\nothers:"), "not well-formed"),
        ('include = ["listOrders"]', ("parts/common", "../common"), "outside the spec's folder"),
        ('include = ["listOrders"]', ("parts/common", "http://127.0.0.1/common"), "outside the spec's folder"),
        ('include = ["listOrders"]', ("X-Act-As,", "X-Api-Key, required: true,"), "set headers.X-Api-Key"),
        ('include = ["listOrders"]', ("name: api_key", "name: apiKey"), "set query.apiKey"),
        ('include = ["placeOrder"]', ("schemas/Order", "schemas/None"), "does not exist"),
        ('include = ["placeOrder"]', ("type: boolean", "type: flag"), "schema that is not valid"),
    ],
)
def test_a_mistake_is_explained(folder, lines, edit, message):
    (folder / "api.yaml").write_text(SPEC.replace(*edit))
    with pytest.raises(ConfigError, match=message):
        build(config(lines), folder)
