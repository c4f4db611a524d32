"""Tells Telegram where the webhook is, and keeps asking whether its deliveries get through."""

import hmac
from collections.abc import Mapping
from urllib.parse import urlsplit

from telegram.error import BadRequest

from bot.config.web import WebhookSettings
from bot.telegram.client import TOKEN, Client
from bot.telegram.intake import Intake
from bot.telegram.receiver import ReceiveError
from bot.telegram.updates import ALLOWED_UPDATES, Json

_ERROR_COUNTS_SECONDS = 300  # Telegram tries again within two minutes, so an older error is over


def webhook_secret(settings: WebhookSettings, environment: Mapping[str, str]) -> str:
    """By default it is derived from the token, so every replica has the same one. It does not reveal the token."""
    return settings.secret or hmac.new(environment[TOKEN].strip().encode(), b"nodbot webhook", "sha256").hexdigest()


class Registration:
    rest_seconds = 10.0

    def __init__(self, client: Client, intake: Intake, url: str, secret: str) -> None:
        self._client = client
        self._intake = intake
        self._url = url
        self._secret = secret
        self._is_set = False

    async def listen(self, *, recovering: bool) -> None:
        if not self._is_set:  # even if the address is in place: Telegram does not tell which secret it has
            await self._set()
        info = await self._client.call("getWebhookInfo")
        if not info.get("url"):
            self._is_set = False
            raise ReceiveError("the webhook was removed, perhaps by another process that polls with this token")
        if info["url"] != self._url:
            # Taking it back would split the messages between two bots. Its path may hold a secret.
            host = urlsplit(info["url"]).hostname
            raise ReceiveError(
                f"Telegram delivers to another webhook, at {host}; stop whatever set it, then restart this bot"
            )
        if self._is_failing(info):
            raise ReceiveError(f"Telegram cannot deliver to webhook.url ({info.get('last_error_message')})")

    async def _set(self) -> None:
        wanted = {"url": self._url, "secret_token": self._secret, "allowed_updates": ALLOWED_UPDATES}
        try:
            await self._client.call("setWebhook", wanted)  # what is pending stays, and is delivered
        except BadRequest as error:
            raise ReceiveError(f"Telegram refuses webhook.url ({error.message})") from None
        self._is_set = True

    def _is_failing(self, info: Json) -> bool:
        """Telegram goes on showing its last error long after deliveries have resumed."""
        failed_at = info.get("last_error_date", 0) + 1  # in whole seconds
        is_current = failed_at > max(self._intake.last_taken_at, self._intake.now() - _ERROR_COUNTS_SECONDS)
        return bool(is_current and info.get("pending_update_count"))
