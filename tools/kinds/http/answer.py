"""What a reply means: a result, a refusal, or no clear answer.

An error's body passes neither `select` nor `require`, so at most one short, plain sentence of it goes on.
"""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import orjson
from jmespath.exceptions import JMESPathError

from tools.contract import Partial, WithFiles
from tools.errors import Broke, NotFound, Refused, ToolError
from tools.kinds.http.secrets import Secrets
from tools.kinds.http.settings import Settings
from tools.kinds.http.transport import Reply
from tools.settings import Effect

_REASON_FIELDS = ("message", "error_description", "error", "errors", "detail", "reason", "msg", "title")
_GAVE_UP_WAITING = (408, 499)  # proxies say these while the service behind them works on
_NOT_FOUND = (404, 410)
_BINARY = ("image/", "audio/", "video/", "application/pdf", "application/zip")


class Interpreter:
    def __init__(self, settings: Settings, secrets: Secrets) -> None:
        self._settings = settings
        self._secrets = secrets
        self._writes = settings.effect is not Effect.READ
        self._needs_json = bool(settings.graphql or settings.error or settings.select)
        self._guards_result = any("result" in rule.that.roots for rule in settings.require)

    def result(self, reply: Reply, values: Mapping[str, Any], token: str = "") -> Any:
        body = self._secrets.hide(reply.body, token)
        if not 200 <= reply.status < 300:
            raise self._failure(reply, body, values)
        if self._settings.send_as:
            if reply.cut:
                raise Broke("The file is too large to send.", "The reply is over max_response_bytes.")
            return WithFiles.only(self._settings.send_as.text(values), body)
        result = self._content(reply, body)
        if self._settings.graphql:
            self._check_graphql(result, values)
        return result

    def _content(self, reply: Reply, body: bytes) -> Any:
        if not body or body.isspace():
            return {"http_status": reply.status}
        if reply.content_type.startswith(_BINARY):
            return {"http_status": reply.status, "content_type": reply.content_type, "note": "The file is not shown."}
        says_json = reply.content_type.endswith("json") and not reply.content_type.endswith("ndjson")
        if reply.cut:
            cap = self._settings.max_response_bytes
            if says_json or self._needs_json:
                detail = f"The reply is over max_response_bytes ({cap})."
                raise Broke("The service's answer is too large to read; ask for less.", detail)
            return Partial(_text(reply, body), f"Only the first {cap} bytes of the answer were read.")
        content = _decode(reply, body)
        # A login page in place of the API must not count as a write that went through.
        expected_json = says_json or (self._needs_json and reply.content_type == "text/html")
        if isinstance(content, _Text) and expected_json:
            raise Broke("The service's answer could not be read.", f"The reply ({reply.content_type}) is not JSON.")
        return str(content) if isinstance(content, _Text) else content

    def _failure(self, reply: Reply, body: bytes, values: Mapping[str, Any]) -> ToolError:
        status = reply.status
        detail = f"The service answered HTTP {status}."
        if status < 400:
            return Broke(f"The service answered with a redirect (HTTP {status}), which is not followed.", detail)
        # To a write that may be sent again, 409 can mean that its first copy is still running.
        if status >= 500 or status in _GAVE_UP_WAITING or (status == 409 and self._settings.idempotent):
            return Broke(f"The service failed (HTTP {status}).", detail)
        if status in (401, 407):
            return Refused(f"The service did not accept the bot's credentials (HTTP {status}).", detail)
        content = _decode(reply, body)
        if isinstance(content, _Text) and reply.content_type != "text/plain":
            content = None
        if status in _NOT_FOUND:
            words = "Nothing was found (HTTP 404 Not Found)" if status == 404 else "Nothing was found (HTTP 410 Gone)"
        elif status == 429:
            words = "The service is busy (HTTP 429); try again later"
        else:
            words = f"The service refused the request (HTTP {status})"
        kind = NotFound if status in _NOT_FOUND else Refused
        return kind(self._with_reason(words, self._stated_error(content) or content, values), detail)

    def _check_graphql(self, result: Any, values: Mapping[str, Any]) -> None:
        if not isinstance(result, dict) or not (result.get("errors") or isinstance(result.get("data"), dict)):
            raise Broke("The service's answer could not be read.", "The reply is not a GraphQL result.")
        stated = self._stated_error(result)
        if errors := result.get("errors"):
            # With a `data` key, even null, the mutation had started when the error came.
            kind = Broke if self._writes and "data" in result and not stated else Refused
            message = self._with_reason("The service reported an error", stated or errors, values)
            raise kind(message, "The GraphQL reply has errors.")
        refusals = [_user_errors(payload) for payload in result["data"].values()]
        if any(refusals) and not stated:
            kind = Refused if all(refusals) else Broke
            message = self._with_reason("The service refused the request", next(filter(None, refusals)), values)
            raise kind(message, "The GraphQL reply has userErrors.")

    def _stated_error(self, content: Any) -> Any:
        with suppress(JMESPathError):
            return self._settings.error.search(content) if self._settings.error else None
        return None

    def _with_reason(self, words: str, content: Any, values: Mapping[str, Any]) -> str:
        # Where only the result says who may see a record, an error may be about anybody's.
        reason = "" if self._guards_result else " ".join(_reason(content).split())
        return f"{words}: {reason}" if reason and self._secrets.fit_to_pass_on(reason, values) else f"{words}."


class _Text(str):
    """A body that is not JSON, as opposed to a JSON string."""


def _text(reply: Reply, body: bytes) -> str:
    try:
        return body.decode(reply.charset or "utf-8", "replace").removeprefix("\ufeff")
    except LookupError:
        return body.decode("utf-8", "replace")


def _decode(reply: Reply, body: bytes) -> Any:
    text = _text(reply, body)
    # Many servers label JSON as text. A bare 12.50 or 1e5 under that label is text all the same.
    if reply.content_type.endswith("json") or text.lstrip().startswith(("{", "[")):
        with suppress(orjson.JSONDecodeError):
            return orjson.loads(text)
    return _Text(text)


def _user_errors(payload: Any) -> Any:
    """By convention, a mutation turns a request down in `userErrors`, or a field such as `orderCancelUserErrors`."""
    fields = payload.items() if isinstance(payload, dict) else ()
    return next((errors for name, errors in fields if name.lower().endswith("usererrors") and errors), None)


def _reason(content: Any, depth: int = 0) -> str:
    if isinstance(content, str):
        return content
    if isinstance(content, list) and depth < 4:
        return "; ".join(filter(None, (_reason(item, depth + 1) for item in content[:3])))
    if isinstance(content, dict) and depth < 4:
        reason = next(filter(None, (_reason(content.get(name), depth + 1) for name in _REASON_FIELDS)), "")
        where = content.get("loc") or content.get("field")  # which argument it is about
        where = where[-1] if isinstance(where, list) else where
        return f"{where}: {reason}" if reason and isinstance(where, str) else reason
    return ""
