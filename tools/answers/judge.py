"""Turns a refusal into the call's error. The operator's `error`, `success` and `nothing_changed` come first."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from jmespath.exceptions import JMESPathError

from tools.answers import words
from tools.answers.reasons import fit_to_pass_on
from tools.answers.refusals import Asked, Refusal, find_refusal
from tools.answers.text import is_unreadable, refusal_in_text
from tools.contract import Partial
from tools.errors import Broke, Refused, ToolError
from tools.masking import masked
from tools.settings import Effect, ToolSettings


@dataclass(frozen=True, slots=True)
class Guarded:
    """A refusal that may be about somebody else's record. `error` is raised once `require` has passed `value`."""

    value: Any
    error: ToolError


class Judge:
    def __init__(self, settings: ToolSettings, name: str, *, fixed: Any = (), secrets: Iterable[str] = ()) -> None:
        """`name` is the call's URL, command or function name. `fixed` holds the values that every request sends."""
        self._settings, self._fixed, self._secrets = settings, frozenset(_spellings(fixed)), list(secrets)
        verbs = [(text or "").partition(" ")[0] for text in (settings.title, settings.description)]
        self._name = " ".join([name, *verbs]).lower()
        self.writes = settings.effect is not Effect.READ
        self._edits = getattr(settings, "method", None) in ("PUT", "PATCH")
        self.guards_result = any("result" in rule.that.roots for rule in settings.require)

    def asked(self, values: Mapping[str, Any]) -> Asked:
        if not self.writes:
            return Asked(False)
        return Asked(True, self._fixed.union(_spellings(values)), self._name, self._edits)

    def checked(self, returned: Any, values: Mapping[str, Any]) -> Any:
        """What an action returns for this answer. Raises a ToolError if it is no success."""
        value, asked = returned.value if isinstance(returned, Partial) else returned, self.asked(values)
        if isinstance(value, str):
            if is_unreadable(value, asked) and not self._succeeded(value):
                raise Broke("The service's answer could not be read.", "It is a web page, or broken JSON or XML.")
            refusal = refusal_in_text(value, asked)
        else:
            refusal = Refusal("", certain=False) if value is False and self.writes else find_refusal(value, asked)
        return self.settled(returned, refusal, values)

    def settled(self, returned: Any, refusal: Refusal | None, values: Mapping[str, Any]) -> Any:
        value = returned.value if isinstance(returned, Partial) else returned
        if refusal is None or self.stated_error(value) or self._succeeded(value):
            return returned  # the gate applies `error` and `success`, to every kind of tool
        if refusal.certain or self.nothing_changed(value):
            kind: type[ToolError] = Refused
            opening = "The service refused the request"
        else:
            kind, opening = Broke, "The service reported a problem"
        message = self.with_reason(opening, refusal.reason, values)
        return self.fail(value, kind(message, "The answer shows a failure. If it is none, set success."))

    def fail(self, value: Any, error: ToolError) -> Guarded:
        if self.guards_result:
            return Guarded(value, error)
        raise error

    def with_reason(self, opening: str, reason: str, values: Mapping[str, Any]) -> str:
        reason = " ".join(reason[:1000].split())
        is_fit = reason and fit_to_pass_on(reason, values) and masked(reason, self._secrets) == reason
        return f"{opening}: {reason}" if is_fit else f"{opening}."

    def stated_error(self, content: Any) -> Any:
        with suppress(JMESPathError):
            return self._settings.error.search(content) if self._settings.error else None
        return None

    def nothing_changed(self, content: Any) -> bool:
        return bool(self._settings.nothing_changed and self._settings.nothing_changed.is_true_of(content))

    def _succeeded(self, content: Any) -> bool:
        return bool(self._settings.success and self._settings.success.is_true_of(content))


def _spellings(value: Any) -> Iterator[str]:
    if isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _spellings(item)
    elif isinstance(value, str):
        yield words.spelled(value)
