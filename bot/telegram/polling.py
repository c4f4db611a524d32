"""Long polling. An offset acknowledges all below it, so it moves only past what this process has committed."""

import asyncio
import time
from contextlib import suppress

from telegram.error import InvalidToken

from bot.telegram.client import Client
from bot.telegram.intake import Intake
from bot.telegram.updates import ALLOWED_UPDATES

_POLL_SECONDS = 25


class Polling:
    rest_seconds = 0.0

    def __init__(self, client: Client, intake: Intake) -> None:
        self._client = client
        self._intake = intake
        self._offset: int | None = None
        self._webhook_is_off = False

    async def listen(self, *, recovering: bool) -> None:
        if not self._webhook_is_off:  # only once: a webhook that is set later was set on purpose
            with suppress(InvalidToken):  # a server without webhooks; a bad token fails below
                await self._client.call("deleteWebhook")  # what is pending stays, and is polled
            self._webhook_is_off = True
        started = time.monotonic()
        seconds = 0 if recovering else _POLL_SECONDS
        wanted = {"offset": self._offset, "timeout": seconds, "allowed_updates": ALLOWED_UPDATES}
        if updates := await self._client.call("getUpdates", wanted, _POLL_SECONDS + 10.0):
            await self._intake.take(updates)
            self._offset = int(updates[-1]["update_id"]) + 1
            return
        # Everything is acknowledged. After an idle week ids start anew, and an old offset would skip them.
        self._offset = None
        if seconds and time.monotonic() - started < 0.01:  # a server without long polling
            await asyncio.sleep(0.01)
