"""Shortens a result so that it is still JSON, lists keep whole items, and each cut is told with its true count."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from tools.values import to_json

_LEAST_ROOM = 40  # for a field's value; with less, fields are left out instead
_MOST_NOTES = 5


def cut(value: Any, room: int, hide: Callable[[str], str]) -> tuple[Any, str]:
    """What fits in `room` characters, and a note of what is missing. `hide` sees each text before it is cut."""
    cutter = _Cutter(hide)
    kept = cutter.text(value, room, "") if isinstance(value, str) else cutter.fit(value, room, "")
    more = ["and more"] if len(cutter.notes) > _MOST_NOTES else []
    return kept, f"Cut: {'; '.join(cutter.notes[:_MOST_NOTES] + more) or 'too long'}. Ask for less."


def _size(value: Any) -> int:
    return len(to_json(value))


@dataclass
class _Cutter:
    hide: Callable[[str], str]
    notes: list[str] = field(default_factory=list)

    def fit(self, value: Any, room: int, path: str) -> Any:
        if _size(value) <= room:
            return value
        if isinstance(value, list):
            return self._items(value, room, path)
        if isinstance(value, dict):
            return self._fields(value, room, path)
        if not isinstance(value, str):
            return value  # part of a number would be another number
        length = max(room - 3, 0)
        while length and _size(self.hide(value)[:length]) >= room:  # escapes take more room
            length = length * 3 // 4
        return self.text(value, length, path) + "…"

    def text(self, text: str, room: int, path: str) -> str:
        start = self.hide(text)[:room]
        whole_lines = start.rpartition("\n")[0]
        kept = whole_lines if len(whole_lines) > room // 2 else start
        self._note(len(kept), len(text), "characters", path)
        return kept

    def _items(self, items: list[Any], room: int, path: str) -> list[Any]:
        count, left = 0, room - 1
        while count < len(items) and (left := left - _size(items[count]) - 1) >= 0:
            count += 1
        shows_a_part = count == 0 and room >= 2 * _LEAST_ROOM  # of the first item, rather than nothing
        self._note(count + shows_a_part, len(items), "items", path)
        return [self.fit(items[0], room - 2, f"{path}[0]")] if shows_a_part else items[:count]

    def _fields(self, fields: dict[str, Any], room: int, path: str) -> dict[str, Any]:
        sizes: dict[str, int] = {}
        left, reserved = room - 1, 0
        for name, value in fields.items():
            size, label = _size(value), _size(name) + 2
            if label + reserved + min(size, _LEAST_ROOM) > left:
                break
            sizes[name], left, reserved = size, left - label, reserved + min(size, _LEAST_ROOM)
        self._note(len(sizes), len(fields), "fields", path)
        # The small fields stay whole, and the large ones share what is left.
        kept = {}
        for done, name in enumerate(sorted(sizes, key=sizes.__getitem__)):
            kept[name] = self.fit(fields[name], left // (len(sizes) - done), f"{path}.{name[:40]}".lstrip("."))
            left -= _size(kept[name])
        return {name: kept[name] for name in sizes}

    def _note(self, kept: int, of: int, unit: str, path: str) -> None:
        if kept < of:
            self.notes.append(self.hide(f"the first {kept} of {of} {unit}{f' of {path}' if path else ''}"))
