"""Logging in to the console: a one-time link from the chat, traded for a session. Only their hashes are kept."""

import hashlib
import secrets

from bot.chat.incoming import IncomingMessage
from bot.locales.words import phrase
from bot.runtime.config import Person
from bot.runtime.feature import Command, Feature
from bot.runtime.services import Services
from bot.runtime.transactions import LockedConversation
from storage import audit, console_tokens, users
from storage.database import Queries, Transaction

LINK_SECONDS = 300
SESSION_SECONDS = 12 * 3600
_REPEAT_SECONDS = 30


def _hashed(kind: str, token: str) -> str:
    return f"{kind}:{hashlib.sha256(token.encode(errors='replace')).hexdigest()}"


async def new_link(tx: Transaction, admin_id: int) -> str:
    """Returns its token."""
    token = secrets.token_hex(24)  # no punctuation, which a chat app would leave off the end of the link
    await console_tokens.add(tx, _hashed("link", token), admin_id, LINK_SECONDS)
    await audit.record(tx, audit.Entry(admin_id, "/console", "admin", "ok", "link"))
    return token


async def _send_link(chat: LockedConversation, _message: IncomingMessage) -> None:
    console = chat.config.settings.console
    assert console
    link = f"{console.root}/login?token={await new_link(chat.tx, chat.person.id)}"
    await chat.say(
        "This link logs you in to the console. It works once, within five minutes. Do not pass it on.\n{link}",
        link=link,
    )


async def _admin(services: Services, db: Queries, user_id: int | None) -> Person | None:
    person = services.config.person(await users.get(db, user_id)) if user_id else None
    return person if person and person.is_admin else None


async def owner_of_link(services: Services, token: str) -> Person | None:
    """Leaves the link unused."""
    user_id = await console_tokens.owner(services.database, _hashed("link", token))
    return await _admin(services, services.database, user_id)


async def log_in(services: Services, token: str, browser: str = "") -> str | None:
    """Uses the link up, and returns a new session.

    At a double click a browser drops the first answer, so for a moment the one that holds `browser` may ask again.
    """
    repeat = _hashed("repeat", f"{token}:{browser}")
    async with services.database.transaction() as tx:
        owner = await console_tokens.take(tx, _hashed("link", token))
        if owner and browser:
            await console_tokens.add(tx, repeat, owner, _REPEAT_SECONDS)
        if not (admin := await _admin(services, tx, owner or await console_tokens.owner(tx, repeat))):
            return None
        session = secrets.token_hex(32)
        await console_tokens.add(tx, _hashed("session", session), admin.id, SESSION_SECONDS)
        await audit.record(tx, audit.Entry(admin.id, "/console", "admin", "ok", "login"))
        return session


async def owner_of_session(services: Services, session: str) -> Person | None:
    """None, too, once its owner is no longer an admin."""
    user_id = await console_tokens.owner(services.database, _hashed("session", session))
    return await _admin(services, services.database, user_id)


async def log_out(services: Services, session: str) -> None:
    async with services.database.transaction() as tx:
        await console_tokens.take(tx, _hashed("session", session))


async def end_sessions_of_former_admins(services: Services, tx: Transaction) -> None:
    for user_id in await console_tokens.owners(tx):
        if not await _admin(services, tx, user_id):
            await console_tokens.remove_of(tx, user_id)


FEATURE = Feature(
    commands=[
        Command(
            "console",
            phrase("Get a link to the operator's console"),
            _send_link,
            open_to="admins",
            is_on=lambda config: config.settings.console is not None,
        )
    ]
)
