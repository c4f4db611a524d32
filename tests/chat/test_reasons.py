"""A customer's version of an error is found by the error's English, so the two must stay in step."""

import ast
import re
from pathlib import Path

import pytest

from bot.confirmations import reasons
from bot.locales.words import words_for

ROOT = Path(__file__).parents[2]


def text_of(node):
    """With a number for each placeholder."""
    if isinstance(node, ast.JoinedStr):
        return "".join(text_of(part) or "500" for part in node.values)
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""


@pytest.fixture(scope="module")
def texts():
    files = [file for folder in ("bot", "tools", "storage") for file in (ROOT / folder).rglob("*.py")]
    trees = (ast.parse(file.read_bytes()) for file in files if not file.samefile(reasons.__file__))
    return {text.strip() for tree in trees for node in ast.walk(tree) if (text := text_of(node))}


def test_every_error_that_has_a_customers_version_is_still_worded_so(texts):
    assert (reasons.FOR_ANYONE | reasons.FOR_CUSTOMERS).keys() - texts == set()
    patterns = [*reasons.TECHNICAL, *reasons.WITH_A_SHOPS_REASON]
    assert [one for one in patterns if not any(re.fullmatch(rf"(?:{one})\.?", text) for text in texts)] == []


def refusals_in(file):
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("Refused", "InvalidArguments") and node.args:
            first = node.args[0]
            yield from map(text_of, (first.body, first.orelse) if isinstance(first, ast.IfExp) else (first,))


def test_no_refusal_of_a_write_reaches_a_customer_in_english():
    places = "tools/kinds/table/*", "tools/kinds/http/*", "tools/kinds/email", "tools/smtp", "bot/gate/*"
    found = {text for place in places for file in ROOT.glob(f"{place}.py") for text in refusals_in(file)}
    told = {reasons.for_person(text, is_customer=True) for text in found if text.strip("50: ")}
    assert len(found) > 70
    assert {text for text in told if not reasons.is_own(text) and words_for("ru").known(text) == text} == set()


@pytest.mark.parametrize(
    ("refusal", "told"),
    [
        ("Stock would be -2, and may not go below 0.", "There is not enough left for that."),
        ("Book a seat: A row with that Seat exists already.", "We already have that on record."),
        ("Sorry: that one is sold out.", "Sorry: that one is sold out."),
    ],
)
def test_a_customer_gets_plain_words_or_the_shops_own_and_staff_the_exact_reason(refusal, told):
    assert [reasons.for_person(refusal, is_customer=one) for one in (True, False)] == [told, refusal]
