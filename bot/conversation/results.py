"""From what an action returned to what anyone may see: `require`, `error`, `success`, `select`, then the size limit."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NoReturn

from jmespath.exceptions import JMESPathError

from bot.config.secrets import Secrets
from bot.conversation.outgoing import File
from tools.answers.judge import Guarded
from tools.contract import MAX_FILE_BYTES, Partial, Tool, WithFiles
from tools.errors import Broke, Refused
from tools.settings import Effect
from tools.values import as_text, to_json

_MOST_FILES = 10


@dataclass(frozen=True, slots=True)
class Result:
    content: str  # what the model is given
    ok: bool = True
    value: Any = None  # after `select`, uncut
    is_partial: bool = False
    files: tuple[File, ...] = ()


def failure(message: str) -> Result:
    return Result(to_json({"error": message}), ok=False)


def enforce(tool: Tool, facts: Mapping[str, Any], *, on_result: bool) -> None:
    for rule in tool.settings.require:
        if ("result" in rule.that.roots) == on_result and not rule.that.holds(facts):
            raise Refused(rule.otherwise, f"require: {rule.that.source}")


def as_if_anothers(tool: Tool, absent: Refused, facts: Mapping[str, Any]) -> Refused:
    """Otherwise a stranger could learn which records exist."""
    for rule in tool.settings.require:
        is_about_owners = "result" in rule.that.roots and len(rule.that.roots) > 1
        if is_about_owners and ("otherwise" in rule.model_fields_set or not rule.that.holds(facts)):
            return Refused(rule.otherwise, absent.detail or absent.message)
    return absent


def _raise_guarded(tool: Tool, guarded: Guarded, facts: Mapping[str, Any]) -> NoReturn:
    try:
        enforce(tool, {**facts, "result": guarded.value}, on_result=True)
    except Refused as not_theirs:
        if isinstance(guarded.error, Broke):  # "No such order" would be untrue of a service that is down
            raise Broke("The service reported a problem.", guarded.error.message) from None
        raise Refused(not_theirs.message, f"{not_theirs.detail}; {guarded.error.message}") from None
    raise guarded.error


def _require_success(tool: Tool, value: Any, secrets: Secrets) -> None:
    settings = tool.settings
    try:
        error = settings.error and settings.error.search(value)
    except JMESPathError as problem:
        raise Broke("The tool's answer could not be read.", f"error: {type(problem).__name__}") from None
    if error:
        raise Refused(secrets.hide(as_text(error))[:500] if error is not True else "The request was turned down.")
    if settings.success and not settings.success.holds(value):
        is_certain = settings.nothing_changed and settings.nothing_changed.holds(value)
        detail = f"success: {settings.success.source}"
        raise (Refused if is_certain else Broke)("The answer does not say that the request succeeded.", detail)


def shape(tool: Tool, returned: Any, facts: Mapping[str, Any], secrets: Secrets) -> Result:
    settings = tool.settings
    returned, files = (returned.value, returned.files) if isinstance(returned, WithFiles) else (returned, ())
    value, note = (returned.value, returned.note) if isinstance(returned, Partial) else (returned, "")
    if isinstance(value, Guarded):
        _raise_guarded(tool, value, facts)
    enforce(tool, {**facts, "result": value}, on_result=True)
    _require_success(tool, value, secrets)
    try:
        value = settings.select.search(value) if settings.select else value
    except Exception as error:  # JMESPath lets out others than its own, such as on comparing text with a number
        if tool.effect is Effect.READ:
            raise Broke("The tool's answer could not be read.", f"select: {type(error).__name__}") from None
        value = {"note": "It was done, but the answer could not be read."}
    content = secrets.hide(value if isinstance(value, str) and value.strip() else to_json(value))
    if len(content) > settings.max_result_chars:
        cut = f"Cut: the first {settings.max_result_chars} of {len(content)} characters. Ask for less."
        content, note = content[: settings.max_result_chars], f"{note} {cut}".strip()
    sendable = tuple(File(*file) for file in files[:_MOST_FILES] if 0 < len(file[1]) <= MAX_FILE_BYTES)
    sent = f"{len(sendable)} of {len(files)} files go to the user's chat." if files else ""
    content += "".join(f"\n[{remark}]" for remark in (note, sent) if remark)
    return Result(content, value=value, is_partial=bool(note), files=sendable)
