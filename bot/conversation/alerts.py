"""Tells the admins, once per cause."""

from bot.config.schema import ADMIN
from bot.conversation.outgoing import Address, Notice, Span
from bot.conversation.visit import Services
from storage import marks
from storage.database import Transaction


async def alert_admins(
    services: Services, tx: Transaction, topic: str, quiet_seconds: float, text: str, /, **values: object
) -> None:
    """Further alerts on the same topic are dropped for `quiet_seconds`."""
    if await marks.place(tx, f"alert:{topic}", quiet_seconds):
        for admin in await services.setup.holders(tx, ADMIN):
            told = services.setup.config.secrets.hide(admin.words(text, **values))
            await services.outbox.send(tx, Address(admin.id), Notice([Span(told[:3500])]))
