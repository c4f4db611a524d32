"""Token quotas. They count what is new (input and output), not the history that is sent again."""

import time
from dataclasses import dataclass, field

from bot.conversation.alerts import alert_admins
from bot.conversation.visit import Visit
from bot.locales.words import phrase
from bot.models.protocol import Reply, Usage
from storage import counters, requests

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
