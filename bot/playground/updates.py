"""Updates on their way to the bot. Each stays here until a poll acknowledges it or a webhook answers 2xx."""

import asyncio
import contextlib
import itertools
import re

import aiohttp

from bot.playground.errors import ApiError, bad_request
from bot.playground.limits import Json
from storage.clock import system_clock

_LONGEST_POLL_SECONDS = 50
_BATCH = 100
_ONLY_WHEN_ASKED_FOR = ("chat_member", "message_reaction", "message_reaction_count")


class Updates:
    def __init__(self) -> None:
        self.waiting: list[Json] = []
        self._ids = itertools.count(1000)
        self._allowed: list[str] = []
        self._poller: asyncio.Future[str | None] | None = None  # resolves to why it was ended, if it was
        self._webhook: Json = {}
        self._webhook_error: Json = {}
        self._delivery: asyncio.Task[None] | None = None
        self._arrived = asyncio.Event()

    def push(self, update: Json) -> Json:
        if "update_id" not in update:
            update = {"update_id": next(self._ids), **update}
        kind = next((key for key in update if key != "update_id"), "")
        if kind in self._allowed if self._allowed else kind not in _ONLY_WHEN_ASKED_FOR:
            self.waiting.append(update)
            self._arrived.set()
            self._wake_poller(None)
        return update

    def redeliver(self, update: Json) -> None:
        self.push(_Repeat(update))

    async def poll(self, params: Json) -> list[Json]:
        if self._webhook:
            raise ApiError(
                409,
                "Conflict: can't use getUpdates method while webhook is active; "
                "use deleteWebhook to delete the webhook first",
            )
        self._wake_poller("other getUpdates request; make sure that only one bot instance is running")
        self._allowed = params.get("allowed_updates", self._allowed)
        self._acknowledge(params.get("offset", 0))
        if not self.waiting and (seconds := min(params.get("timeout", 0), _LONGEST_POLL_SECONDS)) > 0:
            poller = self._poller = asyncio.get_running_loop().create_future()
            await asyncio.wait([poller], timeout=seconds)
            if poller.done() and (rival := poller.result()):
                raise ApiError(409, f"Conflict: terminated by {rival}")
        batch = self.waiting[: max(1, min(params.get("limit", _BATCH), _BATCH))]
        for update in batch:
            if isinstance(update, _Repeat):
                update.delivered = True
        return batch

    async def set_webhook(self, params: Json) -> bool:
        url, secret = params.get("url", ""), params.get("secret_token")
        if url and not url.startswith(("http://", "https://")):
            raise bad_request("invalid webhook URL specified")
        if secret and not re.fullmatch(r"[A-Za-z0-9_-]{1,256}", secret):
            raise bad_request("secret token contains unallowed characters")
        await self._stop_delivery()
        self._allowed = params.get("allowed_updates", self._allowed)
        if params.get("drop_pending_updates"):
            self.waiting.clear()
        self._webhook, self._webhook_error = (params if url else {}), {}
        if url:
            self._wake_poller("setWebhook request")
            self._delivery = asyncio.create_task(self._deliver(url, secret))
        return True

    async def webhook_info(self, _params: Json) -> Json:
        return {
            "url": self._webhook.get("url", ""),
            "has_custom_certificate": False,
            "pending_update_count": len(self.waiting),
            "allowed_updates": self._allowed,
            **self._webhook_error,
        }

    async def close(self) -> None:
        self._wake_poller(None)
        await self._stop_delivery()

    def _acknowledge(self, offset: int) -> None:
        if offset < 0:
            self.waiting = self.waiting[offset:]
        else:
            self.waiting = [
                update
                for update in self.waiting
                if update["update_id"] >= offset or (isinstance(update, _Repeat) and not update.delivered)
            ]

    def _wake_poller(self, rival: str | None) -> None:
        if self._poller and not self._poller.done():
            self._poller.set_result(rival)

    async def _stop_delivery(self) -> None:
        if delivery := self._delivery:
            self._delivery = None
            delivery.cancel()
            await asyncio.wait([delivery])

    async def _deliver(self, url: str, secret: str | None) -> None:
        headers = {"X-Telegram-Bot-Api-Secret-Token": secret} if secret else {}
        failures = 0
        async with aiohttp.ClientSession(headers=headers, timeout=aiohttp.ClientTimeout(total=60)) as session:
            while True:
                while not self.waiting:
                    self._arrived.clear()
                    await self._arrived.wait()
                update = self.waiting[0]
                if error := await _post(session, url, update):
                    self._webhook_error = {"last_error_date": int(system_clock()), "last_error_message": error}
                    failures += 1
                    await asyncio.sleep(min(0.1 * failures, 2))
                else:
                    failures = 0
                    with contextlib.suppress(ValueError):
                        self.waiting.remove(update)


class _Repeat(Json):
    """An update sent again. Its id is below the bot's offset, which must not acknowledge it before it is delivered."""

    delivered = False


async def _post(session: aiohttp.ClientSession, url: str, update: Json) -> str | None:
    """Returns what went wrong, if anything."""
    try:
        async with session.post(url, json=update, allow_redirects=False) as response:
            if 200 <= response.status < 300:
                return None
            return f"Wrong response from the webhook: {response.status} {response.reason}"
    except (aiohttp.ClientError, TimeoutError):
        return "Connection failed"
