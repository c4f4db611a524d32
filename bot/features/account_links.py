"""Signed, expiring, single-use /start links by which a shop's site ties a chat to a customer's account.

A payload is "a_" and the unpadded base64url of: signature (12 bytes), expiry (4, big-endian), account (up to 30).
"""

import base64
import binascii
import hmac
import time

from bot.conversation.outgoing import Notice, Span
from bot.conversation.visit import Visit
from storage import audit, marks, users

PREFIX = "a_"
LONGEST_ACCOUNT = 30  # Telegram allows 64 characters in all
_SIGNATURE, _EXPIRY = 12, 4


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


async def follow(visit: Visit, payload: str) -> None:
    secret = visit.setup.settings.identity.link_secret
    account, expires_at, signature = (secret and _read_payload(secret, payload)) or ("", 0, "")
    left = expires_at - time.time()
    if left <= 0 or not await marks.place(visit.tx, f"link:{signature}", left + 60):
        await audit.record(visit.tx, audit.Entry(visit.person.id, "/start", "admin", "refused", "account link"))
        await visit.say("This link is not valid, has expired or has been used. Please get a new one.")
        return
    await users.set_detail(visit.tx, visit.person.id, "account", account)
    await audit.record(visit.tx, audit.Entry(visit.person.id, "/start", "admin", "ok", "account link"))
    await visit.send(
        Notice([Span(visit.words("This chat is now linked to the account:") + " "), Span(account, "value")])
    )
