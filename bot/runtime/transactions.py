"""What the parts of a conversation work with: the running bot's services, and one conversation under its lock."""

import asyncio
from collections import ChainMap
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, fields
from itertools import chain
from typing import Any, Literal

from bot.chat.incoming import IncomingMessage, Tap
from bot.chat.outgoing import Activity, Address, Notice, Outbox, Outgoing, sentence
from bot.config.load import Config
from bot.conversation.window import Windows
from bot.models.messages import Message
from bot.runtime import access
from bot.runtime.access import Audiences, Viewer
from bot.runtime.config import ActiveConfig, Person
from bot.runtime.lease import Lease
from bot.runtime.turn import Turn
from storage import conversations, history, users
from storage.conversations import Conversation
from storage.database import Database, Queries, Transaction
from storage.inbox import Item
from tools.contract import Tool


@dataclass
class Services:
    database: Database
    outbox: Outbox
    lease: Lease
    config: ActiveConfig
    features: "Feature"
    username: str = ""  # the bot's own, for links
    windows: Windows = field(default_factory=Windows)
    tasks: set[asyncio.Task[Any]] = field(default_factory=set)  # all work that may be using `setup`

    def spawn(self, work: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
        task = asyncio.create_task(work)
        self.tasks.add(task)
        task.add_done_callback(self.tasks.discard)
        return task


class ConversationSnapshot:
    """A conversation as a transaction left it. Slow work gets this, and returns a Change."""

    def __init__(self, services: Services, conversation: Conversation, person: Person) -> None:
        self.services = services
        self.config = services.config
        self.conversation = conversation
        self.address = Address(conversation.chat_id, conversation.thread_id)
        self.person = person
        self.words = person.words
        self.turn = Turn.load(conversation.turn) if conversation.turn else None

    @property
    def viewer(self) -> Viewer:
        return Viewer(self.config, self.person, self.address.is_private)

    @property
    def live_key(self) -> str:
        """Names the message in which a group sees an answer grow. It outlasts a restart, so none is left half done."""
        return f"live:{self.conversation.id}"

    def activity(self) -> AbstractContextManager[Activity]:
        turn_id = self.turn.id if self.turn else -1
        return self.services.outbox.activity(self.services.database, self.address, turn_id, self.live_key)


class LockedConversation(ConversationSnapshot):
    """A conversation, locked by an open transaction."""

    def __init__(self, services: Services, tx: Transaction, conversation: Conversation, person: Person) -> None:
        super().__init__(services, conversation, person)
        self.tx = tx

    @classmethod
    async def of(cls, services: Services, tx: Transaction, conversation: Conversation) -> "LockedConversation":
        return cls(services, tx, conversation, services.config.person(await users.get(tx, conversation.user_id)))

    @classmethod
    async def lock(cls, services: Services, tx: Transaction, conversation_id: int) -> "LockedConversation":
        return await cls.of(services, tx, await conversations.lock(tx, conversation_id))

    async def send(self, what: Outgoing) -> None:
        await self.services.outbox.send(self.tx, self.address, what)

    async def say(self, text: str, /, **values: object) -> None:
        await self.send(Notice(sentence(self.words, text, **values)))

    async def remember(self, *messages: Message) -> None:
        """What the model wrote."""
        for message in messages:
            await self.append(message, access.given_to_model(self.conversation))

    async def append(self, message: Message, audiences: Audiences, picture_id: int | None = None) -> None:
        assert self.turn, "history grows only within a turn"
        conversation, stored = self.conversation, access.encode(audiences)
        await history.append(self.tx, conversation.id, self.turn.id, message.role, message, stored, picture_id)
        held, added = access.decode(conversation.audiences), access.inherited(audiences)
        if not added <= held:
            await conversations.save_audiences(self.tx, conversation, access.encode(held | added))


@dataclass(frozen=True, slots=True)
class Step:
    """Slow work, done outside any transaction. A crash or an interruption simply has it done again."""

    run: "Callable[[], Awaitable[Change]]"
    must_finish: bool = False  # a write


# What a step found, to be committed. It may name the step that has to follow.
Change = Callable[[LockedConversation], Awaitable[Step | None]]


@dataclass(frozen=True)
class Command:
    name: str
    description: str
    run: Callable[[LockedConversation, IncomingMessage], Awaitable[None]]
    open_to: Literal["anyone", "users", "admins"] = "users"  # "anyone" includes strangers of a private bot
    in_groups: bool = False
    is_on: Callable[[ActiveConfig], bool] = lambda _config: True


@dataclass(frozen=True)
class Feature:
    """How a module beside the turn loop joins in. All but tasks and jobs run at intake, and must be quick."""

    commands: Sequence[Command] = ()
    taps: dict[str, Callable[[LockedConversation, Tap], Awaitable[str]]] = field(
        default_factory=dict
    )  # by prefix; returns a toast
    interceptors: Sequence[
        Callable[[LockedConversation, IncomingMessage], Awaitable[bool]]
    ] = ()  # True keeps a message from the model
    tasks: dict[str, Callable[[ConversationSnapshot, Item], Awaitable[Change]]] = field(default_factory=dict)
    jobs: Sequence[tuple[float, Callable[[Services], Awaitable[None]]]] = ()  # (seconds between runs, job)
    exports: Sequence[Callable[[Queries, int], Awaitable[dict[str, Any]]]] = ()  # a user's data, for /export
    erasers: Sequence[Callable[[Transaction, int], Awaitable[None]]] = ()  # and its removal, for /forget

    tools: Sequence[Callable[[Config], Iterable[Tool]]] = ()  # see own_tools
    # By the name of a detail of the user: asks for it when a call raises IdentityNeeded. Waking resumes that call.
    questions: dict[str, Callable[[LockedConversation], Awaitable[None]]] = field(default_factory=dict)
    # Told the key and the chat of a card or a keyed message that Telegram will not deliver.
    undeliverable: Sequence[Callable[[Services, Transaction, str, int], Awaitable[None]]] = ()
    # Told a group's old and new id when it becomes a supergroup.
    movers: Sequence[Callable[[Transaction, int, int], Awaitable[None]]] = ()

    @classmethod
    def joined(cls, features: Sequence["Feature"]) -> "Feature":
        def join(parts: list[Any]) -> Any:
            return dict(ChainMap(*parts)) if isinstance(parts[0], dict) else [*chain(*parts)]

        return cls(**{hook.name: join([getattr(one, hook.name) for one in features]) for hook in fields(cls)})
