"""What waits in a conversation's inbox for its next turn."""

from dataclasses import dataclass

from bot.chat.incoming import Attachment


@dataclass(frozen=True, slots=True)
class QueuedMessage:
    text: str = ""
    sent_at: float = 0
    message_id: int = 0
    attachment: Attachment | None = None
    data: str | None = None  # the text of an attached file
    image: str | None = None  # a data: URL, until it is stored apart as `picture_id`
    picture_id: int | None = None
    schedule: str | None = None  # the scheduled prompt that it is


@dataclass(frozen=True, slots=True)
class Tapped:
    """The call that a tapped offer stands for."""

    button: str  # its data
    tool: str
    arguments: str
    question: str = ""  # see storage.offers.Offered


@dataclass(frozen=True, slots=True)
class News:
    """What happened without the model's asking."""

    text: str
    about: str = ""  # newer news about the same thing replaces it
    audiences: str | None = None  # encoded; None in format 4
    source: str = ""  # the title of the tool that was read, if the model is to pass the news on
