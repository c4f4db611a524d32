from decimal import Decimal, localcontext

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.toolbox import build, run
from tools.errors import Refused
from tools.kinds.calculator import calculate


async def test_the_tool_needs_one_line_and_suits_strangers(tmp_path):
    toolbox = build('tools.calculator = { kind = "calculator", roles = ["everyone"] }', tmp_path)
    assert await run(toolbox, "calculator", expression="0.1 + 0.2") == {"expression": "0.1 + 0.2", "result": "0.3"}


@pytest.mark.parametrize(
    ("expression", "result"),
    [
        ("38.7 * 1264.5", "48936.15"),
        ("1 / 3 * 3", "1"),
        ("2^10 + 5²", "1049"),
        ("-2 ** 2", "-4"),
        ("（１２＋３）×４÷８ =", "7.5"),
        ("2 ** 100", "1267650600228229401496703205376"),
        ("12345678901234567890.123456789 + 1e-9", "12345678901234567890.12345679"),
        ("round(2.675, 2) + round(-0.5)", "1.68"),
        ("sum([1, 2.5]) + max(100,200) + floor(1.9) + 7 // 2 + 7 % 4", "210.5"),
        ("sqrt(2.25)\n+ 1", "2.5"),
    ],
)
def test_results_are_exact(expression, result):
    assert calculate(expression) == {"expression": expression, "result": result}


@pytest.mark.parametrize(
    ("expression", "start"),
    [("2 / 3", "0.66666666666666666667"), ("2 ** 0.5", "1.41421356237"), ("(1 + 0.05/365) ** (365*30)", "4.48122")],
)
def test_a_rounded_result_says_so(expression, start):
    answer = calculate(expression)
    assert answer["rounded"]
    assert answer["result"].startswith(start)


@pytest.mark.parametrize(
    ("expression", "reason"),
    [
        ("9**9**9", "1000 digits"),
        ("0.1**9**9", "1000 digits"),
        ("1e999999999", "1000 digits"),
        ("exp(10**900)", "1000 digits"),
        ("10**999 * 10**999", "1000 digits"),
        ("1+" * 600 + "1", "longer than"),
        ("-" * 990 + "1", "nested"),
        ("1 / (2 - 2)", "zero"),
        ("sqrt(-1)", "no value"),
        ("ln(0)", "no value"),
        ("100 + 15% + 3", "percentage"),
        ("1,250 * 2", "separators"),
        ("max(1,000, 5)", "separators"),
        ("__import__('os')", "not an expression"),
        ("", "not an expression"),
    ],
)
def test_what_cannot_be_worked_out_is_refused_with_the_reason(expression, reason):
    with pytest.raises(Refused, match=reason):
        calculate(expression)


money = st.decimals(min_value=-(10**12), max_value=10**12, places=4)


@settings(derandomize=True, deadline=None, max_examples=50, database=None)
@given(money, money, money)
def test_sums_of_money_agree_with_decimal_arithmetic(a, b, c):
    with localcontext(prec=100):
        assert Decimal(calculate(f"{a} * {b} - {c}")["result"]) == a * b - c
