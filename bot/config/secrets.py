"""The last guard for secrets: whatever is logged, printed or given to the model passes through here."""

from collections.abc import Mapping
from typing import Any

from tools.masking import replace_secrets, spellings


class Secrets:
    def __init__(self, environment: Mapping[str, str], tables: Mapping[str, Any]) -> None:
        found: set[str] = set()

        def note(secret: str) -> str:
            found.add(secret)
            return secret

        replace_secrets([environment, tables], note)
        self._longest_first = spellings(found)

    def hide(self, text: str) -> str:
        for secret in self._longest_first:
            if secret in text:
                text = text.replace(secret, "[secret]")
        return text
