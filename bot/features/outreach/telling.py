"""Puts a letter in the outbox of each chat that it is for, once, and counts what became of it.

Its row in the log commits with its rows in the outbox. A letter that reached nobody may be tried again.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from bot.chat.outgoing import Notice, Share
from bot.features.outreach import muting
from bot.features.outreach.deliveries import Delivery
from bot.locales.words import phrase
from bot.runtime import access, letters, offers, recipients
from bot.runtime.alerts import alert_admins
from bot.runtime.letters import Letter
from bot.runtime.queued import News
from bot.runtime.recipients import Chat, Reach
from bot.runtime.services import Services
from storage import outreach
from storage.database import Queries, Transaction
from storage.outreach import Outcome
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
    quiet_until: float | None = None  # None for a letter that waits for an account lookup instead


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
        attempt = _Attempt(services, tx, letter, is_first=not before)
        outcome = await attempt.run(reach[letter.id], has_searched=has_searched)
        # If a repeat only has to wait, its earlier outcome stays in the log, so that it is not counted again.
        only_waits = outcome is Outcome.WAITING and before and not attempt.has_sent
        if outcome != before and not only_waits:
            await outreach.settle(tx, letter.id, outcome)
            if before != Outcome.REFUSED:  # its other chats were counted when it was first sent
                counts.update((letter.kind, one) for one in attempt.obstacles if one is not Outcome.REFUSED)
            await _alert(services, tx, letter, outcome)
        told.append(Told(outcome, not before, attempt.quiet_until))
    await outreach.count(tx, services.config.today(), counts)
    return told


async def still_owed(db: Queries, letter: Letter, chats: Sequence[Chat]) -> list[Chat]:
    """The chats that an earlier attempt did not reach. One that refused it is left alone until its person writes."""
    by_id = {Delivery(letter.kind, letter.id, chat.id).log_id: chat for chat in chats}
    earlier, owed = await outreach.outcomes(db, by_id) if chats else {}, []
    for log_id, chat in by_id.items():
        if log_id not in earlier:
            owed.append(chat)
        elif earlier[log_id][0] == Outcome.REFUSED:
            owed.append(
                replace(chat, obstacle=Outcome.REFUSED) if chat.person and chat.person.user.has_refused else chat
            )
    return owed


class _Attempt:
    def __init__(self, services: Services, tx: Transaction, letter: Letter, *, is_first: bool) -> None:
        self._services, self._config, self._tx, self._letter = services, services.config, tx, letter
        self._is_first = is_first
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
        owed = chats if self._is_first else await still_owed(self._tx, letter, chats)
        ready = self._outside_quiet_hours([chat for chat in owed if not chat.obstacle])
        is_waiting = needs_lookup or self.quiet_until is not None
        for chat in ready:
            delivery = Delivery(letter.kind, letter.id, chat.id)
            await self._send(chat, delivery.key)
            if is_waiting or not self._is_first or len(ready) > 1:  # it may be tried again for the other chats
                expires_at = self._tx.now() + letter.remembered_seconds
                await outreach.record(self._tx, delivery.log_id, Outcome.SENT, expires_at)
        if needs_lookup:
            self.quiet_until = None
        if is_waiting:
            return Outcome.WAITING
        self.obstacles = [chat.obstacle for chat in owed if chat.obstacle] if chats else [Outcome.UNKNOWN]
        if Outcome.REFUSED in self.obstacles:
            return Outcome.REFUSED
        return Outcome.SENT if ready or len(owed) < len(chats) else self.obstacles[0]

    def _outside_quiet_hours(self, chats: list[Chat]) -> list[Chat]:
        """Also notes when the quiet hours of the others first end."""
        ends = [letters.quiet_until(self._config, self._letter.settings, chat.person) for chat in chats]
        self.quiet_until = min(filter(None, ends), default=None)
        return [chat for chat, end in zip(chats, ends, strict=True) if not end]

    async def _send(self, chat: Chat, key: str) -> None:
        config, tx, letter, settings = self._config, self._tx, self._letter, self._letter.settings
        assert letter.to
        spans = letter.spans(letters.reader_for(config, chat.person))
        question = letter.id if letter.to.by in ("role", "group") else ""
        audiences = frozenset({access.audience_of_message(letter.to)})
        buttons = await offers.keyboard_for(
            tx, config, chat.person, chat.address, settings.offers, letter.facts, group=question, audiences=audiences
        )
        if chat.person and letters.can_mute(config, settings):
            buttons = [*buttons, [muting.button(letter.kind, settings, chat.person.words)]]
        is_awaited = settings.urgent or letters.asks_for_a_decision(config, settings)
        # A group takes 20 messages a minute, so the business takes turns there with the customers of hand-offs.
        share = None if chat.person or is_awaited else Share(chat.id)
        notice = Notice(spans, buttons, key=key, share=share, is_bulk=not is_awaited)
        await self._services.outbox.send(tx, chat.address, notice)
        self.has_sent = True
        if chat.person:
            text = config.secrets.hide("".join(span.text for span in spans))[:_LONGEST_NEWS]
            news = {"sent_to_user": text, "at": config.local_now().isoformat(timespec="minutes")}
            await outreach.add_news(tx, chat.id, News(to_json(news), key, access.encode(audiences)), MOST_NEWS)


async def _alert(services: Services, tx: Transaction, letter: Letter, outcome: Outcome) -> None:
    """Tells the admins of a missing value, a role that nobody holds, or a group that is not served."""
    if outcome is Outcome.INCOMPLETE:
        text, name = _LACKS, letter.lacks
    elif letter.to and letter.to.by in ("role", "group") and outcome in (Outcome.UNKNOWN, Outcome.NOT_ADMITTED):
        text, name = _NO_GROUP if letter.to.by == "group" else _NO_HOLDER, letter.to.value
    else:
        return
    await alert_admins(services, tx, f"{letter.kind} {outcome}", _DAY_SECONDS, text, kind=letter.kind, name=name)
