"""One conversation, as the code sees it: locked inside a transaction, or as a snapshot during slow work."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from zoneinfo import ZoneInfo

from bot.chat.outgoing import Activity, Address, Notice, Outgoing, sentence
from bot.models.messages import Message
from bot.runtime import access
from bot.runtime.access import Audiences, Viewer
from bot.runtime.config import Person, ToolSet
from bot.runtime.services import Services
from bot.runtime.turn import load_turn
from storage import conversations, history, inbox, users
from storage.conversations import Conversation
from storage.database import Transaction
from tools.contract import Tool


class ConversationSnapshot:
    """A conversation as a transaction left it. Slow work gets this, so it cannot store anything."""

    def __init__(self, services: Services, conversation: Conversation, person: Person) -> None:
        self.services = services
        self.config, self.now = services.config, services.now
        self.conversation = conversation
        self.address = Address(conversation.chat_id, conversation.thread_id)
        self.person = person
        self.words = person.words
        self.turn = load_turn(conversation.turn)

    @property
    def zone(self) -> ZoneInfo:
        own = self.person.user.timezone
        return ZoneInfo(own) if own else self.config.zone

    @property
    def viewer(self) -> Viewer:
        return Viewer(self.config, self.person, self.address.is_private)

    @property
    def tool_set(self) -> ToolSet:
        return self.config.tools_for(self.person.roles, private=self.address.is_private)

    @property
    def usable_tools(self) -> Mapping[str, Tool]:
        return self.tool_set.tools if self.config.admits(self.person) else {}

    @property
    def live_key(self) -> str:
        """Names the message in which an answer is streamed to a group. It is the same after a restart."""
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

    async def has_new_message(self) -> bool:
        """Whether the user has written since the open turn began."""
        return bool(await inbox.count(self.tx, self.conversation.id, inbox.Kind.MESSAGE, inbox.Kind.RESET))

    async def send(self, what: Outgoing, *, to: Address | None = None) -> None:
        if (to := to or self.address).chat_id:
            await self.services.outbox.send(self.tx, to, what)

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
            await conversations.save_audiences(self.tx, conversation, "audiences", access.encode(held | added))
