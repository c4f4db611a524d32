"""A client for `nodbot check --live`, which reports the failures that the bot would retry or work around."""

import asyncio
from collections.abc import Mapping
from typing import Any

from telegram.error import BadRequest, Conflict, Forbidden, InvalidToken, RetryAfter, TelegramError

from bot.telegram.client import API_URL, TOKEN, Client, TokenRejected
from bot.telegram.pacing import seconds_of

_DRAFT, _ACTION = "sendMessageDraft", "sendChatAction"
NETWORK_FIX = f"Check the network, HTTPS_PROXY and {API_URL}."


class StepError(Exception):
    """Its text names the cause and the fix, and holds nothing personal."""


class ChatClosed(StepError):
    """The person has not started the bot, or has blocked it."""


class UnknownMethod(StepError):
    pass


class NoAnswer(StepError):
    pass


class StrictClient(Client):
    """Raises StepError, which no sender catches. A request to slow down is still obeyed."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        super().__init__(environment)
        self.last_message_id = 0
        self.is_throttled = False
        self.drafts: asyncio.Queue[StepError | None] = asyncio.Queue()  # how each one ended

    async def call(self, method: str, parameters: Mapping[str, Any] = {}, *seconds: float) -> Any:
        self.is_throttled = False
        try:
            result = await super().call(method, parameters, *seconds)
        except RetryAfter:
            self.is_throttled = True
            raise
        except TelegramError as error:
            if method == _DRAFT:
                self.drafts.put_nowait(_explained(method, error))
            if method in (_DRAFT, _ACTION, "getMe"):  # their callers handle the library's errors
                raise
            raise _explained(method, error) from None
        if method == _DRAFT:
            self.drafts.put_nowait(None)
        if isinstance(result, dict):
            self.last_message_id = max(self.last_message_id, result.get("message_id", 0))
        return result

    async def call_patiently(self, method: str, parameters: Mapping[str, Any] = {}, *seconds: float) -> Any:
        """For a call that no sender paces."""
        while True:
            try:
                return await self.call(method, parameters, *seconds)
            except RetryAfter as error:
                await asyncio.sleep(seconds_of(error))

    async def download(self, file_id: str, most_bytes: int) -> bytes:
        try:
            return await super().download(file_id, most_bytes)
        except TelegramError as error:
            raise _explained("the download", error) from None


def _explained(call: str, error: TelegramError) -> StepError:
    said = error.message.rstrip(".")
    match error:
        case Forbidden() | BadRequest() if isinstance(error, Forbidden) or "chat not found" in said.lower():
            fix = "Open the bot in Telegram and press Start, or check the id under [roles]."
            return ChatClosed(f"The admin has not started the bot, or has blocked it ({said}). {fix}")
        case Conflict():
            cause = "Another program takes this bot's messages, by polling or by a webhook, so the check gave way."
            return StepError(f"{cause} Stop that program, and check again.")
        case TokenRejected():
            return StepError(f"Telegram rejects {TOKEN}. Copy it from @BotFather again.")
        case InvalidToken():
            return UnknownMethod(f"The server does not know {call}. Update the Bot API server at {API_URL}.")
        case BadRequest():
            return StepError(f"Telegram refused {call}: {said}. Please report this as a bug.")
    return NoAnswer(f"Telegram did not complete {call}: {said}. {NETWORK_FIX}")
