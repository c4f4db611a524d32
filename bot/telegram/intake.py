"""Takes updates from Telegram. Nothing is acknowledged before it is committed."""

import asyncio
import logging
import time
from collections import defaultdict
from contextlib import suppress

from telegram.error import Conflict, InvalidToken, RetryAfter, TelegramError

from bot.conversation.alerts import alert_admins
from bot.conversation.incoming import Incoming, Tap
from bot.conversation.reception import receive
from bot.conversation.visit import Services
from bot.locales.words import phrase
from bot.telegram.client import Client
from bot.telegram.pacing import backoff, seconds_of
from bot.telegram.updates import ALLOWED_UPDATES, Json, Me, read_update
from storage import marks
from storage.database import StorageError

log = logging.getLogger(__name__)

_POLL_SECONDS = 25
_REMEMBERED_SECONDS = 2 * 86_400  # Telegram keeps an update for one day
Numbered = tuple[int, Incoming]


class Intake:
    def __init__(self, services: Services, client: Client, me: Me) -> None:
        self._services = services
        self._client = client
        self._me = me
        self.problem: str | None = None  # why the bot is deaf, if it is

    async def take(self, updates: list[Json]) -> None:
        """Raises StorageError unless all of them are safe. Each person's updates are taken in order."""
        by_sender: defaultdict[int, list[Numbered]] = defaultdict(list)
        for update in updates:
            try:
                if event := read_update(update, self._me):
                    by_sender[event.sender.id].append((update["update_id"], event))
            except Exception:
                log.exception("update %s cannot be read", update["update_id"])
                await self._set_aside(update["update_id"])
        for outcome in await asyncio.gather(*map(self._commit, by_sender.values()), return_exceptions=True):
            if outcome:
                raise outcome

    async def _commit(self, events: list[Numbered]) -> None:
        toasts = []
        try:
            async with self._services.database.transaction() as tx:
                for update_id, event in events:
                    if await marks.place(tx, self._mark(update_id), _REMEMBERED_SECONDS):
                        toast = await receive(self._services, tx, event)
                        toasts += [(event.query_id, toast)] if isinstance(event, Tap) else []
        except StorageError:
            raise
        except Exception:
            if len(events) == 1:
                log.exception("update %s cannot be handled", events[0][0])
                await self._set_aside(events[0][0])
                return
            for numbered in events:  # find the one at fault, and keep the others
                await self._commit([numbered])
        else:
            for query_id, toast in toasts:
                self._services.spawn(self._toast(query_id, toast))

    def _mark(self, update_id: int) -> str:
        return f"update:{self._me.id}:{update_id}"

    async def _set_aside(self, update_id: int) -> None:
        async with self._services.database.transaction() as tx:
            await marks.place(tx, self._mark(update_id), _REMEMBERED_SECONDS)
            alert = phrase("⚠️ Update {update} could not be handled and was set aside. The log has the details.")
            await alert_admins(self._services, tx, "update set aside", 600, alert, update=update_id)

    async def _toast(self, query_id: str, text: str) -> None:
        with suppress(TelegramError):  # the card says the same, and that does get retried
            await self._client.call("answerCallbackQuery", {"callback_query_id": query_id, "text": text[:200] or None})

    async def poll(self) -> None:
        """Until cancelled."""
        offset, failures, webhook_is_off = None, 0, False
        while True:
            if not self._services.lease.leads:
                offset = self.problem = None
                await asyncio.sleep(0.2)
                continue
            try:
                if not webhook_is_off:
                    webhook_is_off = await self._remove_webhook()
                offset = await self._poll_once(offset, at_once=bool(failures))
            except (TelegramError, StorageError) as error:
                self.problem = _cause(error)
                log.error("no messages are coming in: %s", self.problem)
                failures += 1
                await asyncio.sleep(seconds_of(error) if isinstance(error, RetryAfter) else backoff(failures))
            else:
                if failures:
                    log.info("messages are coming in again")
                self.problem, failures = None, 0

    async def _remove_webhook(self) -> bool:
        await self._client.call("deleteWebhook")  # what is pending stays, and is polled
        return True

    async def _poll_once(self, offset: int | None, *, at_once: bool) -> int | None:
        started = time.monotonic()
        wanted = {"offset": offset, "timeout": 0 if at_once else _POLL_SECONDS, "allowed_updates": ALLOWED_UPDATES}
        updates = await self._client.call("getUpdates", wanted, _POLL_SECONDS + 10.0)
        if not updates:
            if not at_once and time.monotonic() - started < 0.01:  # a server without long polling
                await asyncio.sleep(0.01)
            # Everything is acknowledged. After an idle week ids start anew, and an old offset would skip them.
            return None
        await self.take(updates)
        return int(updates[-1]["update_id"]) + 1


def _cause(error: Exception) -> str:
    if isinstance(error, Conflict):
        return f"Telegram answers 409: another process polls with this token, or a webhook is set ({error.message})"
    if isinstance(error, InvalidToken):
        return "Telegram rejects TELEGRAM_BOT_TOKEN; it may have been revoked"
    if isinstance(error, StorageError):
        return f"the database cannot commit ({error})"
    return f"Telegram cannot be reached ({error})"
