import jsonschema
import pytest

from tools.schema_dialects import as_2020_12
from tools.schemas import Unusable
from tools.validation import validator_for

DRAFT_4, DRAFT_6, DRAFT_7 = (f"http://json-schema.org/draft-0{number}/schema#" for number in (4, 6, 7))
DRAFT_2019 = "https://json-schema.org/draft/2019-09/schema"
INTEGER, TEXT = {"type": "integer"}, {"type": "string"}
TUPLE = {"items": [INTEGER, TEXT], "additionalItems": False}


@pytest.mark.parametrize(
    ("dialect", "schema", "good", "bad"),
    [
        *((dialect, TUPLE, [1, "a"], [1, "a", 2]) for dialect in (DRAFT_4, DRAFT_6, DRAFT_7, DRAFT_2019)),
        (DRAFT_7, {"items": INTEGER, "additionalItems": False}, [1, 2], ["a"]),
        (DRAFT_7, {"items": [INTEGER, {"$ref": "#/items/0"}]}, [1, 2], [1, "a"]),
        (DRAFT_4, {"minimum": 0, "exclusiveMinimum": True}, 1, 0),
        (DRAFT_4, {"items": {"$ref": "#n"}, "definitions": {"a/b": {"id": "#n", **INTEGER}}}, [1], ["a"]),
        (DRAFT_6, {"dependencies": {"a": ["b"], "c": {"required": ["d"]}}}, {"a": 1, "b": 1}, {"a": 1}),
        (DRAFT_6, {"dependencies": {"a": ["b"], "c": {"required": ["d"]}}}, {"c": 1, "d": 1}, {"c": 1}),
        (DRAFT_7, {"items": {"$ref": "#/definitions/n", "maximum": 1}, "definitions": {"n": INTEGER}}, [2], ["a"]),
        (DRAFT_7, {"properties": {"id": TEXT, "dependencies": TUPLE}}, {"id": "a"}, {"dependencies": ["a"]}),
        (DRAFT_2019, {"$recursiveAnchor": True, "type": "array", "items": {"$recursiveRef": "#"}}, [[]], [[1]]),
    ],
)
def test_a_converted_schema_accepts_what_its_own_dialect_does(dialect, schema, good, bad):
    schema = {"$schema": dialect, **schema}
    converted = as_2020_12(schema)
    jsonschema.Draft202012Validator.check_schema(converted)
    for validator in (jsonschema.validators.validator_for(schema)(schema), validator_for(converted)):
        assert (validator.is_valid(good), validator.is_valid(bad)) == (True, False)


def test_a_schema_that_names_no_dialect_is_read_in_one_that_fits():
    assert as_2020_12(TUPLE) == {"prefixItems": [INTEGER, TEXT], "items": False}


def test_a_schema_of_no_dialect_says_what_is_wrong():
    with pytest.raises(Unusable, match="not valid"):
        as_2020_12({"type": "text"})
