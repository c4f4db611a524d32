"""Secrets become known when a config or its variables are read, and are hidden wherever text leaves the process.

The log, the terminal and the web pages call `hide`. The gate uses `Config.secrets`, which holds those of one config.
"""

from collections.abc import Mapping
from typing import Any

from tools.masking import replace_secrets, spellings


class Secrets:
    def __init__(self, environment: Mapping[str, str], tables: Mapping[str, Any]) -> None:
        self._found: set[str] = set()
        self.add(environment, tables)

    def add(self, *settings: Mapping[str, Any]) -> None:
        replace_secrets(list(settings), self._note)
        self._longest_first = spellings(self._found.copy())

    def _note(self, secret: str) -> str:
        self._found.add(secret)
        return secret

    def hide(self, text: str) -> str:
        for secret in self._longest_first:
            if secret in text:
                text = text.replace(secret, "[secret]")
        return text


_known = Secrets({}, {})  # never shrinks: a key that a reload has replaced may still work


def remember_secrets(*settings: Mapping[str, Any]) -> None:
    _known.add(*settings)


def hide(text: str) -> str:
    """Call it before text is shortened or escaped, after which a secret may no longer be recognised."""
    return _known.hide(text)
