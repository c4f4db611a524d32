"""Keeps what a service says from carrying the bot's keys to the model."""

import re
from collections.abc import Iterable

from yarl import URL

from tools.masking import SHORTEST_SECRET, is_secret, spellings


class Secrets:
    def __init__(self, fixed_values: list[tuple[str, str]], others: Iterable[str], origin: URL) -> None:
        """`fixed_values` are the headers and fields that every request carries, as (name, value)."""
        credentials = [value for name, value in fixed_values if is_secret(name, value)]
        self._credentials = [one.encode() for one in spellings([*credentials, *others])]
        # A reason can be dropped at little cost, so there any long header or field with a digit in it counts.
        suspects = [value for _, value in fixed_values if re.search(r"\d", value)]
        self.suspects = spellings([*suspects, origin.host or ""])

    def hide(self, body: bytes, token: str = "") -> bytes:
        """Some APIs repeat the key, as in a link to the next page."""
        for secret in self._credentials:
            body = body.replace(secret, b"[hidden]")
        return body.replace(token.encode(), b"[hidden]") if len(token) >= SHORTEST_SECRET else body
