"""Whether a request really comes from the shop, by each sender's own rules."""

import base64
import hashlib
import hmac
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from bot.config.events import EventAuth

TOLERANCE_SECONDS = 300  # as Stripe's and Standard Webhooks' own libraries have it
_HEADERS = {
    "bearer": ("Authorization",),
    "woocommerce": ("X-WC-Webhook-Signature",),
    "shopify": ("X-Shopify-Hmac-Sha256", "Shopify-Hmac-Sha256"),
    "stripe": ("Stripe-Signature",),
    "standard": ("webhook-signature", "svix-signature"),
}


class NotSigned(Exception):
    """Its text goes to the sender, whose log of deliveries is where an operator looks."""


@dataclass(frozen=True, slots=True)
class Signature:
    """What a request's headers claim. Reading them needs no body, so most bad requests are refused before it."""

    auth: EventAuth
    offered: tuple[str, ...]  # several while a secret is being changed
    prefix: str = ""  # signed together with the body
    delivery_id: str | None = None  # the sender's name for the event, where the signature covers it

    def verify(self, body: bytes) -> None:
        if self.auth.type == "bearer":
            return
        digest = hmac.digest(self.auth.key, _bytes(self.prefix) + body, hashlib.sha256)
        if not _is_among(
            digest.hex() if self.auth.type == "stripe" else base64.b64encode(digest).decode(), self.offered
        ):
            raise NotSigned("The signature does not match. Check that both sides have the same secret.")


def read(auth: EventAuth, headers: Mapping[str, str], now: float) -> Signature:
    """`headers` must ignore case. Raises NotSigned."""
    names = _HEADERS[auth.type]
    if not (name := next((name for name in names if headers.get(name)), None)):
        raise NotSigned(f"The header {names[0]} is missing.")
    value = headers[name].strip()
    match auth.type:
        case "bearer":
            scheme, _, token = value.partition(" ")
            if scheme.lower() != "bearer" or not _is_among(auth.secret, [token.strip()]):
                raise NotSigned("The bearer token is wrong.")
            return Signature(auth, (), delivery_id=headers.get("Idempotency-Key"))
        case "stripe":
            pairs = [part.strip().partition("=")[::2] for part in value.split(",")]
            sent_at = _recent(dict(pairs).get("t", ""), now)
            return Signature(auth, tuple(one for version, one in pairs if version == "v1"), f"{sent_at}.")
        case "standard":
            family = name.removesuffix("signature")
            if not (delivery_id := headers.get(f"{family}id")):
                raise NotSigned(f"The header {family}id is missing.")
            sent_at = _recent(headers.get(f"{family}timestamp", ""), now)
            offered = tuple(one.removeprefix("v1,") for one in value.split() if one.startswith("v1,"))
            return Signature(auth, offered, f"{delivery_id}.{sent_at}.", delivery_id)
        case _:
            return Signature(auth, (value,))


def _recent(timestamp: str, now: float) -> str:
    if not (timestamp.isascii() and timestamp.isdecimal() and len(timestamp) < 20):
        raise NotSigned("The signature has no time in seconds.")
    if abs(now - int(timestamp)) > TOLERANCE_SECONDS:
        raise NotSigned(f"The signature's time is over {TOLERANCE_SECONDS} seconds from the bot's clock.")
    return timestamp


def _is_among(expected: str, offered: Iterable[str]) -> bool:
    return any(hmac.compare_digest(_bytes(expected), _bytes(one)) for one in offered)


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")  # as aiohttp decoded the header
