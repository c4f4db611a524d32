import pytest

from bot.conversation.arguments import checked_arguments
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
