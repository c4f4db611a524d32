"""A template of iCalendar or vCard lines (RFC 5545, 6350 and 6868). A value never leaves its own property."""

import re
from collections.abc import Callable, Iterator, Mapping
from datetime import UTC, datetime
from functools import partial
from typing import Any
from zoneinfo import ZoneInfo

from tools.errors import Refused
from tools.kinds.http.shape import text_of
from tools.mistakes import mistake
from tools.template import Placeholder, Template

_TIMES = {"DTSTART", "DTEND", "DUE", "DTSTAMP", "CREATED", "COMPLETED", "LAST-MODIFIED", "RECURRENCE-ID", "EXDATE"}
_ADDRESSES = {"URL", "ATTENDEE", "ORGANIZER", "ATTACH"}  # their values take no escapes
_MARK = "\0"  # stands for a placeholder while the template is read
_LINE = re.compile(rf'(?P<name>[\w.-]+)(?P<parameters>(?:;(?:"[^"]*"|[^":;{_MARK}])*)*):(?P<value>.*)')
_BREAK = re.compile("\r\n|[\r\n\x85\u2028\u2029]")  # some readers also split lines at the last three
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f]")
_LINE_BYTES = 75

Spell = Callable[[str, str], str]  # takes a value's name and its text


class Lines:
    def __init__(self, template: Template, zone: str) -> None:
        placeholders = iter(template.placeholders)
        source = "".join(piece if isinstance(piece, str) else _MARK for piece in template.pieces)
        self._lines: list[tuple[list[str], list[tuple[Placeholder, Spell]]]] = []
        for line in _unfolded(source):
            parts = _LINE.fullmatch(line)
            if not parts or (parts["name"].upper() in ("BEGIN", "END") and _MARK in line):
                advice = 'write NAME:{value}, and put a placeholder in a parameter in quotes: ;CN="{name}".'
                raise mistake("body", f"has a line that is not a property ({line.replace(_MARK, '…')[:30]}); {advice}")
            spells: list[Spell] = [_parameter] * parts["parameters"].count(_MARK)
            spells += [_spelling(parts, zone)] * parts["value"].count(_MARK)
            self._lines.append((line.split(_MARK), [(next(placeholders), spell) for spell in spells]))

    def fill(self, values: Mapping[str, Any]) -> str:
        """A line whose values are all absent is left out."""
        lines: list[str] = []
        for literals, slots in self._lines:
            if slots and all(one.find(values) is None for one, _ in slots):
                continue
            filled = [spell(one.name, _checked(one, values)) for one, spell in slots]
            lines += _folded("".join(text + value for text, value in zip(literals, [*filled, ""], strict=True)))
        return "".join(f"{line}\r\n" for line in lines)


def _unfolded(source: str) -> list[str]:
    """Indentation that all lines share is the config's, and no folding."""
    lines = [line for line in source.splitlines() if line.strip()]
    indent = min((len(line) - len(line.lstrip()) for line in lines), default=0)
    return re.sub(r"\n[ \t]", "", "\n".join(line[indent:] for line in lines)).splitlines()


def _folded(line: str) -> Iterator[str]:
    rest, start = line.encode(), ""
    while len(rest) > _LINE_BYTES - len(start):
        head = rest[: _LINE_BYTES - len(start)].decode(errors="ignore")  # never inside a character
        yield start + head
        rest, start = rest[len(head.encode()) :], " "
    yield start + rest.decode()


def _checked(placeholder: Placeholder, values: Mapping[str, Any]) -> str:
    if _CONTROL.search(text := _BREAK.sub("\n", text_of(placeholder, values))):
        raise Refused(f"{placeholder.name} holds a control character; leave it out.")
    return text


def _spelling(line: re.Match[str], zone: str) -> Spell:
    name, parameters = line["name"].upper(), line["parameters"]
    if name in _ADDRESSES:
        return _address
    if name not in _TIMES:
        return _text
    if line["value"] != _MARK:
        return _part_of_a_time
    if re.search(r";VALUE=DATE(;|$)", parameters, re.IGNORECASE):
        return lambda value_name, text: _basic(_moment(value_name, text))[:8]
    if own_zone := re.search(r';TZID="?([^";]*)', parameters, re.IGNORECASE):
        return partial(_local_time, zone=own_zone[1])
    return partial(in_utc, zone=zone)


def _text(_name: str, text: str) -> str:
    return re.sub(r"[\\;,]", r"\\\g<0>", text).replace("\n", "\\n")


def _parameter(_name: str, text: str) -> str:
    return text.replace("^", "^^").replace("\n", "^n").replace('"', "^'")


def _address(name: str, text: str) -> str:
    if re.search(r"\s", text):
        raise Refused(f"{name} must be one address, with no blanks.")
    return text


def _part_of_a_time(name: str, text: str) -> str:
    if not re.fullmatch(r"[0-9TZ:-]+", text):
        raise Refused(f"{name} must be a date or a time, such as 2027-01-31 or 14:30.")
    return re.sub("[:-]", "", text)


def _moment(name: str, text: str) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        raise Refused(f"{name} must be a date and time, such as 2027-01-31T14:30.") from None


def _basic(moment: datetime) -> str:
    return re.sub("[:-]", "", moment.replace(tzinfo=None).isoformat(timespec="seconds"))


def _local_time(name: str, text: str, zone: str) -> str:
    moment = _moment(name, text)
    try:
        return _basic(moment.astimezone(ZoneInfo(zone)) if moment.tzinfo else moment)
    except (LookupError, ValueError, OverflowError):
        raise Refused(f"{name} must be a local time, with no offset.") from None


def in_utc(name: str, text: str, zone: str) -> str:
    """A time that names no zone is in `zone`, the shop's."""
    moment = _moment(name, text)
    try:
        return _basic(moment.replace(tzinfo=moment.tzinfo or ZoneInfo(zone)).astimezone(UTC)) + "Z"
    except OverflowError:
        raise Refused(f"{name} is too far in the past or the future.") from None
