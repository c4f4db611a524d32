"""Joins a customer's waiting texts into one message, since a group takes only 20 a minute."""

from dataclasses import replace

from bot.telegram.outbox import SEND_KEYED
from bot.telegram.splitting import MAX_ENTITIES, MAX_UNITS
from bot.telegram.styled import Part, concatenate, units
from storage import outbox
from storage.database import Queries
from storage.outbox import OutboxRow

_MOST_JOINED = 50


async def join_waiting(db: Queries, chat_id: int, first: OutboxRow) -> tuple[OutboxRow, list[int]]:
    """The row to send, and the ids of the later ones that it now includes."""
    is_from_business = first.customer_id == chat_id  # each of its messages is counted when it is delivered
    if is_from_business or not (first.round and _is_plain_text(first)):
        return first, []
    whole, joined = _part(first), []
    for row in await outbox.following(db, chat_id, first, _MOST_JOINED):
        if not _is_plain_text(row) or row.body.message_thread_id != first.body.message_thread_id:
            break
        longer = concatenate(whole, "\n\n", _part(row))
        if units(longer.text) > MAX_UNITS or len(longer.entities) > MAX_ENTITIES:
            break
        whole = longer
        joined.append(row.id)
    return replace(first, body=replace(first.body, text=whole.text, entities=whole.entities or None)), joined


def _is_plain_text(row: OutboxRow) -> bool:
    return row.method == SEND_KEYED and not row.body.reply_markup


def _part(row: OutboxRow) -> Part:
    return Part(row.body.text or "", row.body.entities or [])
