import json

import pytest

from tests.support.model_server_schemas import refusals
from tools.assembly.alternatives import with_every_parameter
from tools.errors import Refused
from tools.portable import portable
from tools.portable.gemini import for_gemini
from tools.portable.names import stand_ins, with_real_names
from tools.validation import validator_for

TEXT = {"type": "string"}
NODE = {"type": "object", "properties": {"名": TEXT, "next": {"$ref": "#/$defs/Node"}}}
BY_ID = {"properties": {"kind": {"const": "id"}, "id": {"type": "integer", "default": 1}}, "required": ["kind", "id"]}
BY_NAME = {"properties": {"kind": {"const": "name"}, "name": TEXT}, "required": ["kind", "name"]}
AWKWARD = [
    ({"anyOf": [BY_ID, BY_NAME]}, {"kind": "name", "name": "a"}),
    ({"oneOf": [{"$ref": "#/$defs/A"}, BY_NAME], "$defs": {"A": BY_ID}}, {"kind": "id", "id": 1}),
    ({"allOf": [{"properties": {"a": TEXT}}, {"anyOf": [BY_ID, BY_NAME]}]}, {"a": "", "kind": "id", "id": 1}),
    ({"$ref": "#/$defs/Node", "$defs": {"Node": NODE}}, {"next": {"名": "a"}}),
    ({"properties": {"a": TEXT}, "if": {"required": ["a"]}, "then": BY_ID}, {"a": "", "kind": "id", "id": 1}),
    ({"properties": {"a": {"type": ["array", "null"]}, "b": True, "x" * 70: {"enum": [1, 2]}}}, {"a": [1]}),
    ({"properties": {"a": {"type": "array", "prefixItems": [TEXT], "items": False}}}, {"a": ["b"]}),
    ({"properties": {"a": {"oneOf": [{"enum": [""]}, {"type": "object", "required": ["b"]}]}}}, {"a": ""}),
]


@pytest.mark.parametrize(("given", "arguments"), AWKWARD)
def test_every_provider_takes_it_and_it_takes_its_own_arguments(given, arguments):
    full = with_every_parameter(given, ()) | {"type": "object", "additionalProperties": False}
    assert validator_for(full).is_valid(arguments)
    assert not list(refusals(portable(full)))
    assert not list(refusals(for_gemini(portable(full)), gemini=True))
    assert len(for_gemini(portable(full))["properties"]) == len(full["properties"])


def test_an_ordinary_schema_is_sent_byte_for_byte():
    properties = {"n": {"exclusiveMinimum": 0, "type": ["number", "null"]}, "a.b-c": {"anyOf": [TEXT, {"const": 1}]}}
    schema = {"properties": properties, "type": "object", "required": [], "additionalProperties": False}
    assert json.dumps(portable(with_every_parameter(schema, ()))) == json.dumps(schema)


def test_the_model_is_told_what_goes_together_and_no_alternative_gets_anothers_default():
    schema = portable(with_every_parameter({"anyOf": [BY_ID, BY_NAME]}, ()))
    assert schema["description"] == "Needs one of: kind=id and id; kind=name and name."
    assert (schema["required"], schema["properties"]["id"]) == (["kind"], {"type": "integer"})


def test_a_bound_value_counts_as_given_in_an_alternative():
    assert validator_for(with_every_parameter({"anyOf": [BY_ID, BY_NAME]}, ["id"])).is_valid({"kind": "id"})


def test_stand_ins_are_distinct_and_lead_back_only_where_the_schema_has_the_name():
    properties = {"a[b]": TEXT, "a_b": TEXT, "a<": TEXT, "a>": TEXT, "free": {"type": "object"}}
    schema = {"properties": properties | {"nodes": {"items": {"$ref": "#/$defs/Node"}}}, "$defs": {"Node": NODE}}
    renamed = stand_ins(schema)
    assert renamed == {"a[b]": "a_b_2", "a<": "a_lt", "a>": "a_gt", "名": "Ming"}
    given = {"a_b_2": "1", "a_b": "2", "a<": "3", "free": {"Ming": 4}, "nodes": [{"next": {"Ming": "5"}}]}
    real = {"a[b]": "1", "a_b": "2", "a<": "3", "free": {"Ming": 4}, "nodes": [{"next": {"名": "5"}}]}
    assert with_real_names(given, schema, renamed) == real
    with pytest.raises(Refused, match="twice"):
        with_real_names({"a<": "1", "a_lt": "2"}, schema, renamed)
