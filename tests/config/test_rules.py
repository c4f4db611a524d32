import pytest

from bot.gate.arguments import checked_arguments
from bot.gate.proposal import approver_role
from tests.support.toolbox import build
from tools.errors import Refused
from tools.rules import Expression
from tools.template import Template

FACTS = {
    "result": {"id": 42, "text_id": "042", "total": "12.50", "flag": True, "owners": [7, 42], "gone": None},
    "user": {"account": "42", "phone": None, "roles": []},
}


@pytest.mark.parametrize(
    ("condition", "holds"),
    [
        ("result.id == user.account", True),
        ("result.text_id == user.account", False),
        ("result.flag == `1`", False),
        ("contains(result.owners, user.account)", True),
        ("result.total < `100`", True),
        ("result.gone == `null`", True),
        ("result.missing == user.phone", False),
        ("result.missing != 'blocked'", False),
        ("!(result.missing == 'blocked')", False),
        ("!(result.missing == 'a' || result.id == `1`)", False),
        ("!result.missing", False),
        ("!contains(result.missing, 'a')", False),
        ("contains(result.owners, user.phone)", False),
        ("to_string(result.missing) == to_string(user.phone)", False),
        ("result.missing == 'a' || result.id == `42`", True),
        ("length(result.id) > `0`", False),
    ],
)
def test_a_requirement_fails_closed_and_compares_ids_as_text(condition, holds):
    assert Expression(condition).holds(FACTS) is holds


@pytest.mark.parametrize(
    ("source", "amount", "filled"),
    [("{a}", 12.5, 12.5), ("{a:.2f}", 12.5, "12.50"), ("{a:minor}", 19.99, 1999), ("{{{a}}}", "{a}", "{{a}}")],
)
def test_money_is_formatted_exactly(source, amount, filled):
    assert Template(source).value({"a": amount}) == filled


def test_arguments_get_defaults_and_exact_steps(tmp_path):
    config = """
        [tools.pay]
        kind = "http"
        description = "Pay."
        url = "http://127.0.0.1/{amount}/{count}?note={note}"
        parameters.amount = { type = "number", multipleOf = 0.01 }
        parameters.count = { type = "integer", default = 1 }
        parameters.note = { type = "string", optional = true }
    """
    tool = build(config, tmp_path).tools["pay"]
    assert checked_arguments(tool, {"note": None, "amount": 19.99}) == {"amount": 19.99, "count": 1}
    assert type(checked_arguments(tool, {"amount": 1, "count": 2.0})["count"]) is int
    with pytest.raises(Refused, match="multiple"):
        checked_arguments(tool, {"amount": 19.995})


PAY = """
    [tools.pay]
    kind = "http"
    description = "Pay."
    url = "http://127.0.0.1/"
    method = "POST"
    json = { amount = "{amount}", lines = "{lines}" }
    parameters.amount = {}
    parameters.lines = { type = "array", optional = true, items.properties.sku.type = "string" }
"""


@pytest.mark.parametrize("condition", ["{ exclusiveMinimum = 100 }", "{ not = { maximum = 100 } }"])
def test_an_amount_cannot_dodge_its_approver_by_being_text(tmp_path, condition):
    tool = build(PAY + f'approval = {{ role = "admin", when.amount = {condition} }}', tmp_path).tools["pay"]
    needs = [bool(approver_role(tool, {"amount": one})) for one in (100, "50.00", 101, "500", "$500", None)]
    assert needs == [False, False, True, True, True, True]


def test_extra_keys_are_refused_at_any_depth(tmp_path):
    with pytest.raises(Refused, match="price"):
        checked_arguments(build(PAY, tmp_path).tools["pay"], {"amount": 1, "lines": [{"sku": "a", "price": 0}]})
