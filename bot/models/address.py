"""A model server's address, as operators paste it."""

import re
from dataclasses import dataclass
from typing import Self
from urllib.parse import parse_qsl, urlencode, urlsplit

_METHOD = re.compile(r"/(chat/completions|responses|messages|audio/transcriptions|audio/translations)$")
_VERSION = "api-version"


@dataclass(frozen=True)
class Address:
    root: str
    method: str = ""  # if it was pasted too
    api_version: str = ""  # Azure's

    @classmethod
    def of(cls, url: str) -> Self:
        path, _, query = url.strip().partition("?")
        root, method, *_ = [*_METHOD.split(path.rstrip("/")), ""]
        return cls(root, method, dict(parse_qsl(query)).get(_VERSION, ""))

    @property
    def query(self) -> dict[str, str]:
        return {_VERSION: self.api_version} if self.api_version else {}

    def url_of(self, path: str) -> str:
        return f"{self.root}{path}?{urlencode(self.query)}".removesuffix("?")

    def key_headers(self, key: str) -> dict[str, str]:
        """Beside the SDK's own. Azure's dated versions read the key only here."""
        return {"api-key": key} if self.api_version and key else {}


def address_problem(url: str) -> str | None:
    """The message never quotes the address, which may hold a secret."""
    try:
        parts = urlsplit(url.strip())
        whole = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        whole = False
    if not whole or not url.strip().isprintable() or " " in url.strip():
        return 'is not a whole address; write it like "http://localhost:11434/v1".'
    if not re.fullmatch(rf"({_VERSION}=[\w.-]+)?", parts.query) or parts.fragment or "@" in parts.netloc:
        return f'has a part with "?", "#" or "@"; remove all but ?{_VERSION}=, and give any key as api_key.'
    return None
