"""Telegram's part of a live check: a round in an admin's chat, through the bot's own outbox, sender and parser.

The outbox is in a temporary database, and no worker runs, so nothing of the bot's is sent and no write can start.
"""

import asyncio
import io
import secrets
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from bot.chat import buttons
from bot.chat.incoming import Incoming, IncomingMessage, Tap
from bot.chat.outgoing import Address, Album, Answer, Button, Card, Evidence, File, Notice, Outgoing, Photo, Span
from bot.checking.live_report import Report
from bot.checking.live_updates import AdminUpdates, database_if_current
from bot.checking.telegram import identify
from bot.config.schema import ADMIN
from bot.config.secrets import hide
from bot.features.all import FEATURES
from bot.locales.words import Words, words_for
from bot.runtime.config import ActiveConfig
from bot.runtime.lease import Lease
from bot.runtime.services import Services
from bot.telegram.diagnosis import NETWORK_FIX, ChatClosed, StepError, StrictClient
from bot.telegram.outbox import TelegramOutbox
from bot.telegram.pacing import Pacer
from bot.telegram.sender import Sender
from bot.telegram.updates import Me
from storage import outbox, users
from storage.database import Database, StorageError
from storage.migrate import open_database
from tools.mistakes import ConfigError

T = TypeVar("T")

_SECONDS = 30  # for a step that needs nobody
_FAREWELL_SECONDS = 5
_START_SECONDS = 1.0  # between tries to reach an admin who has not started the bot
_MOST_BYTES = 20 * 2**20  # Telegram lets a bot download no more
_STEPS = ("updates", "message", "draft", "card", "tap", "edit", "photo", "file out", "file in")


async def try_chat(report: Report, config: ActiveConfig, admin_id: int | None, wait_seconds: float) -> None:
    found: list[Me] = []

    async def token() -> str:
        me = await identify(config.environment)
        found.append(Me(me["id"], me.get("username", "")))
        return "Telegram accepts the token."

    await report.run("token", token, _SECONDS, lambda: NETWORK_FIX)
    admin_id = _choose_admin(report, config.roles.get(ADMIN, []), admin_id)
    if not (found and admin_id):
        for name in _STEPS:
            report.add(name, "skipped", f'It needs the step "{"admin" if found else "token"}".')
        return
    async with AsyncExitStack() as stack:
        client = StrictClient(config.environment)
        stack.push_async_callback(client.close)
        database = await open_database(Path(stack.enter_context(TemporaryDirectory())) / "outbox.db")
        stack.push_async_callback(database.close)
        words = await _words_of(config, admin_id)
        await _Round(report, config, client, database, found[0], Address(admin_id), words, wait_seconds).run()


def _choose_admin(report: Report, admins: list[int], wanted: int | None) -> int | None:
    """The report names them by their place in the list, since an id is personal."""
    if not admins:
        fix = "Put your Telegram id under [roles], as admin = [ID]. The running bot answers /id with it."
        report.add("admin", "failed", f"The config names no admin. {fix}")
        return None
    if wanted and wanted not in admins:
        report.add("admin", "failed", "--admin is not an admin's id. Give one of those under [roles], or add it there.")
        return None
    chosen = wanted or admins[0]
    others = " --admin ID chooses another." if len(admins) > 1 else ""
    report.add("admin", "ok", f"The chat is that of admin {admins.index(chosen) + 1} of {len(admins)}.{others}")
    return chosen


async def _words_of(config: ActiveConfig, user_id: int) -> Words:
    with suppress(ConfigError, StorageError, TimeoutError):  # the step "updates" reports these
        async with asyncio.timeout(_SECONDS), database_if_current(config) as database:
            if database:
                return words_for((await users.get(database, user_id)).language)
    return words_for("")


