from decimal import Decimal

import pytest

from tools.errors import Refused
from tools.validation import validator_for

NAME = "^([A-Za-z]+ ?)+$"
LONG_NAME = "Maria Fernanda Gonzalez Rodriguez de la Fuente Muñoz"


@pytest.mark.parametrize(
    ("schema", "good", "bad"),
    [
        ({"pattern": NAME}, "Maria Gonzalez", LONG_NAME),
        ({"items": {"$schema": "http://json-schema.org/draft-07/schema#", "pattern": NAME}}, ["a"], [LONG_NAME]),
        ({"patternProperties": {NAME: {}}, "additionalProperties": False}, {"a": 1}, {LONG_NAME: 1}),
        ({"allOf": [{"patternProperties": {NAME: {}}}], "unevaluatedProperties": False}, {"a": 1}, {LONG_NAME: 1}),
        ({"prefixItems": [{}], "unevaluatedItems": {"type": "string"}}, [1, "a"], [1, 2]),
        ({"pattern": r"^\w+ \d[\u4e00-\u9fa5]$"}, "Muñoz ٣张", "Muñoz ٣a"),
        ({"pattern": r"^\<[a&&[]+\>$"}, "<a&[>", "a"),
        ({"pattern": r"^\d+$"}, "12", "12\n"),
        ({"pattern": r"^(?!0)\d+$"}, "10", "01"),
        ({"pattern": r"^(.)\1$"}, "aa", "aa\n"),
        ({"format": "regex"}, "a{99999999}", "("),
        ({"uniqueItems": True}, [1, True, "1", [1], {"a": 1}], [{"a": 1, "b": 0.1}, {"b": Decimal("0.10"), "a": 1.0}]),
        ({"type": "integer"}, Decimal("2.0"), Decimal("2.5")),
        ({"type": "number", "maximum": 19.99}, Decimal("19.99"), Decimal("19.990000000000000001")),
        ({"enum": [0.1, 100]}, Decimal("1E+2"), 10),
        ({"const": 10**30}, Decimal("1E+30"), 10**30 + 1),
        ({"multipleOf": 0.01}, 1e308, Decimal("0.0100000000000000000001")),
        ({"$defs": {"n": {"type": "integer"}}, "items": {"$ref": "#/$defs/n"}}, [10**40], ["1"]),
    ],
)
def test_a_schema_takes_what_fits_and_refuses_the_rest(schema, good, bad):
    validator = validator_for(schema)
    assert validator.is_valid(good) and not validator.is_valid(bad)


def test_thousands_of_objects_are_compared_for_repeats():
    validator, rows = validator_for({"uniqueItems": True}), [{"a": index} for index in range(2500)]
    assert validator.is_valid(rows) and not validator.is_valid([*rows, {"a": 2499}])


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        ({"not": {"pattern": "^(?=.)(a|aa)+$"}}, "a" * 99 + "!"),
        ({"oneOf": [{"items": {"$ref": "#"}}] * 9}, [[[[[[[[[[[]]]]]]]]]]]),
        ({"$ref": "#"}, 1),
        ({"multipleOf": 0.01}, Decimal("1E+999999999")),
    ],
)
def test_a_check_that_would_not_end_is_a_refusal_and_never_a_pass(schema, value):
    with pytest.raises(Refused, match="too long to check"):
        validator_for(schema).is_valid(value)
