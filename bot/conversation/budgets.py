"""Token quotas. They count what is new (input and output), not the history that is sent again."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from bot.conversation.alerts import alert_admins
from bot.conversation.tokens import estimate_tokens
from bot.conversation.visit import Context, Visit
from bot.locales.words import phrase
from bot.models.protocol import Reply, Usage
from storage import counters, requests
from storage.database import StorageError

_BOT = "tokens:bot"
_DAY_SECONDS = 86_400


@dataclass(frozen=True, slots=True)
class Spending:
    model: str
    milliseconds: int
    usage: Usage = field(default_factory=Usage)
    charged: int = 0
    purpose: str = "reply"
    error: str = ""
    at: float = field(default_factory=time.time)

    @classmethod
    def of(cls, reply: Reply, started: float, new_input: int, output: int, purpose: str = "reply") -> "Spending":
        """`output` is an estimate, for providers that report no usage."""
        return cls(reply.model, _since(started), reply.usage, new_input + (reply.usage.output or output), purpose)

    @classmethod
    def failed(cls, model: str, started: float, error: str) -> "Spending":
        return cls(model, _since(started), error=error)


class Meter:
    """Charges for a request whose step is interrupted. Otherwise, /stop would make every answer free."""

    def __init__(self, context: Context, new_input: int, show: Callable[[str], None]) -> None:
        self.tokens: int | None = None  # set once the reply is whole
        self._context, self._new_input, self._show, self._text = context, new_input, show, ""

    def hear(self, text: str) -> None:
        self._text = text
        self._show(text)

    def __enter__(self) -> "Meter":
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> None:
        if isinstance(error, asyncio.CancelledError):
            self._context.services.spawn(self._charge(self.tokens or self._new_input + estimate_tokens(self._text)))

    async def _charge(self, tokens: int) -> None:
        services = self._context.services
        with suppress(StorageError):
            async with services.database.transaction() as tx:
                await charge(await Visit.to(services, tx, self._context.conversation.id), tokens)


def _since(started: float) -> int:
    return int((time.monotonic() - started) * 1000)


async def record(visit: Visit, spent: Spending) -> None:
    assert visit.turn
    usage = spent.usage
    request = requests.ModelRequest(
        *(visit.turn.id, visit.person.id, spent.model, spent.purpose, spent.milliseconds),
        *(usage.input, usage.cached, usage.output, spent.error, spent.at),
    )
    await requests.record(visit.tx, request)
    await charge(visit, spent.charged)


async def charge(visit: Visit, tokens: int) -> None:
    day = visit.setup.today()
    await counters.add(visit.tx, day, f"tokens:{visit.person.id}", tokens)
    await counters.add(visit.tx, day, _BOT, tokens)


async def refuse_if_spent(visit: Visit) -> bool:
    """Asked before a turn starts, so a tap, its receipt and the words after it are never held back."""
    limits, day, user_id = visit.setup.limits, visit.setup.today(), visit.person.id
    if 0 < limits.user_tokens_per_day <= await counters.read(visit.tx, day, counter := f"tokens:{user_id}"):
        await visit.say("You have reached today's limit. Please come back tomorrow.")
        alert = phrase("User {user} has used up today's quota (limits.user_tokens_per_day).")
    elif 0 < limits.bot_tokens_per_day <= await counters.read(visit.tx, day, counter := _BOT):
        await visit.say("I have reached my limit for today. Please come back tomorrow.")
        alert = phrase("⚠️ The bot has used up today's quota (limits.bot_tokens_per_day), so users get no answers.")
    else:
        return False
    await alert_admins(visit.services, visit.tx, f"{counter} {day}", _DAY_SECONDS, alert, user=user_id)
    return True
