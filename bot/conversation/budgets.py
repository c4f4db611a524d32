"""Token quotas. They count what the provider bills, and keep a share of the bot's quota for people with a role."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from bot.conversation.alerts import alert_admins
from bot.conversation.visit import Context, Visit
from bot.locales.words import phrase
from bot.models import billing
from bot.models.protocol import Reply, Usage
from storage import counters, requests
from storage.database import Queries, StorageError, Transaction

_STAFF, _PUBLIC = "tokens:staff", "tokens:public"
_DAY_SECONDS = 86_400


@dataclass(frozen=True, slots=True)
class Quota:
    name: str
    sentence: str  # for the person who is refused
    alert: str


_MY_LIMIT = phrase("I have reached my limit for today. Please come back tomorrow.")
_USER_QUOTA = Quota(
    "user",
    phrase("You have reached today's limit. Please come back tomorrow."),
    phrase("User {user} has used up today's quota (limits.user_tokens_per_day)."),
)
_PUBLIC_QUOTA = Quota(
    "public",
    _MY_LIMIT,
    phrase(
        "⚠️ People without a role get no more answers today: their share of limits.bot_tokens_per_day is used up."
        " Staff can go on."
    ),
)
_BOT_QUOTA = Quota(
    "bot",
    _MY_LIMIT,
    phrase("⚠️ The bot has used up today's quota (limits.bot_tokens_per_day), so users get no answers."),
)


@dataclass(frozen=True, slots=True)
class Spending:
    """One request, for the usage report. Quotas are charged by the Meter, which sees every attempt."""

    model: str
    milliseconds: int
    usage: Usage = field(default_factory=Usage)
    purpose: str = "reply"
    error: str = ""
    at: float = field(default_factory=time.time)

    @classmethod
    def of(cls, reply: Reply, started: float, purpose: str = "reply") -> "Spending":
        return cls(reply.model, _since(started), reply.usage, purpose)

    @classmethod
    def failed(cls, model: str, started: float, error: str) -> "Spending":
        return cls(model, _since(started), error=error)


class Meter:
    """Collects what one step is billed, and charges it in place of what was reserved for that step."""

    def __init__(self, context: Context, reserved: int = 0) -> None:
        self.bill: list[int] = []
        self._context, self._reserved, self._day = context, reserved, context.setup.today()

    @contextmanager
    def running(self) -> Iterator[None]:
        """A step that is interrupted commits nothing, so it is charged apart. Otherwise /stop would make it free."""
        try:
            with billing.collecting(self.bill):
                yield
        except BaseException:
            self._context.services.spawn(self._settle_apart())
            raise

    async def settle(self, visit: Visit) -> None:
        await _charge(self._context, visit.tx, self._day, sum(self.bill), self._reserved)

    async def _settle_apart(self) -> None:
        services = self._context.services
        with suppress(StorageError):
            async with services.database.transaction() as tx:
                await self.settle(await Visit.to(services, tx, self._context.conversation.id))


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


async def _charge(context: Context, tx: Transaction, day: str, tokens: int, reserved: int) -> None:
    if tokens != reserved:
        await counters.add(tx, day, _share_of(context), tokens - reserved)
    if tokens:
        await counters.add(tx, day, f"tokens:{context.person.id}", tokens)


def _share_of(context: Context) -> str:
    return _STAFF if context.person.roles else _PUBLIC


async def reserve(visit: Visit, estimate: int) -> Meter | None:
    """Before each request, so that those under way count against those that start. None, and a refusal, when spent."""
    if not visit.setup.limits.bot_tokens_per_day:
        return Meter(visit)
    day, share = visit.setup.today(), _share_of(visit)
    own = await counters.add(visit.tx, day, share, estimate) - estimate
    other = await counters.read(visit.tx, day, _PUBLIC if share == _STAFF else _STAFF)
    if quota := _spent_share(visit, *((own, other) if share == _STAFF else (other, own))):
        await counters.add(visit.tx, day, share, -estimate)
        await _refuse(visit, quota)
        return None
    return Meter(visit, estimate)


def _spent_share(context: Context, staff: int, public: int) -> Quota | None:
    limits = context.setup.limits
    if not (whole := limits.bot_tokens_per_day):
        return None
    # The public's last request may pass its share. That is never taken from the staff's.
    public_share = whole * (1 - limits.staff_share)
    if staff + min(public, public_share) >= whole:
        return _BOT_QUOTA
    return _PUBLIC_QUOTA if public >= public_share and not context.person.roles else None


async def spent_quota(context: Context, db: Queries) -> Quota | None:
    counted = (f"tokens:{context.person.id}", _STAFF, _PUBLIC)
    own, staff, public = await counters.read_many(db, context.setup.today(), *counted)
    return _USER_QUOTA if 0 < context.setup.limits.user_tokens_per_day <= own else _spent_share(context, staff, public)


async def refuse_if_spent(visit: Visit) -> bool:
    """Asked before a turn starts, so a tap and its receipt are never held back."""
    if quota := await spent_quota(visit, visit.tx):
        await _refuse(visit, quota)
    return quota is not None


async def _refuse(visit: Visit, quota: Quota) -> None:
    await visit.say(quota.sentence)
    topic = f"quota {quota.name} {visit.person.id if quota is _USER_QUOTA else ''} {visit.setup.today()}"
    await alert_admins(visit.services, visit.tx, topic, _DAY_SECONDS, quota.alert, user=visit.person.id)
