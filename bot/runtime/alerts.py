"""Tells the admins, once per cause."""

from bot.chat.outgoing import Address, Notice, Span, sentence
from bot.config.schema import ADMIN
from bot.runtime.services import Services
from storage import expiring_keys
from storage.database import Transaction
from storage.expiring_keys import Key

_LONGEST = 3500


async def alert_admins(
    services: Services, tx: Transaction, topic: str, quiet_seconds: float, text: str, /, **values: object
) -> None:
    """Further alerts on the same topic are dropped for `quiet_seconds`."""
    if await expiring_keys.add(tx, Key.ALERT, topic, quiet_seconds):
        for admin in await services.config.holders(tx, ADMIN):
            hide, spans = services.config.secrets.hide, sentence(admin.words, text, **values)
            told = [Span(hide(span.text)[:_LONGEST], span.style) for span in spans]
            await services.outbox.send(tx, Address(admin.id), Notice(told))
