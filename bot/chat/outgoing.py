"""What the conversation says, before it takes Telegram's form."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Literal, Protocol

from bot.chat.buttons import ButtonData
from storage.database import Database, Transaction
from storage.outbox import Priority


@dataclass(frozen=True, slots=True)
class Address:
    chat_id: int  # 0 for the terminal and the program's own conversation, where nothing is sent
    thread_id: int = 0

    @property
    def is_private(self) -> bool:
        return self.chat_id >= 0


@dataclass(frozen=True, slots=True)
class Span:
    """Literal text: never parsed as markup. Only in `plain`, the program's own words, can a /command be tapped.

    Text from a user, a model or a tool is `value`, which is never a link, or `quoted`, which looks like `plain`.
    """

    text: str
    style: Literal["plain", "quoted", "bold", "italic", "value"] = "plain"


def sentence(words: Callable[..., str], text: str, /, **values: object) -> list[Span]:
    """One of the program's sentences, in which a value that could hold a command is `quoted`."""
    fenced = {name: "\0" + str(value).replace("\0", "") + "\0" for name, value in values.items() if "/" in str(value)}
    pieces = words(text, **(values | fenced)).split("\0")
    return [Span(piece, "quoted" if index % 2 else "plain") for index, piece in enumerate(pieces)]


@dataclass(frozen=True, slots=True)
class Button:
    label: str
    data: ButtonData
    style: Literal["success", "danger", "primary"] | None = None


@dataclass(frozen=True, slots=True)
class LinkButton:
    label: str
    url: str


Keyboard = Sequence[Sequence[Button | LinkButton]]


@dataclass(frozen=True, slots=True)
class Evidence:
    heading: str  # the tool and its arguments
    result: str


@dataclass(frozen=True, slots=True)
class Answer:
    """The model's words, and under them the program's."""

    markdown: str
    footer: str  # the line of sources; never empty
    evidence: tuple[Evidence, ...] = ()
    credits: tuple[tuple[str, str], ...] = ()  # (name, URL)
    replaces: str | None = None  # the key of the message in which it was streamed
    cut_note: str = "… [cut: {total} characters in all]"  # ends evidence that had to be cut
    warnings: Sequence[Span] = ()  # about what in it has no source; with no secret in them
    buttons: Keyboard = ()
    is_bulk: bool = False  # as for a Notice


@dataclass(frozen=True, slots=True)
class Retraction:
    """Takes back the message in which an answer was streamed, if no answer has replaced it."""

    key: str


@dataclass(frozen=True, slots=True)
class Share:
    """Customers whose messages go to one chat take turns there. Each one's messages stay in order."""

    customer_id: int
    is_urgent: bool = False  # goes before other customers' messages


@dataclass(frozen=True, slots=True)
class Notice:
    """The program's own message."""

    spans: Sequence[Span]
    buttons: Keyboard = ()
    contact_button: str | None = None  # the label of Telegram's button that shares the user's number
    reply: Literal["ask", "done"] | None = None  # opens the reply field, or takes the contact button away
    key: str | None = None  # its message ids are kept under this key, so that a reply can be traced to it
    share: Share | None = None
    is_bulk: bool = False  # nobody is waiting for it, so answers and cards go first


@dataclass(frozen=True, slots=True)
class Copy:
    """Someone's message, of any kind, sent on without its sender's name."""

    from_chat_id: int
    message_id: int
    key: str | None = None
    caption: str = ""  # the one that it has
    share: Share | None = None


@dataclass(frozen=True, slots=True)
class Card:
    key: str  # copies with the same key in a chat change together
    body: Sequence[Span]  # never changes
    outcome: Sequence[Span]
    buttons: Keyboard


@dataclass(frozen=True, slots=True)
class File:
    name: str
    content: bytes


@dataclass(frozen=True, slots=True)
class Photo:
    content: bytes
    caption: str = ""  # outside text
    is_chart: bool = False


@dataclass(frozen=True, slots=True)
class Album:
    photos: Sequence[Photo]  # from 1 to 10


@dataclass(frozen=True, slots=True)
class Menu:
    commands: Sequence[tuple[str, str]]  # (name, description); none means the default menu


Outgoing = Answer | Notice | Card | Copy | File | Album | Menu | Retraction


class Undownloadable(Exception):
    pass


class Activity(Protocol):
    """Shows that the bot is busy. Nothing here is stored, or certain to arrive."""

    def end_stream(self) -> None:
        """Only "typing…" is shown from here on."""

    def stream(self, markdown: str, mask: Callable[[str], Awaitable[str]] | None = None) -> None:
        """All of the answer so far. It passes through `mask` whenever it is really shown."""


class Outbox(Protocol):
    """What is put here commits with the transaction, and is then delivered in order, chat by chat."""

    async def send(self, tx: Transaction, to: Address, what: Outgoing) -> None: ...

    async def update(self, tx: Transaction, to: Address, card: Card, priority: Priority = Priority.ANSWER) -> None: ...

    def activity(self, database: Database, to: Address, turn_id: int, key: str) -> AbstractContextManager[Activity]: ...

    async def download(self, file_id: str, most_bytes: int) -> bytes:
        """A file that a user sent. It stops reading soon after `most_bytes`. Raises Undownloadable."""
