"""What the conversation asks of a model, whatever the provider."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Protocol

from bot.models.messages import AssistantMessage, Message


@dataclass(frozen=True, slots=True)
class ToolOffer:
    name: str
    description: str
    schema: dict[str, Any]


@dataclass(frozen=True, slots=True)
class Request:
    """`history` starts with a user message, and each reply's calls are directly followed by all their results.

    A user message may follow a tool result or another user message. A call may name a tool that is not offered.
    """

    instructions: str
    tools: Sequence[ToolOffer]
    history: Sequence[Message]
    allow_calls: bool = True  # False still sends the tools, to keep the cached prefix, but forbids calls
    # Called with all the visible text so far. A retry starts it over, and the final reply may differ from it.
    on_text: Callable[[str], None] | None = None
    history_tokens: int | None = None  # our estimate for `history`, from a caller that has it already
    may_be_empty: bool = False  # otherwise an empty reply is a failure, and is tried again


@dataclass(frozen=True, slots=True)
class Usage:
    """All zero when the provider reports nothing."""

    input: int = 0  # cached tokens included
    cached: int = 0
    output: int = 0


@dataclass(frozen=True, slots=True)
class Reply:
    """Has text or calls, unless it may be empty. The text is fit to show: no reasoning, no call written as JSON."""

    message: AssistantMessage
    usage: Usage
    model: str
    cut_short: bool = False  # the text stopped at the length limit; such a reply has no calls


class Failure(StrEnum):
    UNAVAILABLE = "unavailable"  # network, 429, 5xx, a broken or silent stream
    KEY = "key"  # the key is missing, rejected or out of credit
    OVERFLOW = "overflow"  # the history does not fit the model's context
    REQUEST = "request"  # refused as asked, such as an unknown model


class ModelError(Exception):
    """Raised once retries are spent. Its text is for the operator: the cause and the fix, with secrets hidden."""

    def __init__(self, failure: Failure, explanation: str, *, room: int | None = None, input_tokens: int = 0) -> None:
        super().__init__(explanation)
        self.failure = failure
        self.room = room  # the tokens that fit, where the server's window was measured
        self.input_tokens = input_tokens  # the server's count, when it replied but the reply was unusable


class Model(Protocol):
    async def reply(self, request: Request) -> Reply: ...

    async def check_key(self) -> None:
        """A quick, free check at start-up. Raises only when the provider certainly rejects the key.

        A local model is downloaded and loaded here, which can take minutes, and raises if that fails.
        """

    async def close(self) -> None: ...
