"""A customer's version of an error is found by the error's English, so the two must stay in step."""

import ast
import re
from pathlib import Path

import pytest

from bot.confirmations import reasons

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
