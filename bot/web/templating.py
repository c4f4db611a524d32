"""Jinja as every page uses it: whatever a template prints is escaped, and has its secrets hidden."""

from typing import TYPE_CHECKING

from bot.config.secrets import hide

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
    made.filters |= {"hide": hide, "grouped": "{:,}".format}
    return made


def _hidden(value: object) -> object:
    """HTML comes from a macro or another template, whose values have already been through here."""
    return hide(value) if isinstance(value, str) and not hasattr(value, "__html__") else value
