"""A right-to-left card, as a real implementation of the bidirectional algorithm lays it out."""

import pytest

from bot.confirmations import drawing
from bot.locales.words import words_for
from bot.telegram.rendering import render_spans
from tests.support.browser import browser_page  # noqa: F401

pytestmark = pytest.mark.integration

LEFT_TO_RIGHT = """([text, direction]) => {
  const line = Object.assign(document.createElement("p"), { textContent: text, dir: direction });
  document.body.append(line);
  const left = (index) => {
    const range = new Range();
    range.setStart(line.firstChild, index);
    range.setEnd(line.firstChild, index + 1);
    return range.getBoundingClientRect().left;
  };
  return [...text].map((one, index) => [left(index), one]).sort((a, b) => a[0] - b[0]).map(([, one]) => one).join("");
}"""


@pytest.mark.parametrize(
    ("label", "old", "new", "seen"),
    [
        ("تاريخ", "2027-01-05", "2027-01-06", "2027-01-06 ← 2027-01-05"),
        ("تلفن", "+49 30 1", "+49 40 2", "+49 40 2 ← +49 30 1"),
        ("مبلغ", "$30", "-5.50 €", "-5.50 € ← $30"),
        ("Name", "אב", "גד", "Name: בא → דג"),
    ],
)
async def test_values_and_their_arrow_are_seen_in_order(browser_page, label, old, new, seen):  # noqa: F811
    (row,) = drawing._Pen(words_for("en"), {"it": label}, argument="it").field("it", new, old)
    (part,) = render_spans(row)
    for direction in ("auto", "ltr", "rtl"):  # apps differ in how they choose it
        laid_out = await browser_page.evaluate(LEFT_TO_RIGHT, [part.text, direction])
        assert seen in "".join(filter(str.isprintable, laid_out))
