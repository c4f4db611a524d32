"""Keeps secrets out of the words of other programs, which an error's detail quotes."""

import os
import re
from collections.abc import Iterable

_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASS|CREDENTIAL", re.IGNORECASE)
_IN_URL = re.compile(r"(?<=://)[^/\s@]+(?=@)|(?<=\?)[^\s'\"=]+=[^\s'\"]+")
_SHORTEST = 4  # hiding "1" or "on" would garble the text and protect nothing


def masked(text: str, secrets: Iterable[str | None] = ()) -> str:
    """Without `secrets`, the environment's keys and passwords, or any URL's login and query."""
    known = {*secrets, *(value for name, value in os.environ.items() if _SECRET_NAME.search(name))}
    for secret in sorted(filter(None, known), key=len, reverse=True):
        if len(secret) >= _SHORTEST:
            text = text.replace(secret, "***")
    return _IN_URL.sub("***", text)
