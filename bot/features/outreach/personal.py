"""A person's share of these messages, for /export and /forget."""

from typing import Any

from bot.runtime import access, letters, recipients
from bot.runtime.access import Viewer
from bot.runtime.letters import Letter
from bot.runtime.queued import News
from storage import outreach, users
from storage.database import Queries, Transaction
from storage.json_text import load, load_record
from storage.users import User
from tools.recipients import By, Recipient


def _own_names(user: User) -> list[Recipient]:
    phone = None if user.phone_moved else user.phone
    values: dict[By, str | None] = {
        "telegram_id": str(user.id),
        "phone": phone,
        "email": user.email,
        "account": user.account,
    }
    return [Recipient(by, value) for by, value in values.items() if value]


async def export(db: Queries, viewer: Viewer) -> dict[str, Any]:
    """What the model has taken up is in their conversations already."""
    user, reader = viewer.person.user, letters.reader_for(viewer.config, viewer.person)
    news = [load_record(News, body) for _, body in await outreach.news_of(db, user.id)]
    names = [one for one in _own_names(user) if recipients.is_still_theirs(viewer.config, viewer.person, one.by)]
    waiting = map(Letter.of, await outreach.queued_for(db, [*map(letters.stored_name, names)]))
    found = {
        "messages_received": [load(one.text) for one in news if viewer.may_see(access.decode(one.audiences))],
        "messages_waiting": [
            viewer.config.secrets.hide(one.text(reader)) for one in waiting if one.only is None or user.id in one.only
        ],
        "muted": sorted(kind for _, kind in await outreach.mutes(db, [user.id])),
    }
    return {name: entries for name, entries in found.items() if entries}


async def erase(tx: Transaction, user_id: int) -> None:
    """Mutes stay, or forgetting someone would start the messages again. The log holds only digests."""
    await outreach.erase_unsent(tx, user_id)
    for by, value in _own_names(await users.get(tx, user_id)):
        is_shared = (by == "account" or by == "email") and len(await users.having(tx, by, [value])) > 1
        if not is_shared:
            await outreach.erase_queued(tx, letters.stored_name(Recipient(by, value)))
