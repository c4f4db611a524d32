"""Voice notes, pictures and files, turned into something that a model can take.

A file that a tool could take is also kept, and the model is told its handle. Anything else gets a sentence.
"""

import asyncio
import base64
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from bot.chat.incoming import Attachment
from bot.chat.outgoing import Notice, Span, Undownloadable
from bot.chat.text import visible
from bot.conversation import budgets
from bot.conversation.reception import ATTACHMENT
from bot.features import uploads
from bot.locales.words import phrase
from bot.models.audio import stated_format
from bot.models.protocol import ModelError
from bot.models.transcription import transcribe
from bot.runtime.alerts import alert_admins
from bot.runtime.feature import Feature, Task
from bot.runtime.queued import QueuedMessage
from bot.runtime.transactions import ConversationSnapshot, LockedConversation
from tools import pdf
from tools.programs import own_program

log = logging.getLogger(__name__)

MAX_BYTES = 10_000_000
MAX_PICTURE_BYTES = 3_000_000
MAX_VOICE_SECONDS = 300
MAX_FILE_CHARACTERS = 40_000
_PDF_SECONDS = 20
_FILES_PER_SECOND = 50
_PICTURES = ("image/jpeg", "image/png", "image/webp", "image/gif")
_TEXT_ENDINGS = (".txt", ".csv", ".tsv", ".md", ".json", ".log", ".xml", ".yaml", ".yml", ".toml")
_UNREADABLE = phrase("I cannot read that kind of message. Please type it, or send a text, CSV or PDF file.")
_pdf_readers = asyncio.Semaphore(2)
_next_download = {True: 0.0, False: 0.0}  # for staff, and for everyone else

_Download = Callable[[int], Awaitable[bytes]]  # takes the most bytes that its reader can use


@dataclass
class _Declined(Exception):
    sentence: str
    limit: int = 0
    alert: str = ""


@dataclass(frozen=True, slots=True)
class _Content:
    note: str = ""  # stands before the caption
    heard: str = ""
    image: str | None = None
    data: str | None = None


@dataclass(frozen=True, slots=True)
class _Read:
    message: QueuedMessage
    meter: budgets.Meter
    found: _Content | _Declined
    kept: uploads.Arrived | None = None


async def _read_attachment(snapshot: ConversationSnapshot, message: QueuedMessage) -> _Read:
    attachment = message.attachment
    assert attachment
    meter = budgets.Meter(snapshot)
    with snapshot.activity(), meter.running():
        try:
            if not uploads.is_wanted(snapshot, attachment):
                download = partial(_download, snapshot, attachment)
                return _Read(message, meter, await _reader_for(attachment)(snapshot, attachment, download))
            kept = await uploads.arrived(snapshot, attachment, await _download(snapshot, attachment, MAX_BYTES))
            return _Read(message, meter, await _read_kept(snapshot, attachment, kept), kept)
        except _Declined as declined:
            return _Read(message, meter, declined)


async def _read_kept(snapshot: ConversationSnapshot, attachment: Attachment, kept: uploads.Arrived) -> _Content:
    """The model learns the handle even if it cannot be given the content."""

    async def download(most_bytes: int) -> bytes:
        if kept.file.size > most_bytes:
            raise _too_large(most_bytes)
        return kept.content

    named = f"[the user sent {visible(kept.file.name)}; to give it to a tool, use the handle {kept.file.handle}"
    try:
        found = await _reader_for(attachment)(snapshot, attachment, download)
    except _Declined:
        return _Content(f"{named}. You cannot see what is in it]")
    return replace(found, note=f"{found.note}\n{named}]".strip())


async def _as_message(chat: LockedConversation, read: _Read) -> QueuedMessage | None:
    await read.meter.settle(chat)
    if isinstance(found := read.found, _Declined):
        await chat.send(Notice([Span(chat.words(found.sentence, limit=found.limit))]))
        if found.alert:
            alert = phrase("⚠️ Voice notes cannot be transcribed: {cause}")
            await alert_admins(chat.services, chat.tx, "voice", 86_400, alert, cause=found.alert)
        return None
    if read.kept:
        await uploads.keep(chat, read.kept)
    if found.heard:
        await chat.send(Notice([Span(chat.words("🎤 I heard:") + " "), Span(found.heard, "italic")]))
    text = "\n".join(filter(None, (found.note, read.message.text, found.heard)))
    return replace(read.message, text=text, image=found.image, data=found.data)


def _reader_for(attachment: Attachment) -> Callable[[ConversationSnapshot, Attachment, _Download], Awaitable[_Content]]:
    name, mime_type = attachment.name.lower(), attachment.mime_type
    is_sound_file = attachment.kind == "document" and mime_type.startswith("audio/") and stated_format(mime_type)
    if attachment.kind in ("voice", "audio", "video_note") or is_sound_file:
        return _listen
    if attachment.kind == "rich_message":
        return _without_media
    if attachment.kind == "photo" or (attachment.kind == "document" and mime_type in _PICTURES):
        return _look
    is_text = mime_type.startswith("text/") or name.endswith(_TEXT_ENDINGS)
    if attachment.kind == "document" and (is_text or _is_pdf(attachment)):
        return _read
    raise _Declined(_UNREADABLE)


def _is_pdf(attachment: Attachment) -> bool:
    return attachment.mime_type == "application/pdf" or attachment.name.lower().endswith(".pdf")


