"""Follows a letter's rows in the outbox: Telegram took them, refused them, or a stop left them unsent."""

from collections import Counter
from dataclasses import dataclass

from bot.runtime import letters
from bot.runtime.events import Delivered, NotDelivered
from bot.runtime.services import Services
from storage import inbox, notices, outbox, outreach, users
from storage.database import Transaction
from storage.outreach import KEY_PREFIX, Outcome


@dataclass(frozen=True, slots=True)
class Delivery:
    """One letter to one chat."""

    kind: str
    letter_id: str
    chat_id: int

    @property
    def key(self) -> str:
        """Of its rows in the outbox, and of the model's news about it."""
        return f"{KEY_PREFIX}{self.kind}:{self.letter_id}:{self.chat_id}"

    @property
    def log_id(self) -> str:
        return letters.digest(self.letter_id, self.chat_id)

    @classmethod
    def read(cls, key: str) -> "Delivery | None":
        if not key.startswith(KEY_PREFIX):
            return None
        _, kind, letter_id, chat_id = key.split(":")
        return cls(kind, letter_id, int(chat_id))


async def on_delivered(services: Services, tx: Transaction, delivered: Delivered) -> None:
    if not (delivery := Delivery.read(delivered.key)):
        return
    await outbox.forget_messages(tx, delivered.key)  # it is never edited
    if await outreach.parts_in_outbox(tx, delivery.chat_id, delivered.key) <= 1:  # this part is still among them
        await outreach.count(tx, services.config.today(), Counter([(delivery.kind, Outcome.SENT)]))


async def on_not_delivered(services: Services, tx: Transaction, refused: NotDelivered) -> None:
    if not (delivery := Delivery.read(refused.key)):
        return
    if delivery.kind.startswith("notices.") and delivery.chat_id > 0:
        # A later firing tries again, once they have written to the bot.
        await users.note_refusal(tx, delivery.chat_id)
        await outreach.settle(tx, delivery.letter_id, Outcome.REFUSED)
        await outreach.record(tx, delivery.log_id, Outcome.REFUSED, tx.now() + letters.LONGEST_MEMORY_SECONDS)
    await _remove_news(tx, delivery)
    await outreach.count(tx, services.config.today(), Counter([(delivery.kind, Outcome.REFUSED)]))


async def take_back_notices(tx: Transaction) -> None:
    """For a new leader, before it sends. What the last one left in the outbox may be hours old, so it is read again."""
    for chat_id, key in await outreach.unsent_keys(tx, "notices."):
        delivery = Delivery.read(key)
        assert delivery
        await outbox.remove_card(tx, chat_id, key)
        await _remove_news(tx, delivery)
        await outreach.settle(tx, delivery.letter_id, Outcome.WAITING)
        await outreach.forget(tx, delivery.log_id)
        await notices.resume(tx, delivery.kind.removeprefix("notices."))


async def _remove_news(tx: Transaction, delivery: Delivery) -> None:
    for item_id, _ in await outreach.news_of(tx, delivery.chat_id, delivery.key):
        await inbox.remove(tx, item_id)
