"""Jinja as every page uses it: whatever a template prints is escaped, and has its secrets hidden."""

import re
from typing import TYPE_CHECKING

from bot.chat.text import visible
from bot.config.secrets import hide

_QUOTED = re.compile(r'"((?:[^"\\]|\\.)*)"')

if TYPE_CHECKING:
    import jinja2


def load_templates(package: str, folder: str = "templates") -> "jinja2.Environment":
    """A template that shortens a text passes it through the filter `hide` first."""
    import jinja2

    made = jinja2.Environment(
        loader=jinja2.PackageLoader(package, folder),
        autoescape=True,
        finalize=_hidden,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    made.filters |= {"hide": hide, "visible": visible, "grouped": "{:,}".format, "isolated": _isolated}
    return made


def _isolated(text: str) -> str:
    """Keeps each quoted value in its place: two right-to-left ones in a row would be shown swapped."""
    from markupsafe import Markup

    pieces = enumerate([hide(text)] if text.isascii() else _QUOTED.split(hide(text)))
    return Markup().join(Markup('"<bdi>{}</bdi>"').format(one) if place % 2 else one for place, one in pieces)


def _hidden(value: object) -> object:
    """HTML comes from a macro or another template, whose values have already been through here."""
    return hide(value) if isinstance(value, str) and not hasattr(value, "__html__") else value