class _Round:
    def __init__(
        self,
        report: Report,
        config: ActiveConfig,
        client: StrictClient,
        database: Database,
        me: Me,
        chat: Address,
        words: Words,
        wait_seconds: float,
    ) -> None:
        self._report, self._client, self._chat, self._words = report, client, chat, words
        self._database, self._wait_seconds = database, wait_seconds
        self._link = f"https://t.me/{me.username}"
        self._outbox = TelegramOutbox(client, hide)
        self._lease = Lease(database)
        self._sender = Sender(Services(database, self._outbox, self._lease, config, FEATURES), client, Pacer())
        self._updates = AdminUpdates(client, config, me, self._is_reply)
        self._draft_id = 2**30 + secrets.randbelow(2**30)  # far from any turn's id
        self._button = buttons.CardButton(secrets.token_hex(8), buttons.Decision.CONFIRM)
        confirm = Button(words("Confirm"), self._button, "success")
        self._card = Card("check", [Span(words("Test card. It changes nothing."), "bold")], [], [[confirm]])
        self._file = File("nodbot-check.txt", "nodbot check\nÄ я 茶 🙂\n".encode())
        self._file_asked_at: int | None = None  # the id of the message that asks for a file
        self._closed = False  # whether the admin has yet to start the bot

    async def run(self) -> None:
        await self._lease.start()
        try:
            await self._step("updates", self._updates.open)
            await self._step("message", self._message, waits=True)
            await self._step("draft", self._draft)
            await self._step("card", self._show_card)
            await self._step("tap", self._tap, "updates", "card", waits=True)
            await self._step("edit", self._edit, "card")
            await self._step("photo", self._photo)
            await self._step("file out", self._file_out)
            await self._step("file in", self._file_in, "updates", waits=True)
        except asyncio.CancelledError:
            self._report.instruct("Stopping.")
            await self._finish(_FAREWELL_SECONDS)
            raise
        await self._finish(_SECONDS)

    async def _step(self, name: str, work: Callable[[], Awaitable[str]], *needs: str, waits: bool = False) -> None:
        """A step that `waits` for the admin has their time on top of its own."""
        needs = ("message",) if self._closed else needs
        await self._report.run(name, work, _SECONDS + waits * self._wait_seconds, self._why_late, *needs)

    def _why_late(self) -> str:
        if self._client.is_throttled:
            return "Telegram asks the bot to slow down. Check again in a few minutes."
        return NETWORK_FIX

    def _is_reply(self, event: Incoming) -> bool:
        if isinstance(event, Tap):
            return event.author.id == self._chat.chat_id and buttons.parse(event.data) == self._button
        if not isinstance(event, IncomingMessage) or event.address.chat_id != self._chat.chat_id:
            return False
        was_asked_for = self._file_asked_at is not None and event.message_id > self._file_asked_at
        return event.stops_turn == self._draft_id or (was_asked_for and _has_file(event))

    async def _send(self, what: Outgoing, *, is_edit: bool = False) -> None:
        chat_id = self._chat.chat_id
        async with self._database.transaction() as tx:
            if is_edit and isinstance(what, Card):
                await self._outbox.update(tx, self._chat, what)
            else:
                await self._outbox.send(tx, self._chat, what)
        await self._outbox.activity_sender.wait_for_drafts(chat_id)
        while row := await outbox.next_for(self._database, chat_id):
            message_id = None
            try:
                message_id = await self._sender.send(chat_id, row)
            finally:  # a row that failed must not hold up the next step
                async with self._database.transaction() as tx:
                    await outbox.remove(tx, row.id)
                    if row.card and message_id:
                        await outbox.note_sent_message(tx, chat_id, message_id, row.card)

    async def _message(self) -> str:
        text = self._words("This is a test of the bot. Stay in this chat: it will say when it needs you.")
        answer = Answer(f"**nodbot** 🙂 `check --live`\n\n{text}", "nodbot", (Evidence("check", '{"live": true}'),))
        deadline = asyncio.get_running_loop().time() + self._wait_seconds
        while True:
            try:
                await self._send(answer)
            except ChatClosed:
                if not self._closed:
                    self._ask(f"The bot may not write to the admin yet. As them, open {self._link} and press Start.")
                self._closed = True
                if asyncio.get_running_loop().time() > deadline:
                    raise
                await asyncio.sleep(_START_SECONDS)
            else:
                self._closed = False
                return "Telegram took a formatted message."

    async def _draft(self) -> str:
        text = self._words("This is how an answer appears while it is being written.")
        with self._outbox.activity(self._database, self._chat, self._draft_id, "draft") as activity:
            for markdown in (f"**{text[: len(text) // 2]}", f"**{text}**"):
                activity.stream(markdown)
                if failure := await self._client.drafts.get():
                    raise StepError(f"{failure} Until then, answers appear only once they are complete.")
        return "Telegram took a draft, and a change to it."

    async def _show_card(self) -> str:
        if self._report.passed("updates"):
            ask = self._words("Tap “{button}” to go on.", button=self._words("Confirm"))
            await self._send(replace(self._card, outcome=[Span(f"\n\n{ask}")]))
        else:
            await self._send(self._card)
        return "Telegram took a card with a button."

    async def _tap(self) -> str:
        self._ask(f"In the admin's chat with {self._link}, tap the button on the test card.")
        tap = await self._from_admin("tap", self._updates.first(Tap))
        await self._client.call_patiently("answerCallbackQuery", {"callback_query_id": tap.query_id, "text": "✅"})
        if tap.message_id is None:
            raise StepError("The tap came without the card that it was on. Please report this as a bug.")
        return "The admin's tap arrived, and was answered."

    async def _edit(self) -> str:
        words = self._words
        outcome = words("✅ Your tap arrived.") if self._report.passed("tap") else words("No tap was received.")
        await self._send(replace(self._card, outcome=[Span(f"\n\n{outcome}")], buttons=[]), is_edit=True)
        return "The card was changed in place, and lost its button."

    async def _photo(self) -> str:
        from PIL import Image

        picture = io.BytesIO()
        Image.radial_gradient("L").convert("RGB").save(picture, "JPEG")
        await self._send(Album([Photo(picture.getvalue(), self._words("A test photo."))]))
        return "Telegram took a photo with a caption."

    async def _file_out(self) -> str:
        await self._send(self._file)
        return f"Telegram took a file of {len(self._file.content)} bytes."

    async def _file_in(self) -> str:
        await self._send(Notice([Span(self._words("Now send me a file: forward the one above, or attach any other."))]))
        self._file_asked_at = self._client.last_message_id
        self._ask("In the same chat, send the bot a file: forward the one that it sent, or attach any other.")
        message = await self._from_admin("file", self._updates.first(IncomingMessage, _has_file))
        file = message.attachment
        assert file
        if file.size > _MOST_BYTES:
            raise StepError("The file is over the 20 MB that a bot may download. Check again with a smaller one.")
        content = await self._outbox.download(file.file_id, _MOST_BYTES)
        is_ours = (file.name, file.size) == (self._file.name, len(self._file.content))
        if file.size not in (0, len(content)) or (is_ours and content != self._file.content):
            raise StepError("The download is not the file that was sent. Check any proxy on the way to Telegram.")
        return f"The admin's {file.kind} arrived, and its {len(content):,} bytes were downloaded."

    def _ask(self, text: str) -> None:
        self._report.instruct(f"{text} Waiting up to {self._wait_seconds:g} s; Ctrl+C stops.")

    async def _from_admin(self, what: str, waiting: Awaitable[T]) -> T:
        try:
            async with asyncio.timeout(self._wait_seconds):
                return await waiting
        except TimeoutError:
            fix = "Check again with that admin's chat open. --wait SECONDS gives more time."
            late = StepError(f"No {what} came from the admin within {self._wait_seconds:g} s. {fix}")
            raise self._updates.problem or late from None

    async def _finish(self, seconds: float) -> None:
        report = self._report
        if report.passed("updates"):
            await report.run("clean-up", self._updates.close, seconds, self._why_late)
        with suppress(StepError, TimeoutError):  # the report already says what does not get through
            async with asyncio.timeout(_FAREWELL_SECONDS):
                if report.passed("card") and not report.passed("edit"):
                    await self._edit()
                if not self._closed:
                    await self._send(Notice([Span(self._words("The test in this chat is over. See the terminal."))]))


def _has_file(message: IncomingMessage) -> bool:
    return bool(message.attachment and message.attachment.file_id)
