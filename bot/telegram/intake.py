"""Takes updates, whether polled or from the webhook. Nothing is acknowledged before it is committed."""

import asyncio
import logging
from collections import defaultdict
from contextlib import suppress

from cachetools import TTLCache
from telegram.error import TelegramError

from bot.chat.incoming import IncomingMessage, Tap
from bot.conversation.reception import receive
from bot.locales.words import phrase
from bot.runtime.alerts import alert_admins
from bot.runtime.services import Services
from bot.telegram.client import Client
from bot.telegram.updates import Json, Me, Update, read_update
from storage import expiring_keys
from storage.database import StorageError, Transaction
from storage.expiring_keys import Key

log = logging.getLogger(__name__)

_REMEMBERED_SECONDS = 2 * 86_400  # Telegram keeps an update for one day
_SERIES_SECONDS = 600
_MOST_ALBUMS, _CAPTION_WAIT_SECONDS = 1000, 60


class Intake:
    def __init__(self, services: Services, client: Client, me: Me) -> None:
        self._services = services
        self._client = client
        self._me = me
        self.now, self.last_taken_at = services.now, 0.0
        # A group's pictures whose caption may be yet to come. Most are not for the bot, so they are not stored.
        self._albums: TTLCache[str, dict[int, Update]] = TTLCache(_MOST_ALBUMS, _CAPTION_WAIT_SECONDS)

    async def take(self, updates: list[Json]) -> None:
        """Raises StorageError unless all of them are committed. Each person's updates are taken in order."""
        by_author: defaultdict[int, list[Update]] = defaultdict(list)
        for update in updates:
            try:
                if read := read_update(update, self._me, self._services.now()):
                    by_author[read.event.author.id] += self._with_earlier_pictures(read)
            except Exception:
                log.exception("update %s cannot be read", update["update_id"])
                await self._set_aside(update["update_id"])
        for outcome in await asyncio.gather(*map(self._commit, by_author.values()), return_exceptions=True):
            if outcome:
                raise outcome
        self.last_taken_at = self._services.now()

    def _with_earlier_pictures(self, update: Update) -> list[Update]:
        event = update.event
        if update.only_in and isinstance(event, IncomingMessage) and event.attachment and event.more_within:
            self._albums.setdefault(update.only_in, {})[update.id] = update
        # One that has been taken already is skipped later, like any update that comes twice.
        return [*(one for series in update.opens for one in self._albums.get(series, {}).values()), update]

    async def _commit(self, updates: list[Update]) -> None:
        toasts = []
        try:
            async with self._services.database.transaction() as tx:
                # Series are opened first, since the caption that names the bot may be on the last file.
                for series in (series for update in updates for series in update.opens):
                    await expiring_keys.add(tx, Key.SERIES, series, _SERIES_SECONDS)
                for update in updates:
                    if update.only_in and not await expiring_keys.exists(tx, Key.SERIES, update.only_in):
                        continue
                    if await note_seen(tx, self._me, update.id):
                        toast = await receive(self._services, tx, update.event)
                        toasts += [(update.event.query_id, toast)] if isinstance(update.event, Tap) else []
        except StorageError:
            raise
        except Exception:
            if len(updates) == 1:
                log.exception("update %s cannot be handled", updates[0].id)
                await self._set_aside(updates[0].id)
                return
            for update in updates:  # find the one at fault, and keep the others
                await self._commit([update])
        else:
            for query_id, toast in toasts:
                self._services.spawn(self._toast(query_id, toast))

    async def _set_aside(self, update_id: int) -> None:
        async with self._services.database.transaction() as tx:
            await note_seen(tx, self._me, update_id)
            alert = phrase("⚠️ Update {update} could not be handled and was set aside. The log has the details.")
            await alert_admins(self._services, tx, "update set aside", 600, alert, update=update_id)

    async def _toast(self, query_id: str, text: str) -> None:
        with suppress(TelegramError):  # no retry: the card shows the same outcome
            await self._client.call("answerCallbackQuery", {"callback_query_id": query_id, "text": text[:200] or None})


async def note_seen(tx: Transaction, me: Me, update_id: int) -> bool:
    """False for an update that has been seen before."""
    return await expiring_keys.add(tx, Key.UPDATE, f"{me.id}:{update_id}", _REMEMBERED_SECONDS)