def _too_large(most_bytes: int) -> _Declined:
    return _Declined(phrase("That file is too large; the limit is {limit} MB."), most_bytes // 1_000_000)


async def _download(snapshot: ConversationSnapshot, attachment: Attachment, most_bytes: int) -> bytes:
    if attachment.size > most_bytes:
        raise _too_large(most_bytes)
    await _wait_for_download_slot(is_staff=bool(snapshot.person.roles))
    try:
        content = await snapshot.services.outbox.download(attachment.file_id, most_bytes)
    except Undownloadable:
        raise _Declined(phrase("I could not download that file. Please send it again.")) from None
    if len(content) > most_bytes:
        raise _too_large(most_bytes)
    return content


async def _wait_for_download_slot(*, is_staff: bool) -> None:
    """A file costs many times a text's CPU, so a crowd's files are spaced out. Staff never wait behind strangers."""
    now = time.monotonic()
    start = max(_next_download[is_staff], now)
    _next_download[is_staff] = start + 1 / _FILES_PER_SECOND
    await asyncio.sleep(start - now)


async def _listen(snapshot: ConversationSnapshot, attachment: Attachment, download: _Download) -> _Content:
    config = snapshot.config
    cannot = phrase("I cannot listen to voice messages just now. Please type it.")
    if not config.settings.voice.enabled:
        raise _Declined(phrase("I cannot listen to voice messages. Please type it."))
    if attachment.seconds > MAX_VOICE_SECONDS:
        raise _Declined(phrase("That recording is too long; the limit is {limit} minutes."), MAX_VOICE_SECONDS // 60)
    usual = {"voice": "ogg", "video_note": "mp4"}.get(attachment.kind, "mp3")
    kind = stated_format(attachment.mime_type, attachment.name) or usual
    # Asked again, since many recordings can be queued before the first is charged.
    if quota := await budgets.spent_quota(snapshot, snapshot.services.database):
        raise _Declined(quota.sentence)
    audio = await download(MAX_BYTES)
    try:
        heard = await transcribe(
            config.settings.voice, config.settings.model, config.environment, kind, audio, attachment.seconds
        )
    except ModelError as error:
        log.error("a voice note could not be transcribed: %s", error)
        raise _Declined(cannot, alert=str(error)) from None
    if not heard:
        raise _Declined(phrase("I heard no words in that. Please try again, or type it."))
    return _Content(heard=heard)


async def _without_media(_snapshot: ConversationSnapshot, _attachment: Attachment, _download: _Download) -> _Content:
    """A rich message's words are its text already."""
    return _Content("[a message with pictures or files that you cannot see]")


async def _look(snapshot: ConversationSnapshot, attachment: Attachment, download: _Download) -> _Content:
    if not snapshot.config.settings.model.vision:
        raise _Declined(phrase("I cannot see pictures. Please describe it in words."))
    encoded = base64.b64encode(await download(MAX_PICTURE_BYTES)).decode()
    return _Content("[a picture]", image=f"data:{attachment.mime_type or 'image/jpeg'};base64,{encoded}")


async def _read(_snapshot: ConversationSnapshot, attachment: Attachment, download: _Download) -> _Content:
    content = await download(MAX_BYTES)
    text = await (_pdf_text(content) if _is_pdf(attachment) else asyncio.to_thread(_plain_text, content))
    if not text.strip():
        raise _Declined(phrase("I found no text that I can read in that file."))
    name = visible(attachment.name[:100])
    cut = f"\n[Cut: the first {MAX_FILE_CHARACTERS} of {len(text)} characters. Tell the user.]"
    data = f"File {name}:\n{text[:MAX_FILE_CHARACTERS]}{cut if len(text) > MAX_FILE_CHARACTERS else ''}"
    return _Content(f"[the file {name}; its text is in the tool result above]", data=data)


def _plain_text(content: bytes) -> str:
    if b"\0" not in content:  # UTF-16 can pass for UTF-8
        with suppress(UnicodeError):
            return content.decode("utf-8-sig")
    from chardet import detect

    encoding = detect(content, prefer_superset=True)["encoding"]  # None for what is not text
    return content.decode(encoding, "replace") if encoding else ""


async def _pdf_text(content: bytes) -> str:
    """In a process of its own: anyone can send a PDF that takes for ever, and a thread cannot be ended."""
    pipe, nowhere = asyncio.subprocess.PIPE, asyncio.subprocess.DEVNULL
    async with _pdf_readers:
        reader = await asyncio.create_subprocess_exec(
            *own_program("tools.pdf"), stdin=pipe, stdout=pipe, stderr=nowhere
        )
        try:
            async with asyncio.timeout(_PDF_SECONDS):
                text, _ = await reader.communicate(content)
        except TimeoutError:
            return ""
        finally:
            if reader.returncode is None:
                reader.kill()
    if reader.returncode == pdf.EXIT_TOO_LONG:
        raise _Declined(phrase("That PDF is too long; the limit is {limit} pages."), pdf.FILTER_PAGES)
    if reader.returncode == pdf.EXIT_LOCKED:
        raise _Declined(phrase("That PDF needs a password. Please send a copy without one."))
    return text.decode()


FEATURE = Feature(tasks=[Task(ATTACHMENT, QueuedMessage, _read_attachment, _as_message)])
