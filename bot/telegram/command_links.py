"""Keeps a /command in outside text from becoming a link that sends it in one tap.

Telegram links every command that is not inside code. The program ranges its own with a `bot_command` entity.
"""

import re
from typing import Any

from bot.telegram.splitting import MAX_ENTITIES
from bot.telegram.styled import Part, Run, Style, units

# TDLib's rule, except that the command may be of any length and be followed by any letter.
_COMMAND = re.compile(r"(?<![\w/<>])/[A-Za-z0-9_]++(?![/<>])(?:@[A-Za-z0-9_]++)?")
# Matches only what Telegram certainly shows as one link. A code entity inside it would break the link.
_URL = r"(?<![^ \n])\(?https?://(?:[a-z0-9]{1,30}+(?:-[a-z0-9]{1,30}+)?\.){1,5}+[a-z]{2,24}+/[A-Za-z0-9_/?=&%#.+~-]*+"
_URL_OR_COMMAND = re.compile(f"{_URL}|(?P<command>{_COMMAND.pattern})")
_OWN = Style("bot_command")
_LEFT_ALONE = ("code", "pre", _OWN.type)
_EMPHASIS = ("bold", "italic", "strikethrough")
_LOOKALIKE_SLASH = "\N{DIVISION SLASH}"  # looks the same, is as long, and starts no command


def own_runs(text: str) -> list[Run]:
    """The program's own words, whose commands stay links."""
    pieces = re.split(f"({_COMMAND.pattern})", text) if "/" in text else [text]
    return [(piece, (_OWN,) if index % 2 else ()) for index, piece in enumerate(pieces)]


def unlink(part: Part, most_entities: int = MAX_ENTITIES) -> Part:
    """Makes code of each outside command. Where no entity can be added, its slash is replaced."""
    if "/" not in part.text or not _COMMAND.search(part.text):
        return part
    characters, added, room = list(part.text), [], most_entities - entity_count(part)
    position = start = 0
    for found in _URL_OR_COMMAND.finditer(part.text):
        if not found["command"]:
            continue
        start, position = start + units(part.text[position : found.start()]), found.start()
        end = start + len(found[0])
        touching = [one for one in part.entities if one["offset"] < end and start < _end(one)]
        around = [one for one in touching if one["offset"] <= start and end <= _end(one)]
        if any(one["type"] in _LEFT_ALONE for one in around):
            continue
        cost = 1 + len(around)  # Telegram cuts emphasis in two around code
        if cost <= room and len(around) == len(touching):
            added.append({"type": "code", "offset": start, "length": end - start})
            room -= cost
        else:
            characters[position] = _LOOKALIKE_SLASH
    return Part("".join(characters), sorted(part.entities + added, key=lambda one: one["offset"]))


def entity_count(part: Part) -> int:
    """As Telegram counts them, once it has cut emphasis in two around code."""
    code = [one for one in part.entities if one["type"] == "code"]
    emphasis = (one for one in part.entities if one["type"] in _EMPHASIS)
    cuts = sum(outer["offset"] < one["offset"] and _end(one) < _end(outer) for outer in emphasis for one in code)
    return len(part.entities) + cuts


def without_entities(part: Part) -> str:
    """The text alone, in which still only the program's own commands are links."""
    return unlink(Part(part.text, [one for one in part.entities if one["type"] == _OWN.type]), 0).text


def _end(entity: dict[str, Any]) -> int:
    return int(entity["offset"] + entity["length"])
