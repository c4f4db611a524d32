"""Signed, expiring, single-use /start links by which a shop's site ties a chat to a customer's account.

A payload is "a_" and the unpadded base64url of: signature (12 bytes), expiry (4, big-endian), account (up to 30).
"""

import base64
import binascii
import hmac

from bot.chat.outgoing import Notice, Span
from bot.locales.words import phrase
from bot.runtime.alerts import alert_admins
from bot.runtime.services import Services
from bot.runtime.transactions import LockedConversation
from storage import audit, backups, expiring_keys, flags, users
from storage.database import Transaction
from storage.expiring_keys import Key
from storage.flags import Flag

PREFIX = "a_"
LONGEST_ACCOUNT = 30  # Telegram allows 64 characters in all
_SIGNATURE, _EXPIRY = 12, 4
_USUAL_SECONDS = 3600


def _sign(secret: str, signed: bytes) -> bytes:
    return hmac.digest(secret.encode(), signed, "sha256")[:_SIGNATURE]


def make_payload(secret: str, account: str, expires_at: int) -> str:
    signed = expires_at.to_bytes(_EXPIRY) + account.encode()
    return PREFIX + base64.urlsafe_b64encode(_sign(secret, signed) + signed).decode().rstrip("=")


def _read_payload(secret: str, payload: str) -> tuple[str, int, str] | None:
    """The account, the expiry and the signature."""
    try:
        raw = base64.urlsafe_b64decode(payload.removeprefix(PREFIX).encode() + b"==")
        signature, signed = raw[:_SIGNATURE], raw[_SIGNATURE:]
        account = signed[_EXPIRY:].decode()
    except (binascii.Error, UnicodeError):
        return None
    if not (account and hmac.compare_digest(signature, _sign(secret, signed))):
        return None
    return account, int.from_bytes(signed[:_EXPIRY]), signature.hex()


def _digest(secret: str) -> str:
    return _sign(secret, b"restore").hex()


async def void_earlier(services: Services, tx: Transaction) -> None:
    """After a restore, nobody knows which links were used."""
    if secret := services.config.settings.identity.link_secret:
        await flags.put(tx, Flag.OLD_LINK_SECRET, _digest(secret))
        alert = phrase(
            "Change identity.link_secret, here and on your site. Until then, new account links may be refused too."
        )
        await alert_admins(services, tx, "restore links", 0, alert)


async def _may_predate_a_restore(chat: LockedConversation, expires_at: int) -> bool:
    """A link says when it ends but not when it was made, so it is taken to have lasted an hour."""
    if await backups.is_unannounced(chat.tx):
        return True
    old = await flags.get(chat.tx, Flag.OLD_LINK_SECRET)
    if not old or old.note != _digest(chat.config.settings.identity.link_secret or ""):
        return False
    return not old.at < expires_at - _USUAL_SECONDS < chat.now() + 60


async def follow(chat: LockedConversation, payload: str) -> None:
    secret = chat.config.settings.identity.link_secret
    account, expires_at, signature = (secret and _read_payload(secret, payload)) or ("", 0, "")
    left = expires_at - chat.now()
    is_void = left <= 0 or await _may_predate_a_restore(chat, expires_at)
    if is_void or not await expiring_keys.add(chat.tx, Key.LINK, signature, left + 60):
        await audit.record(chat.tx, audit.Entry(chat.person.id, "/start", "admin", "refused", "account link"))
        await chat.say("This link is not valid, has expired or has been used. Please get a new one.")
        return
    await users.set_detail(chat.tx, chat.person.id, "account", account)
    await audit.record(chat.tx, audit.Entry(chat.person.id, "/start", "admin", "ok", "account link"))
    await chat.send(Notice([Span(chat.words("This chat is now linked to the account:") + " "), Span(account, "value")]))
