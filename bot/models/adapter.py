"""An adapter writes one API's requests and reads its streams. Everything else is shared between the APIs."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, ClassVar

from bot.models.protocol import Request, Usage
from bot.models.settings import ModelSettings

Json = dict[str, Any]


class Quirk(Enum):
    """A way to rewrite requests for a server that turned out to need it."""

    NO_STREAM_OPTIONS = auto()
    NO_TOOL_CHOICE = auto()
    NO_CACHE_CONTROL = auto()
    NO_REASONING = auto()
    NO_INCLUDE = auto()
    REASONING_EVERYWHERE = auto()
    SIGNATURES_EVERYWHERE = auto()
    ALTERNATING_ROLES = auto()
    MAX_COMPLETION_TOKENS = auto()
    GEMINI_SCHEMAS = auto()
    # These two apply to one conversation only, and are not remembered for the server.
    NO_OPAQUE = auto()
    NO_IMAGES = auto()


class Ending(Enum):
    """Why a reply ended: the finish reason, in the same terms for every API."""

    WHOLE = auto()
    LENGTH = auto()
    FILTERED = auto()
    BROKEN = auto()


@dataclass(slots=True)
class CallDraft:
    id: str = ""
    name: str = ""
    arguments: list[str] = field(default_factory=list)


class Reader(ABC):
    """Gathers one reply from its events."""

    def __init__(self) -> None:
        self.text: list[str] = []
        self.text_length = 0
        self.calls: list[CallDraft] = []
        self.ending: Ending | None = None
        self.usage = Usage()

    def write(self, text: str) -> None:
        if not isinstance(text, str):
            raise TypeError("the content is not text")
        self.text.append(text)
        self.text_length += len(text)

    @abstractmethod
    def take(self, event: Json) -> None: ...

    @abstractmethod
    def opaque(self) -> Any:
        """What the provider wants back with this reply, or None."""


class Adapter(ABC):
    path: ClassVar[str]
    quirk_patterns: ClassVar[Sequence[tuple[str, Quirk]]]  # a regex for an error's text → what to try, in order

    def __init__(self, settings: ModelSettings, origin: str) -> None:
        self.settings = settings
        self.origin = origin

    @abstractmethod
    def prepare(self, request: Request, quirks: frozenset[Quirk]) -> tuple[Json, Reader]:
        """The body of a request, and a reader for its reply."""
