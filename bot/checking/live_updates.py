"""Reads the admin's replies to a live check, and leaves every other update with Telegram for the bot.

An offset acknowledges everything below it, so it moves only past the check's own updates at the head of the queue.
Those that stand behind someone else's are noted in the bot's database as seen, so that the bot skips them.
"""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from itertools import takewhile
from pathlib import Path
from typing import TypeVar

from bot.bootstrap import database_of, sole_runner
from bot.chat.incoming import Incoming
from bot.config.load import Config
from bot.telegram.diagnosis import NoAnswer, StepError, StrictClient, UnknownMethod
from bot.telegram.intake import note_seen
from bot.telegram.updates import ALLOWED_UPDATES, Json, Me, read_update
from storage import processes
from storage.database import Database
from storage.migrate import migrations
from storage.moving import format_of
from tools.mistakes import ConfigError

T = TypeVar("T")

_POLL_SECONDS, _REST_SECONDS = 10, 0.5
_RIVAL_SECONDS = 3  # a bot on another machine polls again within this time, which ends our poll
_BATCH = 100  # all that Telegram shows of its queue
_RUNNING = (
    "The bot is running, or its database is locked, so its messages were left alone. To test what comes in, stop"
    " `nodbot run`, check again, and then start it. Telegram keeps messages for a day meanwhile."
)
_WEBHOOK = (
    "A webhook is set, and was left alone. To test what comes in, stop the bot, remove the webhook with Telegram's"
    " deleteWebhook, which keeps waiting messages, and check again. With [webhook], `nodbot run` sets it again."
)
_CROWDED = (
    f"{_BATCH} or more updates wait for the bot, and Telegram shows none behind them. They were left alone."
    " Let `nodbot run` answer them, stop it, and check again."
)


class AdminUpdates:
    def __init__(self, client: StrictClient, config: Config, me: Me, is_reply: Callable[[Incoming], bool]) -> None:
        """`is_reply` says whether an event answers the check, and so is not meant for the bot."""
        self._client, self._config, self._me, self._is_reply = client, config, me, is_reply
        self._replies: dict[int, Incoming] = {}
        self._queue: list[int] = []  # the ids that Telegram showed last
        self._gave_way: StepError | None = None  # once set, Telegram is not polled again
        self.problem: StepError | None = None  # why the last poll got no answer

    async def open(self) -> str:
        """Comes before the card: Telegram drops taps until a poll has asked for them."""
        with suppress(UnknownMethod):  # a server without webhooks
            if (await self._client.call_patiently("getWebhookInfo")).get("url"):
                raise StepError(_WEBHOOK)
        await self._poll(_RIVAL_SECONDS)
        self._require_room()
        return f"No running bot and no webhook. Waiting updates, which are left for the bot: {len(self._queue)}."

    async def first(self, kind: type[T], is_wanted: Callable[[T], bool] = lambda _: True) -> T:
        """Waits for a reply. Like the bot, it polls again after a failure of the network."""
        is_first_poll = True
        while True:
            for event in self._replies.values():
                if isinstance(event, kind) and is_wanted(event):
                    return event
            self._require_room()
            if not is_first_poll:  # a poll returns at once while anything waits
                await asyncio.sleep(_REST_SECONDS)
            is_first_poll = False
            try:
                await self._poll(_POLL_SECONDS)
                self.problem = None
            except NoAnswer as error:
                self.problem = error

    async def close(self) -> str:
        """Keeps the bot from taking the admin's replies for requests."""
        with suppress(StepError):  # what cannot be acknowledged is noted below
            await self._poll(0)  # finds a second tap
            while self._leading_replies():
                await self._poll(0)
        if not (left := [one for one in self._queue if one in self._replies]):
            return "Only the admin's replies to this check were taken from Telegram."
        if 0 < await _format(self._config) < len(migrations()):  # a check never upgrades the database
            return "Nothing else was taken from Telegram. The bot will also get the admin's replies to this check."
        async with database_of(self._config) as database, database.transaction() as tx:
            for update_id in left:
                await note_seen(tx, self._me, update_id)
        return "Other updates still wait for the bot. It will skip the admin's replies to this check."

    def _leading_replies(self) -> list[int]:
        return list(takewhile(self._replies.__contains__, self._queue))

    def _require_room(self) -> None:
        if len(self._queue) >= _BATCH and not self._leading_replies():
            raise StepError(_CROWDED)

    async def _poll(self, seconds: int) -> None:
        if not self._gave_way and await _bot_is_running(self._config):  # each time, since it may start meanwhile
            self._gave_way = StepError(_RUNNING)
        if self._gave_way:
            raise self._gave_way
        offset = leading[-1] + 1 if (leading := self._leading_replies()) else None
        wanted = {"offset": offset, "timeout": seconds, "allowed_updates": ALLOWED_UPDATES}
        try:
            updates: list[Json] = await self._client.call_patiently("getUpdates", wanted, seconds + 10.0)
        except NoAnswer:
            raise
        except StepError as error:
            self._gave_way = error
            raise
        self._queue = [update["update_id"] for update in updates]
        for update in updates:
            with suppress(Exception):  # one that cannot be read is the bot's to set aside
                if (read := read_update(update, self._me, self._config.clock())) and self._is_reply(read.event):
                    self._replies[read.id] = read.event


async def _format(config: Config) -> int:
    location = config.database
    return 0 if isinstance(location, Path) and not location.exists() else await format_of(location)


@asynccontextmanager
async def database_if_current(config: Config) -> AsyncIterator[Database | None]:
    """Creates and upgrades nothing."""
    if await _format(config) != len(migrations()):
        yield None
        return
    async with database_of(config) as database:
        yield database


async def _bot_is_running(config: Config) -> bool:
    """Asks the database, since a poll would end the bot's own."""
    if isinstance(location := config.database, Path):
        if not location.exists():
            return False
        with suppress(ConfigError), sole_runner(config):
            return False
        return True
    if not await _format(config):
        return False
    from storage.postgres import Postgres

    database = await Postgres.open(location, config.clock)  # as it is: an older release may be running on it
    try:
        return await processes.others_are_alive(database, "")
    finally:
        await database.close()
