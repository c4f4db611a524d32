import random
import re
from decimal import Decimal

import jmespath
import pytest
from jmespath.exceptions import JMESPathError

from tools.rules import Expression
from tools.rules.binding import binding
from tools.rules.parsing import parse

FACTS = {
    "args": {"change": -3, "amount": 40.1, "ids": [2], "none": None},
    "user": {"telegram_id": 7},
    "preview": {"stock": "10", "zero": 0, "items": [{"id": 1, "price": "0.10"}, {"id": 2, "price": 0.2, "item": 9}]},
}


@pytest.mark.parametrize(
    ("source", "value"),
    [
        ("preview.stock + args.change", 7),
        ("preview.stock-1", 9),
        ("preview.stock -1", 9),
        ("args.amount*100", 4010),
        ("args.amount * `100`", 4010),
        ("0.1 + 0.2", 0.3),
        ("1 + 2 * 3 - 4 / 2 - 1", 4),
        ("-(1 + 2) * -args.change", -9),
        ("10 / 3 * 3", 10),
        ("1 / 3", Decimal("0." + "3" * 28)),
        ("9400111899223197428490 + 1", 9400111899223197428491),
        ("1.234567890123456789 * 2", Decimal("2.469135780246913578")),
        ("sum(preview.items[].price)", 0.3),
        ("preview.items[-1].price * 2", 0.4),
        ("sum(preview.items[?contains(args.ids, id)].price) * 2", 0.4),
        ("preview.items[].{n: id * args.change}", [{"n": -3}, {"n": -6}]),
        ("round(1.005, 2)", 1.01),
        ("round('2.5', 0)", 3),
        ("abs(0.1 - '10.30')", 10.2),
        ("`1.234567890123456789` * 1", Decimal("1.234567890123456789")),
        ("[1, 2][-1]", 2),
        ("args.none || 5", 5),
        ("not_null(args.none, 5) + 1", 6),
        ("1 / preview.zero", None),
        ("preview.stok + 1", None),
        ("`true` + 1", None),
        ("'ten' + 1", None),
        ("sum(preview.items[].item)", None),
        ("sum(preview.items[].item) || 0", None),
        ("preview.items[?item > 1]", None),
        ("{total: preview.stok * 2}", None),
    ],
)
def test_a_value_is_exact_or_missing(source, value):
    found = Expression(source).value(FACTS)
    assert (found, type(found)) == (value, type(value))


@pytest.mark.parametrize(
    ("rule", "passes"),
    [
        ("args.amount * 100 <= 4010", True),
        ("args.amount * 100 < 4010", False),
        ("preview.items[0].price == 0.3 - 0.2", True),
        ("preview.items[0].price != 0.3 - 0.2", False),
        ("1 / preview.zero != 1", False),
        ("!(1 / preview.zero > 1)", False),
        ("preview.stok * 0 == 0", False),
        ("1 / preview.zero == `null`", False),
        ("(args.none || 0) + 1 > 0", False),
    ],
)
def test_arithmetic_in_a_rule_fails_closed(rule, passes):
    assert Expression(rule).holds(FACTS) is passes


def test_a_name_in_a_filter_is_a_fact_only_where_there_is_one():
    rule = Expression("preview.items[1:] | [?item == 9]")
    assert rule.holds(FACTS) and not rule.holds(FACTS | {"item": 1})
    assert Expression("rows[?status == 'ok']").is_true_of({"status": "queued", "rows": [{"status": "ok"}]})


def test_select_sees_the_arguments_unless_the_result_has_its_own():
    select = Expression("{asked: args.id, rows: rows[?id == args.id].{total: price * args.n}}")
    rows = {"rows": [{"id": 1, "price": "1.10"}, {"id": 2}]}
    assert select.search(rows, {"id": 1, "n": 3}) == {"asked": 1, "rows": [{"total": 3.3}]}
    assert select.search(rows | {"args": {"id": 5}}, {"id": 1})["asked"] == 5


def test_whatever_jmespath_accepts_is_parsed_as_it_parses_it():
    words = ["a", '"a-b"', "*", ".", "[", "]", "[]", "[?", "-1", "0", ":", ",", "{", "}", "(", ")", "|", "||", "!"]
    words += ["==", "`1`", "'x'", "@", "&", " ", "[*]", "[-1]", ".a", ".*", "{a:", "[1:", "length("]
    chance, valid = random.Random(1), 0
    for _ in range(20_000):
        source = "".join(chance.choices(words, k=chance.randrange(1, 7)))
        try:
            tree = jmespath.compile(source).parsed
        except JMESPathError:
            continue
        valid += 1
        if not re.search(r"!.*[.\[]", source):  # ours takes the whole path
            assert parse(source) == tree, source
    assert valid > 1000


@pytest.mark.parametrize("path", ["a.b", "a.b[?c]", "a[].b", "a[*].b"])
def test_not_takes_the_whole_path(path):
    assert parse(f"!{path} && x") == parse(f"!({path}) && x")


@pytest.mark.parametrize("name", ["unit-price", "Unit price", "Price (EUR)", "订单号", "line-1", "2nd", "Cost/unit"])
def test_a_bind_takes_a_field_of_the_preview_under_any_name(name):
    assert binding(f"preview.{name}", frozenset()).value({"preview": {name: "x", "line": 5}}) == "x"


@pytest.mark.parametrize("source", ["preview.stock-3", "preview.stock+args.change", "preview.stock - 3"])
def test_a_bind_calculates(source):
    assert binding(source, frozenset()).value(FACTS) == 7


@pytest.mark.parametrize(
    ("rule", "passes", "refuses"),
    [
        ("preview.sale == false", [False, 0], [True, 1, None, 2]),
        ("preview.sale != true", [False, 0], [True, 1, None]),
        ("!([preview][?sale == true])", [False, 0], [True, 1, None]),
        ("preview.sale == null", [None], [False, 0]),
        ("preview.sale", [True, 1], [False, 0, 0.0, None]),
        ("!(preview.zero || preview.sale)", [False, 0], [True, 1, None]),
        ("!([preview][?zero == 0 && sale])", [False, 0], [True, 1, None]),
        ("(preview.sale || 5) >= 5", [6], [0, None]),  # 0 is what would be sent
    ],
)
def test_yes_and_no_mean_the_same_from_an_api_and_from_a_database(rule, passes, refuses):
    found = [Expression(rule).holds({"preview": {"sale": one, "zero": 0}}) for one in (*passes, *refuses)]
    assert found == [True] * len(passes) + [False] * len(refuses)


def test_a_field_can_still_be_called_true():
    assert Expression('{true: a.true, b: "null", c: false}').search({"a": {"true": 1}, "null": 2}) == {
        "true": 1,
        "b": 2,
        "c": False,
    }
