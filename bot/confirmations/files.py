"""The files that a card stands for: how it names them, and how they reach those who must decide."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from bot.chat.outgoing import Address, Span
from bot.chat.text import visible
from bot.locales.words import Words, phrase
from bot.runtime.transactions import LockedConversation
from storage import conversations, inbox
from storage.confirmation_records import Audience, Confirmation, Proposal
from storage.uploads import StoredFile

SHOW_FILE = "show file"  # the task that sends one
_KINDS = {
    "photo": phrase("{name} (photo, {size})"),
    "video": phrase("{name} (video, {size})"),
    "audio": phrase("{name} (audio, {size})"),
    "pdf": phrase("{name} (PDF, {size})"),
    "file": phrase("{name} (file, {size})"),
}


@dataclass(frozen=True, slots=True)
class FileToShow:
    id: str  # of the confirmation
    handle: str
    reader_id: int
    audience: Audience


def in_words(file: StoredFile, words: Words) -> str:
    if file.size < 999_500:
        size = words("{number} KB", number=max(round(file.size / 1000), 1))
    else:
        megabytes = f"{file.size / 1_000_000:.1f}"
        size = words("{number} MB", number=megabytes)
    return words(_KINDS[file.kind], name=visible(file.name), size=size)


def named(spans: Iterable[Span], proposal: Proposal, words: Words) -> Iterator[Span]:
    """A handle means nothing to a person, so each gives way to its file's name, kind and size."""
    files = {file.handle: in_words(file, words) for file in proposal.files}
    for span in spans:
        if files and span.style != "plain":
            yield Span(re.sub("|".join(files), lambda found: files[found[0]], span.text), span.style)
        else:
            yield span


async def pass_on(chat: LockedConversation, confirmation: Confirmation, audience: Audience, at: Address) -> None:
    """They follow an approver's or an admin's copy. Each is a task of the program's own, as it may be large."""
    if audience in (Audience.APPROVER, Audience.ADMIN):
        for file in confirmation.proposal.files:
            own = await conversations.enter(chat.tx, 0, 0, 0)
            wanted = FileToShow(confirmation.id, file.handle, at.chat_id, audience)
            await inbox.add(chat.tx, own.id, inbox.Kind.TASK, wanted, task=SHOW_FILE)
