"""What the parts of a conversation work with: the running bot's services, and one conversation under its lock."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from bot.conversation.incoming import Tap, Written
from bot.conversation.lease import Lease
from bot.conversation.messages import Message
from bot.conversation.outgoing import Address, Answer, Card, File, Menu, Notice, Outbox, Span
from bot.conversation.setup import Person, Setup
from bot.conversation.turn import Turn
from bot.conversation.window import Windows
from storage import conversations, history, users
from storage.conversations import Conversation
from storage.database import Database, Queries, Transaction
from storage.inbox import Item


@dataclass
class Services:
    database: Database
    outbox: Outbox
    lease: Lease
    setup: Setup
    features: "Feature"
    username: str = ""  # the bot's own, for links
    windows: Windows = field(default_factory=Windows)
    tasks: set[asyncio.Task[Any]] = field(default_factory=set)  # all work that may be using `setup`

    def spawn(self, work: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
        task = asyncio.create_task(work)
        self.tasks.add(task)
        task.add_done_callback(self.tasks.discard)
        return task


class Context:
    """A conversation as a transaction left it. Slow work gets this, and returns a Change."""

    def __init__(self, services: Services, conversation: Conversation, person: Person) -> None:
        self.services = services
        self.setup = services.setup
        self.conversation = conversation
        self.address = Address(conversation.chat_id, conversation.thread_id)
        self.person = person
        self.words = person.words
        self.turn = Turn.load(conversation.turn) if conversation.turn else None


class Visit(Context):
    """A conversation, locked by an open transaction."""

    def __init__(self, services: Services, tx: Transaction, conversation: Conversation, person: Person) -> None:
        super().__init__(services, conversation, person)
        self.tx = tx

    @classmethod
    async def of(cls, services: Services, tx: Transaction, conversation: Conversation) -> "Visit":
        return cls(services, tx, conversation, services.setup.person(await users.get(tx, conversation.user_id)))

    @classmethod
    async def to(cls, services: Services, tx: Transaction, conversation_id: int) -> "Visit":
        return await cls.of(services, tx, await conversations.lock(tx, conversation_id))

    async def send(self, what: Answer | Notice | Card | File | Menu) -> None:
        await self.services.outbox.send(self.tx, self.address, what)

    async def say(self, text: str, /, **values: object) -> None:
        await self.send(Notice([Span(self.words(text, **values))]))

    async def remember(self, *messages: Message) -> None:
        assert self.turn, "history grows only within a turn"
        for message in messages:
            await history.append(self.tx, self.conversation.id, self.turn.id, message.role, message)


@dataclass(frozen=True, slots=True)
class Step:
    """Slow work, done outside any transaction. A crash or an interruption simply has it done again."""

    run: "Callable[[], Awaitable[Change]]"
    must_finish: bool = False  # a write


# What a step found, to be committed. It may name the step that has to follow.
Change = Callable[[Visit], Awaitable[Step | None]]


@dataclass(frozen=True)
class Command:
    name: str
    description: str
    run: Callable[[Visit, Written], Awaitable[None]]
    open_to: Literal["anyone", "users", "admins"] = "users"  # "anyone" includes strangers of a private bot
    in_groups: bool = False


@dataclass(frozen=True)
class Feature:
    """How a module beside the turn loop joins in. All but errands and jobs run at intake, and must be quick."""

    commands: Sequence[Command] = ()
    taps: dict[str, Callable[[Visit, Tap], Awaitable[str]]] = field(default_factory=dict)  # by prefix; returns a toast
    listeners: Sequence[Callable[[Visit, Written], Awaitable[bool]]] = ()  # True keeps a message from the model
    errands: dict[str, Callable[[Context, Item], Awaitable[Change]]] = field(default_factory=dict)
    jobs: Sequence[tuple[float, Callable[[Services], Awaitable[None]]]] = ()  # (seconds between runs, job)
    exports: Sequence[Callable[[Queries, int], Awaitable[dict[str, Any]]]] = ()  # a user's data, for /export
    erasers: Sequence[Callable[[Transaction, int], Awaitable[None]]] = ()  # and its removal, for /forget

    @classmethod
    def joined(cls, features: Sequence["Feature"]) -> "Feature":
        return cls(
            [command for one in features for command in one.commands],
            {prefix: handler for one in features for prefix, handler in one.taps.items()},
            [listener for one in features for listener in one.listeners],
            {name: errand for one in features for name, errand in one.errands.items()},
            [job for one in features for job in one.jobs],
            [export for one in features for export in one.exports],
            [eraser for one in features for eraser in one.erasers],
        )
