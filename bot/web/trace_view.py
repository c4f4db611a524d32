"""Turns, step by step, as an HTML fragment with all text escaped. Its styles are static/trace.css."""

from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

from bot.conversation.trace import TurnTrace
from bot.web.templating import load_templates

if TYPE_CHECKING:
    import jinja2


def render_turns(turns: Sequence[TurnTrace]) -> str:
    """Newest first, with only that one unfolded."""
    return _template().render(turns=sorted(turns, key=lambda turn: turn.started_at, reverse=True))


@cache
def _template() -> "jinja2.Template":
    return load_templates("bot.web").get_template("trace.html")
