"""A new token for another bot on the same database: old message ids are dropped, and what waits is shown again."""

import logging
from dataclasses import replace
from datetime import UTC, tzinfo

from bot.chat.outgoing import Address
from bot.confirmations import copies
from bot.features.handoff.starting import announce_all_again
from bot.features.outreach.deliveries import take_back_notices
from bot.locales.words import words_for
from bot.telegram.outbox import EDIT_CARD, SEND_AGAIN, Hide, send_again
from storage import bots, confirmations, outbox
from storage.confirmation_records import MOVES, Audience, Outcome
from storage.database import Transaction

log = logging.getLogger(__name__)


async def take_over(bot_id: int, hide: Hide, tx: Transaction, zone: tzinfo = UTC) -> None:
    """Runs in the transaction that makes this process the leader, so before it sends anything."""
    await take_back_notices(tx)
    if not await bots.replace(tx, bot_id):
        return
    log.info("the token is another bot's; open cards and hand-offs are sent again")
    await outbox.change_method_of_shown(tx, EDIT_CARD, SEND_AGAIN)
    await bots.forget_message_ids(tx)
    waiting = [one.card_id for state in MOVES for one in await confirmations.in_state(tx, state)]
    for card_id in dict.fromkeys(waiting):
        for copy, writes in await copies.of_writes(tx, await confirmations.named(tx, card_id)):
            if copy.audience in (Audience.APPROVER, Audience.ADMIN):  # who may have lost the role since
                writes = [replace(one, outcome=Outcome()) for one in writes]
            card = copies.draw(
                writes, copy.audience, words_for(copy.language), await copies.zone_of(tx, writes, copy, zone)
            )
            if any(one.state in MOVES for one in writes) and not await outbox.has_card(tx, copy.chat_id, card.key):
                await send_again(tx, Address(copy.chat_id, copy.thread_id), card, hide)
    await announce_all_again(tx)
