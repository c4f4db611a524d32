"""Vendors' schemas: overlapping, linked to each other, and large."""

import pytest

from bot.gate.arguments import checked_arguments
from tests.support.specs import TEXT, body, operation, sent, tool_of
from tools import schemas
from tools.errors import Refused
from tools.mistakes import ConfigError
from tools.values import to_json

WORDY = TEXT | {"description": "The [name](https://example.com) of it. " + "It has a long story " * 30}


def an_object(required=(), **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


def ref(name):
    return {"$ref": f"#/components/schemas/{name}"}


LINKED = {name: an_object(note=TEXT, **{other: ref(other) for other in "abcdefg"}) for name in "abcdefg"}
CARD = an_object(["kind"], kind={"enum": ["card"]}, number=WORDY, holder=WORDY)
PAYMENT = an_object(
    ["amount"],
    amount=an_object(["value"], value={"type": "integer"}, currency=TEXT),
    method={"oneOf": [CARD, an_object(["kind"], kind={"enum": ["bank"]}, iban=WORDY)]},
    lines={"type": "array", "items": an_object(sku=TEXT, discount=TEXT)},
    metadata={"type": "object", "additionalProperties": TEXT},
    risk=an_object(**{f"signal_{number}": WORDY for number in range(120)}),
)


async def test_overlapping_alternatives_are_left_to_the_service(tmp_path):
    plain, repeated = an_object(["start"], start=TEXT), an_object(["start"], start=TEXT, repeat={"type": "integer"})
    spec = operation(**body({"oneOf": [plain, repeated]}))
    assert (await sent(tmp_path, spec, {"body": {"start": "09:00"}}))[0].json == {"start": "09:00"}
    with pytest.raises(Refused, match="'start' is a required property"):
        await sent(tmp_path, spec, {"body": {}})


def test_entities_that_refer_to_each_other_load_and_can_be_picked_at_any_depth(tmp_path, monkeypatch):
    monkeypatch.setattr(schemas, "_MAX_NODES", 150)
    spec = operation(components={"schemas": LINKED}, **body(ref("a")))
    tool = tool_of(tmp_path, spec)
    assert tool.validator.is_valid({"b": {"c": {"d": {"note": "deep"}}}})
    assert not tool.validator.is_valid({"b": {"note": 1}})
    tool = tool_of(tmp_path, spec, 'tools.op.fields = ["b.c.a.b.note"]')
    assert tool.validator.is_valid({"b": {"c": {"a": {"b": {"note": "deep"}}}}})
    assert not tool.validator.is_valid({"b": {"c": {"a": {"b": {"note": 1}}}}})


def test_a_large_schema_is_shortened_for_the_model_and_whole_for_the_gate(tmp_path):
    tool = tool_of(tmp_path, operation(**body(PAYMENT)), f'tools.op.parameters.lines.description = "{"Ours. " * 40}"')
    shown = tool.action.schema_among(tool.schema, {})
    assert len(to_json(shown)) < 4000 < len(to_json(tool.schema)) / 10
    assert list(shown["properties"]) == list(PAYMENT["properties"])
    assert shown["properties"]["amount"]["required"] == ["value"]
    assert shown["properties"]["lines"]["description"] == "Ours. " * 40
    method = shown["properties"]["method"]["properties"]
    assert (method["kind"], method["iban"]["description"]) == ({"enum": ["card", "bank"]}, "The name of it.")
    with pytest.raises(Refused, match="the keys are: signal_0, signal_1"):
        checked_arguments(tool, {"amount": {"value": 1}, "risk": {"guess": "a"}})


@pytest.mark.parametrize(
    "unpicked",
    [
        {"risk": {}},
        {"amount": {"value": 1, "currency": "EUR"}},
        {"lines": [{"discount": "all"}]},
        {"method": {"kind": "bank"}},
        {"method": {"kind": "card", "holder": "A"}},
        {"metadata": {"other": "a"}},
    ],
)
def test_only_picked_and_required_fields_are_taken(tmp_path, unpicked):
    lines = 'tools.op.fields = ["amount.value", "method.number", "lines.sku", "metadata.order"]'
    tool = tool_of(tmp_path, operation(**body(PAYMENT)), lines)
    given = {"amount": {"value": 1}, "method": {"kind": "card", "number": "4"}, "lines": [{"sku": "T"}]}
    assert tool.validator.is_valid(given | {"metadata": {"order": "7"}})
    assert not tool.validator.is_valid(given | unpicked)


def test_an_oversized_definition_and_a_misspelt_field_say_what_to_do(tmp_path):
    spec = operation(**body(an_object(**{f"a_field_with_the_number_{number}": TEXT for number in range(200)})))
    with pytest.raises(ConfigError, match=r"tokens on every request.* fields = \[.* under \[openapi.api.tools.op\]"):
        tool_of(tmp_path, spec)
    assert tool_of(tmp_path, spec, "tools.op.fields = []").schema["properties"] == {}
    with pytest.raises(ConfigError, match=r'tools.op.fields names "amount.curency".* did you mean "currency"'):
        tool_of(tmp_path, operation(**body(PAYMENT)), 'tools.op.fields = ["amount.curency"]')


def test_a_specs_own_slips_do_not_make_a_field_unusable(tmp_path):
    record = {"allOf": [an_object(id=TEXT | {"readOnly": True}), an_object(["id"], name=TEXT)]}
    fields = an_object(record=record, size=TEXT | {"enum": [1]}, on={"type": "boolean", "enum": ["true"]})
    fields["properties"]["size"] |= {"maxLength": "5", "minLength": None}
    assert tool_of(tmp_path, operation(**body(fields))).validator.is_valid({"record": {}, "size": "1", "on": True})


def test_picking_keeps_the_fields_that_a_body_needs_even_if_the_body_is_not_marked_as_required(tmp_path):
    spec = operation(requestBody={"content": {"application/json": {"schema": PAYMENT}}})
    assert list(tool_of(tmp_path, spec, 'tools.op.fields = ["lines"]').schema["properties"]) == ["amount", "lines"]
