"""Puts a letter in the outbox of each chat that it is for, once, and counts what became of it.

Its row in the log commits with its rows in the outbox. A letter that reached nobody may be tried again.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from bot.chat.outgoing import Notice
from bot.features.outreach import muting
from bot.locales.words import phrase
from bot.runtime import access, letters, offers, recipients
from bot.runtime.alerts import alert_admins
from bot.runtime.events import Delivered, NotDelivered
from bot.runtime.letters import Letter
from bot.runtime.queued import News
from bot.runtime.recipients import Chat, Reach
from bot.runtime.services import Services
from storage import inbox, notices, outbox, outreach
from storage.database import Transaction
from storage.outreach import KEY_PREFIX, Outcome
from tools.values import to_json

MOST_NEWS = 10  # that wait for one person's next turn
_LONGEST_NEWS = 1000
_DAY_SECONDS = 86_400
_LACKS = phrase("⚠️ A message of {kind} was not sent, because it had no value for {name}.")
_NO_GROUP = phrase("⚠️ A message of {kind} was not sent, because the group {name} is not in bot.groups.")
_NO_HOLDER = phrase("⚠️ A message of {kind} reached nobody who holds the role {name}.")


@dataclass(frozen=True, slots=True)
class Told:
    outcome: Outcome
    is_new: bool
    quiet_until: float | None = None  # without it, a letter that is waiting waits for the shop to name an account


async def tell(services: Services, tx: Transaction, batch: Sequence[Letter], *, has_searched: bool) -> list[Told]:
    """`has_searched` says that the shop has just been asked about the accounts, so one that nobody has is unknown."""
    config, counts, told = services.config, Counter[tuple[str, Outcome]](), []
    wanted: dict[str | None, list[Letter]] = {}
    for letter in batch:
        wanted.setdefault(letter.kind if letters.can_mute(config, letter.settings) else None, []).append(letter)
    reach: dict[str, Reach] = {}
    for mutable_kind, some in wanted.items():
        found = await recipients.find(config, tx, {one.to for one in some if one.to}, mutable_kind)
        reach |= {one.id: found[one.to] if one.to else Reach() for one in some}
    for letter in batch:
        before = await outreach.lock(tx, letter.id, tx.now() + letter.remembered_seconds)
        if before == Outcome.SENT:
            told.append(Told(Outcome.SENT, is_new=False))
            continue
        attempt = _Attempt(services, tx, letter, was_waiting=before == Outcome.WAITING)
        outcome = await attempt.run(reach[letter.id], has_searched=has_searched)
        if outcome is Outcome.WAITING and before and not attempt.has_sent:
            pass  # what it was counted as stands, so that it is not counted again
        elif outcome != before:
            await outreach.settle(tx, letter.id, outcome)
            counts.update((letter.kind, obstacle) for obstacle in attempt.obstacles)
            await _alert(services, tx, letter, outcome)
        told.append(Told(outcome, not before, attempt.quiet_until))
    await outreach.count(tx, services.config.today(), counts)
    return told


class _Attempt:
    def __init__(self, services: Services, tx: Transaction, letter: Letter, *, was_waiting: bool) -> None:
        self._services, self._config, self._tx, self._letter = services, services.config, tx, letter
        self._was_waiting = was_waiting
        self.obstacles: list[Outcome] = []  # one for each chat that will not get it
        self.quiet_until: float | None = None
        self.has_sent = False

    async def run(self, reach: Reach, *, has_searched: bool) -> Outcome:
        letter = self._letter
        if letter.lacks or not letter.to:
            self.obstacles = [Outcome.INCOMPLETE if letter.lacks else Outcome.UNKNOWN]
            return self.obstacles[0]
        chats = [chat for chat in reach.chats if letter.only is None or chat.id in letter.only]
        may_be_found = letter.to.by == "account" and self._config.settings.identity.account and not has_searched
        needs_lookup = bool(reach.in_doubt or (may_be_found and not chats))
        ready, had_it = await self._ready([chat for chat in chats if not chat.obstacle])
        is_waiting = needs_lookup or self.quiet_until is not None
        for chat in ready:
            await self._send(chat)
            if is_waiting or had_it or len(ready) > 1:  # the letter may come round again for the others
                await outreach.lock(self._tx, self._id_for(chat), self._tx.now() + letter.remembered_seconds)
        if needs_lookup:
            self.quiet_until = None
        if is_waiting:
            return Outcome.WAITING
        self.obstacles = [chat.obstacle for chat in chats if chat.obstacle] if chats else [Outcome.UNKNOWN]
        return Outcome.SENT if ready or had_it else self.obstacles[0]

    def _id_for(self, chat: Chat) -> str:
        return letters.digest(self._letter.id, chat.id)

    async def _ready(self, chats: list[Chat]) -> tuple[list[Chat], bool]:
        """Those to send it to now, and whether any got it earlier."""
        earlier = await outreach.outcomes(self._tx, [*map(self._id_for, chats)]) if self._was_waiting else {}
        ready = []
        for chat in chats:
            if earlier and self._id_for(chat) in earlier:
                continue
            if end := letters.quiet_until(self._config, self._letter.settings, chat.person):
                self.quiet_until = min(end, self.quiet_until or end)
            else:
                ready.append(chat)
        return ready, bool(earlier)

    async def _send(self, chat: Chat) -> None:
        config, tx, letter, settings = self._config, self._tx, self._letter, self._letter.settings
        assert letter.to
        spans, key = letter.spans(letters.reader_for(config, chat.person)), f"{KEY_PREFIX}{letter.kind}:{letter.id}"
        question = letter.id if letter.to.by in ("role", "group") else ""
        audiences = frozenset({access.audience_of_message(letter.to)})
        buttons = await offers.keyboard_for(
            tx, config, chat.person, chat.address, settings.offers, letter.facts, group=question, audiences=audiences
        )
        if chat.person and letters.can_mute(config, settings):
            buttons = [*buttons, [muting.button(letter.kind, settings, chat.person.words)]]
        is_awaited = settings.urgent or letters.asks_for_a_decision(config, settings)
        await self._services.outbox.send(tx, chat.address, Notice(spans, buttons, key=key, is_bulk=not is_awaited))
        self.has_sent = True
        if chat.person:
            text = config.secrets.hide("".join(span.text for span in spans))[:_LONGEST_NEWS]
            news = {"sent_to_user": text, "at": config.local_now().isoformat(timespec="minutes")}
            await outreach.add_news(tx, chat.id, News(to_json(news), key, access.encode(audiences)), MOST_NEWS)


async def _alert(services: Services, tx: Transaction, letter: Letter, outcome: Outcome) -> None:
    """For what only the operator can mend."""
    if outcome is Outcome.INCOMPLETE:
        text, name = _LACKS, letter.lacks
    elif letter.to and letter.to.by in ("role", "group") and outcome in (Outcome.UNKNOWN, Outcome.NOT_ADMITTED):
        text, name = _NO_GROUP if letter.to.by == "group" else _NO_HOLDER, letter.to.value
    else:
        return
    await alert_admins(services, tx, f"{letter.kind} {outcome}", _DAY_SECONDS, text, kind=letter.kind, name=name)


def _kind_in(key: str) -> str | None:
    return key.split(":")[1] if key.startswith(KEY_PREFIX) else None


async def on_delivered(services: Services, tx: Transaction, delivered: Delivered) -> None:
    if kind := _kind_in(delivered.key):
        await outbox.forget_messages(tx, delivered.key)  # it is never edited
        await outreach.count(tx, services.config.today(), Counter([(kind, Outcome.SENT)]))


async def on_not_delivered(services: Services, tx: Transaction, refused: NotDelivered) -> None:
    if kind := _kind_in(refused.key):
        await _remove_news(tx, refused.chat_id, refused.key)
        await outreach.count(tx, services.config.today(), Counter([(kind, Outcome.REFUSED)]))


async def _remove_news(tx: Transaction, chat_id: int, key: str) -> None:
    for item_id, _ in await outreach.news_of(tx, chat_id, key):
        await inbox.remove(tx, item_id)


async def take_back_notices(tx: Transaction) -> None:
    """For a new leader, before it sends. What the last one left in the outbox may be hours old, so it is read again."""
    for chat_id, key in await outreach.unsent_keys(tx, "notices."):
        _, kind, letter_id = key.split(":")
        await outbox.remove_card(tx, chat_id, key)
        await _remove_news(tx, chat_id, key)
        await outreach.settle(tx, letter_id, Outcome.WAITING)
        await outreach.forget(tx, letters.digest(letter_id, chat_id))
        await notices.resume(tx, kind.removeprefix("notices."))
