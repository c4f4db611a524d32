"""One line of a check's report."""

from dataclasses import dataclass
from enum import StrEnum

from tools.mistakes import Mistake


class Level(StrEnum):
    OK = "ok"
    WARNING = "warning"
    ERROR = "error"


@dataclass(frozen=True)
class Finding:
    level: Level
    text: str


def ok(key: str, words: str) -> Finding:
    return Finding(Level.OK, f"{key} {words}")


def warning(key: str, words: str) -> Finding:
    return Finding(Level.WARNING, f"{key} {words}")


def error(mistake: Mistake) -> Finding:
    return Finding(Level.ERROR, str(mistake))
