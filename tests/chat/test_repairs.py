"""A slip with one safe reading is repaired. Any other is refused."""

import pytest

from bot.gate.arguments import checked_arguments
from tools.assembly import assemble
from tools.contract import Action, ToolContext
from tools.errors import Refused
from tools.settings import ToolSettings

TEXT, WHOLE = {"type": "string"}, {"type": "integer"}
TEXTS = {"type": "array", "items": TEXT}
LINES = {"type": "array", "items": {"type": "object", "properties": {"sku": TEXT, "count": WHOLE, "note": TEXT}}}
ABSENT = object()


class Nothing(Action):
    description = "Does nothing."

    async def run(self, invocation):
        return None


def checked(tmp_path, schema, value):
    tool = assemble("t", ToolSettings(parameters={"x": schema}), Nothing(), ToolContext(tmp_path), key="t")
    return checked_arguments(tool, {"x": value}).get("x", ABSENT)


@pytest.mark.parametrize(
    ("schema", "written", "repaired"),
    [
        (WHOLE, "5", 5),
        (WHOLE, "9400111899223197428490", 9400111899223197428490),
        ({"type": "number"}, " -12.50", -12.5),
        (TEXT, 5, "5"),
        ({"type": "boolean"}, "True", True),
        ({"enum": ["Small", "Large"]}, "LARGE", "Large"),
        ({"enum": [1, 2]}, "2", 2),
        (TEXTS, '["a", 2]', ["a", "2"]),
        (TEXTS, "a", ["a"]),
        (LINES, {"sku": 7, "count": "2", "note": None}, [{"sku": "7", "count": 2}]),
        (LINES, '[{"sku": "A", "count": "2"}]', [{"sku": "A", "count": 2}]),
        ({"anyOf": [WHOLE, {"type": "null"}]}, "5", 5),
        (TEXT | {"optional": True}, "null", ABSENT),
        (WHOLE | {"optional": True}, None, ABSENT),
        (WHOLE | {"default": 3}, "", 3),
        (TEXT, "5", "5"),
        ({"type": ["string", "integer"]}, "5", "5"),
    ],
)
def test_a_slip_with_one_reading_is_repaired(tmp_path, schema, written, repaired):
    got = checked(tmp_path, schema, written)
    assert (got, type(got)) == (repaired, type(repaired))


@pytest.mark.parametrize(
    ("schema", "written"),
    [
        (WHOLE, "007"),
        (WHOLE, "1,000"),
        (WHOLE, "1.000"),
        pytest.param({"type": "array"}, "[" * 600 + "]" * 600, id="too deep"),
        (WHOLE, "2.5"),
        (WHOLE, "five"),
        (WHOLE, True),
        (WHOLE, "null"),
        (WHOLE | {"maximum": 3}, "5"),
        ({"type": "boolean"}, "yes"),
        ({"type": "boolean"}, 1),
        ({"enum": ["ab", "AB"]}, "Ab"),
        (TEXTS, "a, b"),
        (TEXTS, '["a"'),
        (TEXT, None),
        (TEXT, ["a"]),
        ({"type": "array"}, "[" * 40 + "]" * 40),
    ],
)
def test_anything_else_is_refused(tmp_path, schema, written):
    with pytest.raises(Refused):
        checked(tmp_path, schema, written)
