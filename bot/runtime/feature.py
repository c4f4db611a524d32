"""What a feature can add to the bot. Only tasks and jobs may be slow: the rest run inside a transaction."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeVar

from bot.chat.incoming import IncomingMessage, Tap
from bot.config.load import Config
from bot.runtime.config import ActiveConfig
from bot.runtime.queued import QueuedMessage
from bot.runtime.services import Services
from bot.runtime.transactions import ConversationSnapshot, LockedConversation
from storage.database import Queries, Transaction
from tools.contract import Tool

Data = TypeVar("Data")
Found = TypeVar("Found")
Entry = TypeVar("Entry")


@dataclass(frozen=True)
class Command:
    name: str
    description: str
    run: Callable[[LockedConversation, IncomingMessage], Awaitable[None]]
    open_to: Literal["anyone", "users", "admins"] = "users"  # "anyone" includes strangers of a private bot
    in_groups: bool = False
    is_on: Callable[[ActiveConfig], bool] = lambda _config: True


@dataclass(frozen=True)
class OnTap(Generic[Data]):
    button: type[Data]  # one of bot.chat.buttons
    run: Callable[[LockedConversation, Tap, Data], Awaitable[str]]  # returns the toast


@dataclass(frozen=True)
class OnEvent(Generic[Data]):
    event: type[Data]  # one of bot.runtime.events
    run: Callable[[Services, Transaction, Data], Awaitable[None]]


@dataclass(frozen=True)
class Task(Generic[Data, Found]):
    """Slow work for one conversation. It waits in the inbox, so after a crash `run` is simply called again."""

    name: str
    body: type[Data]
    run: Callable[[ConversationSnapshot, Data], Awaitable[Found]]  # outside any transaction
    # May return a message, which takes the task's place in the inbox.
    commit: Callable[[LockedConversation, Found], Awaitable[QueuedMessage | None]]


@dataclass(frozen=True)
class NoBody:
    """For a task that needs nothing but its conversation."""


@dataclass(frozen=True)
class Job:
    """Run by the leader."""

    every_seconds: float
    run: Callable[[Services], Awaitable[None]]


@dataclass(frozen=True)
class PersonalData:
    """What a feature keeps about a user, for /forget and /export."""

    erase: Callable[[Transaction, int], Awaitable[None]]
    export: Callable[[Queries, int], Awaitable[dict[str, Any]]] | None = None


@dataclass(frozen=True)
class Feature:
    commands: Sequence[Command] = ()
    handlers: Sequence[OnTap[Any] | OnEvent[Any]] = ()
    # Each sees a message before the model does, and returns True to keep it from the model.
    interceptors: Sequence[Callable[[LockedConversation, IncomingMessage], Awaitable[bool]]] = ()
    tasks: Sequence[Task[Any, Any]] = ()
    jobs: Sequence[Job] = ()
    tools: Sequence[Callable[[Config], Iterable[Tool]]] = ()  # see bot.gate.builtin
    personal_data: PersonalData | None = None


class Features:
    """All of them together. Raises ValueError if two claim the same command, button or task."""

    def __init__(self, *features: Feature) -> None:
        handlers = [handler for one in features for handler in one.handlers]
        self.commands = _unique((command.name, command) for one in features for command in one.commands)
        self.taps = _unique((one.button.__name__, one) for one in handlers if isinstance(one, OnTap))
        self.tasks = _unique((task.name, task) for one in features for task in one.tasks)
        self.interceptors = [interceptor for one in features for interceptor in one.interceptors]
        self.jobs = [job for one in features for job in one.jobs]
        self.personal_data = [one.personal_data for one in features if one.personal_data]
        self._events = [one for one in handlers if isinstance(one, OnEvent)]
        self._tools = [tools for one in features for tools in one.tools]

    def tools(self, config: Config) -> list[Tool]:
        return [tool for tools in self._tools for tool in tools(config)]

    async def publish(self, services: Services, tx: Transaction, event: object) -> None:
        for handler in self._events:
            if isinstance(event, handler.event):
                await handler.run(services, tx, event)


def _unique(entries: Iterable[tuple[str, Entry]]) -> dict[str, Entry]:
    found: dict[str, Entry] = {}
    for name, entry in entries:
        if name in found:
            raise ValueError(f"two features claim {name}")
        found[name] = entry
    return found
