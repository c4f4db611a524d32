"""Turns, step by step, as an HTML fragment in which everyone's text stays text. Its styles are static/trace.css."""

from collections.abc import Sequence
from functools import cache

import jinja2

from bot.conversation.trace import TurnTrace


def render_turns(turns: Sequence[TurnTrace]) -> str:
    """Newest first, with only that one unfolded."""
    return _template().render(turns=sorted(turns, key=lambda turn: turn.started_at, reverse=True))


@cache
def _template() -> jinja2.Template:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("bot.web"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return templates.get_template("trace.html")
