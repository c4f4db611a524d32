"""Token quotas. They count what the provider bills, and keep a share of the bot's quota for people with a role."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace

from bot.locales.words import phrase
from bot.models import billing
from bot.models.protocol import ModelError, Reply
from bot.runtime.alerts import alert_admins
from bot.runtime.transactions import ConversationSnapshot, LockedConversation
from storage import counters, requests
from storage.database import Queries, StorageError
from storage.requests import STOPPED, ModelRequest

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


class Meter:
    """Collects what one step is billed, and charges it in place of what was reserved for that step."""

    def __init__(self, snapshot: ConversationSnapshot, reserved: int = 0) -> None:
        self.bill: list[int] = []
        self._attempts: billing.Attempts = []
        self._snapshot, self._reserved, self._day = snapshot, reserved, snapshot.config.today()

    @contextmanager
    def running(self) -> Iterator[None]:
        """A step that fails to commit is charged in a transaction of its own, or /stop would make it free."""
        turn, started = self._snapshot.turn, time.monotonic()
        try:
            with billing.collecting(self.bill, self._attempts):
                yield
        except BaseException:
            self._snapshot.services.spawn(self._settle_apart(turn.id if turn else 0, started))
            raise

    async def settle(self, chat: LockedConversation) -> None:
        tokens = sum(self.bill)
        if tokens != self._reserved:
            await counters.add(chat.tx, self._day, _share_of(self._snapshot), tokens - self._reserved)
        if tokens:
            await counters.add(chat.tx, self._day, f"tokens:{chat.person.id}", tokens)

    async def _settle_apart(self, turn_id: int, started: float) -> None:
        services, milliseconds = self._snapshot.services, int((time.monotonic() - started) * 1000)
        with suppress(StorageError):
            async with services.database.transaction() as tx:
                await self.settle(await LockedConversation.lock(services, tx, self._snapshot.conversation.id))
                for model, used in self._attempts:
                    tokens = (used.input, used.cached, used.output)
                    row = ModelRequest(turn_id, self._snapshot.person.id, model, STOPPED, milliseconds, *tokens)
                    await requests.record(tx, replace(row, at=tx.now()))


def request_row(
    snapshot: ConversationSnapshot, started: float, ended: Reply | ModelError, purpose: str = "reply"
) -> ModelRequest:
    """For the usage report. Quotas are charged by the Meter, which sees every attempt."""
    assert snapshot.turn
    config, milliseconds = snapshot.config, int((time.monotonic() - started) * 1000)
    row = ModelRequest(snapshot.turn.id, snapshot.person.id, "", purpose, milliseconds, at=snapshot.now())
    if isinstance(ended, ModelError):
        return replace(row, model=config.settings.model.name, error=str(ended))
    used = ended.usage
    return replace(
        row, model=ended.model, input_tokens=used.input, cached_tokens=used.cached, output_tokens=used.output
    )


def _share_of(snapshot: ConversationSnapshot) -> str:
    return _STAFF if snapshot.person.roles else _PUBLIC


async def reserve(chat: LockedConversation, estimate: int) -> Meter | None:
    """Counts the estimate at once, so that requests under way limit new ones. None if the quota is spent."""
    if not chat.config.limits.bot_tokens_per_day:
        return Meter(chat)
    day, share = chat.config.today(), _share_of(chat)
    own = await counters.add(chat.tx, day, share, estimate) - estimate
    other = await counters.read(chat.tx, day, _PUBLIC if share == _STAFF else _STAFF)
    if quota := _spent_share(chat, *((own, other) if share == _STAFF else (other, own))):
        await counters.add(chat.tx, day, share, -estimate)
        await _refuse(chat, quota)
        return None
    return Meter(chat, estimate)


def _spent_share(snapshot: ConversationSnapshot, staff: int, public: int) -> Quota | None:
    limits = snapshot.config.limits
    if not (whole := limits.bot_tokens_per_day):
        return None
    # The public's last request may pass its share. That is never taken from the staff's.
    public_share = whole * (1 - limits.staff_share)
    if staff + min(public, public_share) >= whole:
        return _BOT_QUOTA
    return _PUBLIC_QUOTA if public >= public_share and not snapshot.person.roles else None


async def spent_quota(snapshot: ConversationSnapshot, db: Queries) -> Quota | None:
    counted = (f"tokens:{snapshot.person.id}", _STAFF, _PUBLIC)
    own, staff, public = await counters.read_many(db, snapshot.config.today(), *counted)
    return (
        _USER_QUOTA if 0 < snapshot.config.limits.user_tokens_per_day <= own else _spent_share(snapshot, staff, public)
    )


async def refuse_if_spent(chat: LockedConversation) -> bool:
    """Asked before a turn starts, so a tap and its receipt are never held back."""
    if quota := await spent_quota(chat, chat.tx):
        await _refuse(chat, quota)
    return quota is not None


async def _refuse(chat: LockedConversation, quota: Quota) -> None:
    await chat.say(quota.sentence)
    topic = f"quota {quota.name} {chat.person.id if quota is _USER_QUOTA else ''} {chat.config.today()}"
    await alert_admins(chat.services, chat.tx, topic, _DAY_SECONDS, quota.alert, user=chat.person.id)
