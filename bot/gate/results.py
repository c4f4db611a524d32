"""From what an action returned to what anyone may see: `require`, `error`, `success`, `select`, then the size limit."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any, NoReturn

from jmespath.exceptions import JMESPathError

from bot.chat.outgoing import Album, File
from bot.config.secrets import Secrets
from bot.grounding.ledger import parsed
from storage.offers import Offered
from tools.answers.judge import Guarded
from tools.answers.large import SMALL_BYTES, Unread, size_of
from tools.contract import MAX_FILE_BYTES, Noted, Partial, Tool, WithFiles
from tools.cutting import cut
from tools.errors import Broke, InvalidArguments, Refused, ToolError
from tools.pictures.plan import Plan, plan_pictures
from tools.settings import Effect, Requirement, ToolSettings
from tools.values import as_text, to_json
from tools.worker import LIGHT_BYTES, ParsingWorker

_MOST_FILES = 10
_UNREADABLE = "The tool's answer could not be read."


@dataclass(frozen=True, slots=True)
class Result:
    content: str  # what the model is given
    ok: bool = True
    value: Any = None  # after `select`; uncut where a watch, a receipt or an offer reads it
    is_partial: bool = False
    offered: Offered | None = None
    files: tuple[File | Album, ...] = ()
    pictures: Plan | None = None
    is_a_slip: bool = False  # refused only for the form of its arguments


def failure(message: str) -> Result:
    return Result(to_json({"error": message}), ok=False)


def failure_of(error: ToolError) -> Result:
    return replace(failure(error.message), is_a_slip=isinstance(error, InvalidArguments))


def found_nothing(result: Result) -> bool:
    if not result.ok or result.is_partial or result.files:
        return False
    return _is_empty(parsed(result.content) if result.value is None else result.value)


def _is_empty(value: Any) -> bool:
    """Also a list of nothing inside its envelope, such as {"items": [], "total": 0}."""
    if isinstance(value, dict):
        return not value or ([] in value.values() and all(not one or _is_empty(one) for one in value.values()))
    return value is None or value in ("", [])


def enforce(tool: Tool, facts: Mapping[str, Any], *, on_result: bool) -> None:
    _enforce(tool.settings, facts, on_result=on_result)


def enforce_before_lookups(tool: Tool, facts: Mapping[str, Any]) -> None:
    """The first rules, as far as they need none. So nothing is looked up for a record that is somebody else's."""
    for rule in tool.settings.require:
        if tool.dependencies.needs([rule.that]) or rule.that.paths & {("args",), ("@",)}:
            return
        _enforce_rule(rule, facts)


def as_if_anothers(tool: Tool, absent: Refused, facts: Mapping[str, Any]) -> Refused:
    """Refuses a missing record as if it were someone else's, so that nobody can learn which records exist."""
    for rule in tool.settings.require:
        is_about_owners = "result" in rule.that.roots and len(rule.that.roots) > 1
        if is_about_owners and ("otherwise" in rule.model_fields_set or not rule.that.holds(facts)):
            return Refused(rule.otherwise, absent.detail or absent.message)
    return absent


def shape(tool: Tool, returned: Any, facts: Mapping[str, Any], secrets: Secrets) -> Result:
    return _Shaping(tool.settings, tool.effect, facts, secrets).result(returned)


async def shape_apart(tool: Tool, returned: Any, facts: Mapping[str, Any], secrets: Secrets) -> Result:
    """As `shape`, but a large result is handled away from the event loop."""
    if (size := size_of(returned)) <= SMALL_BYTES:
        return shape(tool, returned, facts, secrets)
    # Only the common settings, since a kind's own may not be picklable.
    common = ToolSettings.model_construct(**{key: getattr(tool.settings, key) for key in ToolSettings.model_fields})
    work = partial(_Shaping(common, tool.effect, facts, secrets).result_or_error, returned)
    try:
        outcome = await _worker(asyncio.get_running_loop(), size > LIGHT_BYTES).call(work, size)
    except Refused as lost:  # the worker died, but the call has already run
        raise Broke(_UNREADABLE, lost.detail) from None
    if isinstance(outcome, ToolError):
        raise outcome
    return outcome


@lru_cache(maxsize=2)
def _worker(_loop: asyncio.AbstractEventLoop, _for_large: bool) -> ParsingWorker:
    """Two, so that an ordinary result never queues behind someone's large ones."""
    return ParsingWorker()


