"""Collects the bot's own words from its source. Run as a module, it brings the catalogues up to date."""

from pathlib import Path

from babel.messages import Catalog
from babel.messages.extract import extract_from_dir
from babel.messages.pofile import read_po, write_po

BOT = Path(__file__).parents[2] / "bot"


def phrases():
    found = extract_from_dir(BOT, keywords=dict.fromkeys(("words", "say", "phrase")))
    return list(dict.fromkeys(text for _file, _line, text, *_ in found))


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
