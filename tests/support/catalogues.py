"""Collects the bot's own words from its source. Run as a module, it brings the catalogues up to date."""

import ast
from pathlib import Path

from babel.messages import Catalog
from babel.messages.pofile import read_po, write_po

BOT = Path(__file__).parents[2] / "bot"
TEXT_ARGUMENT = {"words": 0, "say": 0, "phrase": 0, "sentence": 1}


def phrases():
    """Read with `ast`, since Babel's own reader loses its place after a nested f-string, and then takes docstrings."""
    sources = (path.read_text(encoding="utf-8") for path in sorted(BOT.rglob("*.py")))
    trees = (ast.parse(source) for source in sources if any(f"{name}(" in source for name in TEXT_ARGUMENT))
    return list(dict.fromkeys(text for tree in trees for _line, text in sorted(_literals(tree))))


def _literals(tree):
    for call in (node for node in ast.walk(tree) if isinstance(node, ast.Call)):
        place = TEXT_ARGUMENT.get(getattr(call.func, "id", None) or getattr(call.func, "attr", None))
        if place is not None and place < len(call.args) and isinstance(text := call.args[place], ast.Constant):
            yield text.lineno, text.value


def catalogue(language):
    with (BOT / "locales" / f"{language}.po").open("rb") as file:
        return read_po(file)


if __name__ == "__main__":
    template = Catalog()
    for text in phrases():
        template.add(text)
    for path in (BOT / "locales").glob("*.po"):
        updated = catalogue(path.stem)
        updated.update(template, no_fuzzy_matching=True, update_creation_date=False)
        with path.open("wb") as file:
            write_po(file, updated, width=120, ignore_obsolete=True)
        print(f"{path.name}: {sum(not entry.string for entry in updated if entry.id)} to translate")