def _enforce(settings: ToolSettings, facts: Mapping[str, Any], *, on_result: bool) -> None:
    for rule in settings.require:
        if ("result" in rule.that.roots) == on_result:
            _enforce_rule(rule, facts)


def _enforce_rule(rule: Requirement, facts: Mapping[str, Any]) -> None:
    if not rule.that.holds(facts):
        raise Refused(rule.otherwise, f"require: {rule.that.source}")


@dataclass(frozen=True, slots=True)
class _Shaping:
    settings: ToolSettings
    effect: Effect
    facts: Mapping[str, Any]
    secrets: Secrets

    def result_or_error(self, returned: Any) -> Result | ToolError:
        try:
            return self.result(returned)
        except ToolError as error:
            return type(error)(error.message, error.detail)  # a copy, since the traceback keeps the answer in memory

    def result(self, returned: Any) -> Result:
        returned, files = (returned.value, returned.files) if isinstance(returned, WithFiles) else (returned, ())
        returned = returned.read() if isinstance(returned, Unread) else returned
        value, note = (returned.value, returned.note) if isinstance(returned, Partial) else (returned, "")
        aside, note = (self.secrets.hide(note), "") if isinstance(returned, Noted) else ("", note)
        if isinstance(value, Guarded):
            self._raise_guarded(value)
        _enforce(self.settings, {**self.facts, "result": value}, on_result=True)
        self._require_success(value)
        value, content = self._selected(value)
        pictures = plan_pictures(self.settings, self.facts["args"], value, self.secrets.hide, is_partial=bool(note))
        if len(content) > self.settings.max_result_chars:
            kept, what_is_cut = cut(value, self.settings.max_result_chars, self.secrets.hide)
            content, note = self._content(kept), f"{note} {what_is_cut}".strip()
            value = value if self.settings.watchable or self.settings.receipt or self.settings.offers else kept
        room = max(self.settings.max_result_chars - len(content), self.settings.max_result_chars // 2)
        if len(aside) > room:
            aside = f"{aside[:room]}… (the first {room} of {len(aside)} characters)"
        sendable = tuple(File(*file) for file in files[:_MOST_FILES] if 0 < len(file[1]) <= MAX_FILE_BYTES)
        sent = f"{len(sendable)} of {len(files)} files go to the user's chat." if files else ""
        content += "".join(f"\n[{remark}]" for remark in (aside, note, sent) if remark)
        return Result(content, value=value, is_partial=bool(note), files=sendable, pictures=pictures)

    def _raise_guarded(self, guarded: Guarded) -> NoReturn:
        try:
            _enforce(self.settings, {**self.facts, "result": guarded.value}, on_result=True)
        except Refused as not_theirs:
            if isinstance(guarded.error, Broke):  # "No such order" would be untrue of a service that is down
                raise Broke("The service reported a problem.", guarded.error.detail) from None
            raise Refused(not_theirs.message, f"{not_theirs.detail}; the service refused the request") from None
        raise guarded.error

    def _require_success(self, value: Any) -> None:
        settings = self.settings
        try:
            error = settings.error and settings.error.search(value)
        except JMESPathError as problem:
            raise Broke(_UNREADABLE, f"error: {type(problem).__name__}") from None
        if error:
            said = "The request was turned down." if error is True else self.secrets.hide(as_text(error))
            raise Refused(said[:500])
        if settings.success and not settings.success.is_true_of(value):
            is_certain = settings.nothing_changed and settings.nothing_changed.is_true_of(value)
            detail = f"success: {settings.success.source}"
            raise (Refused if is_certain else Broke)("The answer does not say that the request succeeded.", detail)

    def _selected(self, value: Any) -> tuple[Any, str]:
        try:
            value = self.settings.select.search(value, self.facts.get("args")) if self.settings.select else value
            return value, self._content(value)
        except Exception as error:  # whatever goes wrong here, a write that is done stays done
            if self.effect is Effect.READ:
                raise Broke(_UNREADABLE, f"select: {type(error).__name__}") from None
            return None, to_json({"note": "It was done, but the answer could not be read."})

    def _content(self, value: Any) -> str:
        return self.secrets.hide(value if isinstance(value, str) and value.strip() else to_json(value))
