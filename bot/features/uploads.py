"""Keeps the files that a tool could take, shows them to approvers, and erases them."""

import hashlib
import mimetypes
import re
import unicodedata
from base64 import b32encode
from dataclasses import dataclass, field

from bot.chat.incoming import Attachment
from bot.chat.outgoing import Address, File
from bot.confirmations import service
from bot.confirmations.files import SHOW_FILE, FileToShow
from bot.gate.uploads import Uploads
from bot.runtime.feature import Feature, Job, PersonalData, Task
from bot.runtime.services import Services
from bot.runtime.transactions import ConversationSnapshot, LockedConversation
from storage import confirmations, uploads, users
from storage.confirmation_records import MOVES
from storage.uploads import StoredFile
from tools.errors import Refused
from tools.files import HANDLE_LETTERS, kinds_within

KEPT_DAYS = 7
MOST_FILES, MOST_BYTES = 50, 50_000_000  # in one conversation; the oldest make room
_LONGEST_NAME = 100
_MEDIA_TYPE = re.compile(r"[\w.+-]{1,64}/[\w.+-]{1,100}", re.ASCII)
_USUAL_TYPES = {"photo": "image/jpeg", "video": "video/mp4", "video_note": "video/mp4", "animation": "video/mp4"}
_KINDS = {"image": "photo", "video": "video", "audio": "audio"}


@dataclass(frozen=True, slots=True)
class Arrived:
    file: StoredFile
    content: bytes = field(repr=False)


def _content_type(attachment: Attachment) -> str:
    """It comes from the sender's app, and goes into a header."""
    stated = attachment.mime_type.lower()
    if _MEDIA_TYPE.fullmatch(stated) and stated != "application/octet-stream":
        return stated
    guessed, _ = mimetypes.guess_type(f"file.{attachment.name.rpartition('.')[2]}")
    return guessed or _USUAL_TYPES.get(attachment.kind, "application/octet-stream")


def _kind(attachment: Attachment) -> str:
    content_type = _content_type(attachment)
    if content_type == "image/svg+xml":  # it can hold a script
        return "file"
    return "pdf" if content_type == "application/pdf" else _KINDS.get(content_type.partition("/")[0], "file")


def _plain_name(name: str) -> str:
    """Safe in a header and as a file's name on a server: no folder, no quotes, nothing unseen."""
    name = re.split(r"[/\\]", name)[-1]
    name = "".join(c for c in name if c not in '"<>:|?*' and unicodedata.category(c)[0] != "C")
    name = " ".join(name.split()).strip(". ")
    stem, dot, ending = name.rpartition(".")
    return name if len(name) <= _LONGEST_NAME else f"{(stem or ending)[:80]}{dot}{ending[:10] if dot else ''}"


def is_wanted(snapshot: ConversationSnapshot, attachment: Attachment) -> bool:
    """Whether one of this person's tools could take it. Voice notes and stickers are talk, not files."""
    if not attachment.file_id or attachment.kind in ("voice", "sticker"):
        return False
    return any(_kind(attachment) in kinds_within(tool.schema) for tool in snapshot.usable_tools.values())


async def arrived(snapshot: ConversationSnapshot, attachment: Attachment, content: bytes) -> Arrived:
    """The handle follows from the file, so a call with a file that was sent again is known as the same call."""
    kind, content_type, name = _kind(attachment), _content_type(attachment), _plain_name(attachment.name)
    digest = hashlib.sha256(f"{snapshot.conversation.id}/{content_type}/{name}/".encode())
    digest.update(content)
    handle = f"{kind}-{b32encode(digest.digest()).decode().lower()[:HANDLE_LETTERS]}"
    kept = (await uploads.of_conversation(snapshot.services.database, snapshot.conversation.id)).values()
    numbered = f"{kind}-{len(kept) + 1}{mimetypes.guess_extension(content_type) or ''}"  # a photo has no name
    file = StoredFile(handle, name or numbered, content_type, len(content))
    return Arrived(next((one for one in kept if one.handle == handle), file), content)


async def keep(chat: LockedConversation, new: Arrived) -> None:
    await uploads.add(chat.tx, chat.conversation.id, chat.person.id, new.file, new.content)
    total = 0
    newest_first = reversed((await uploads.of_conversation(chat.tx, chat.conversation.id)).items())
    for count, (upload_id, file) in enumerate(newest_first, 1):
        total += file.size
        if count > MOST_FILES or total > MOST_BYTES:
            await uploads.drop(chat.tx, upload_id)
            await uploads.erase(chat.tx, upload_id)


async def erase_unwanted(services: Services) -> None:
    days = min(services.config.settings.retention.history_days or KEPT_DAYS, KEPT_DAYS)
    before = services.now() - days * 86_400
    for upload_id in await uploads.erasable(services.database, before):
        async with services.database.transaction() as tx:
            await uploads.erase(tx, upload_id, before)


async def _load(own: ConversationSnapshot, wanted: FileToShow) -> tuple[FileToShow, File] | None:
    database = own.services.database
    if not (confirmation := await confirmations.get(database, wanted.id)):
        return None
    try:
        upload = await Uploads(database, confirmation.conversation_id).open(wanted.handle)
    except Refused:
        return None
    return wanted, File(upload.name, upload.content)


async def _show(own: LockedConversation, loaded: tuple[FileToShow, File] | None) -> None:
    if not loaded:
        return
    wanted, file = loaded
    confirmation = await confirmations.get(own.tx, wanted.id)
    reader = own.config.person(await users.get(own.tx, wanted.reader_id))
    if confirmation and confirmation.state in MOVES and service.is_for(reader, wanted.audience, confirmation):
        await own.send(file, to=Address(reader.id))


FEATURE = Feature(
    tasks=[Task(SHOW_FILE, FileToShow, _load, _show)],
    jobs=[Job(60, erase_unwanted)],
    personal_data=PersonalData(uploads.drop_all_of),
)
