"""What a reply means: a result, a refusal, or no clear answer.

An error's body passes neither `select` nor `require`, so at most one short, plain sentence of it goes on.
"""

import re
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from tools.answers.judge import Judge
from tools.answers.large import SMALL_BYTES, now_or_later
from tools.answers.reasons import reason_in
from tools.answers.refusals import Asked, find_refusal
from tools.answers.text import from_xml, is_page
from tools.contract import Partial, WithFiles
from tools.decoding import decoded
from tools.errors import Broke, NotFound, Refused, ToolError
from tools.kinds.http.graphql import Document
from tools.kinds.http.secrets import Secrets
from tools.kinds.http.settings import Settings
from tools.kinds.http.transport import Reply
from tools.values import from_json

_LONGEST_ERROR = 100_000  # bytes of a body in which a reason is looked for
_GAVE_UP_WAITING = (408, 499)  # a proxy timed out, and the service behind it may still be working
_NOT_FOUND = (404, 410)
_MULTI_STATUS = 207
_FAILED_PART = re.compile(rb"<(?:[\w.-]+:)?status[^<>]*>\s*HTTP/[\d.]+ ([45]\d\d)")
_BINARY = ("image/", "audio/", "video/", "application/pdf", "application/zip")


class ReplyReader:
    def __init__(self, settings: Settings, secrets: Secrets) -> None:
        self._settings = settings
        self._secrets = secrets
        fixed = [settings.json_body, settings.form, settings.multipart, settings.query, settings.variables]
        self._judge = Judge(settings, settings.url, fixed=fixed, secrets=secrets.suspects)
        self._document = Document(settings.graphql) if settings.graphql else None
        self._needs_json = bool(settings.graphql or settings.error or settings.select)

    def result(self, reply: Reply, values: Mapping[str, Any], token: str = "") -> Any:
        if not 200 <= reply.status < 300:
            raise self._failure(reply, self._secrets.hide(reply.body[:_LONGEST_ERROR], token), values)
        if reply.status == _MULTI_STATUS and self._judge.writes and not self._settings.success:
            self._refuse_failed_parts(reply)
        if self._settings.send_as:
            return self._file(self._settings.send_as.text(values), reply, self._secrets.hide(reply.body, token), values)
        if reply.cut and not reply.content_type.startswith(_BINARY) and (_says_json(reply) or self._needs_json):
            detail = f"The reply is over max_response_bytes ({self._settings.max_response_bytes})."
            raise Broke("The service's answer is too large to read; ask for less.", detail)
        return now_or_later(partial(self._read, reply, values, token), len(reply.body))

    def _refuse_failed_parts(self, reply: Reply) -> None:
        """WebDAV lists what became of each part. Only PROPPATCH does all of them or none."""
        if self._settings.method not in ("PROPFIND", "REPORT") and (failed := _FAILED_PART.search(reply.body)):
            kind = Refused if self._settings.method == "PROPPATCH" else Broke
            raise kind(f"The service refused a part of the request (HTTP {failed[1].decode()}).", "It answered 207.")

    def _read(self, reply: Reply, values: Mapping[str, Any], token: str) -> Any:
        content = self._content(reply, self._secrets.hide(reply.body, token))
        if self._document:
            return self._graphql(self._document, content, values)
        return self._judge.checked(content, values)

    def _file(self, name: str, reply: Reply, body: bytes, values: Mapping[str, Any]) -> Any:
        if reply.cut:
            raise Broke("The file is too large to send.", "The reply is over max_response_bytes.")
        start = _decode(reply, body[:SMALL_BYTES])
        if isinstance(start, str) and is_page(start) and not name.lower().endswith((".html", ".htm", ".svg", ".xls")):
            raise Broke("The service sent a web page in place of the file.", "It may be a log-in page.")
        if not isinstance(start, str) and (judged := self._judge.checked(start, values)) is not start:
            return judged
        return WithFiles.only(name, body)

    def _content(self, reply: Reply, body: bytes) -> Any:
        if not body or body.isspace():
            return {"http_status": reply.status}
        if reply.content_type.startswith(_BINARY):
            return {"http_status": reply.status, "content_type": reply.content_type, "note": "The file is not shown."}
        if reply.cut:
            cap = self._settings.max_response_bytes
            return Partial(_text(reply, body), f"Only the first {cap} bytes of the answer were read.")
        content = _decode(reply, body)
        # A log-in page in place of the API is no answer, though `success` may look for words in a page.
        wants_json = self._needs_json and not self._settings.success and isinstance(content, _Text)
        expected_json = _says_json(reply) or (wants_json and (reply.content_type == "text/html" or is_page(content)))
        if isinstance(content, _Text) and expected_json:
            raise Broke("The service's answer could not be read.", f"The reply ({reply.content_type}) is not JSON.")
        return str(content) if isinstance(content, _Text) else content

    def _failure(self, reply: Reply, body: bytes, values: Mapping[str, Any]) -> ToolError:
        status = reply.status
        detail = f"The service answered HTTP {status}."
        if status < 400:
            return Broke(f"The service answered with a redirect (HTTP {status}), which is not followed.", detail)
        if status == 407:
            return Refused("A proxy did not accept the bot's credentials (HTTP 407).", "A proxy answered HTTP 407.")
        if status == 401:
            return Refused("The service did not accept the bot's credentials (HTTP 401).", detail)
        content = _decode(reply, body)
        if isinstance(content, _Text):
            content = from_xml(content) or (content if reply.content_type == "text/plain" and status < 500 else None)
        # To a write that may be sent again, 409 can mean that its first copy is still running.
        # To a PUT it is WebDAV's plain refusal, as when the folder is missing.
        may_be_running = status == 409 and self._settings.idempotent and self._settings.method != "PUT"
        unclear = status >= 500 or status in _GAVE_UP_WAITING or may_be_running
        if unclear and not self._judge.nothing_changed(content):
            return Broke(self._with_reason(f"The service failed (HTTP {status})", content, values), detail)
        if status in _NOT_FOUND:
            words = "Nothing was found (HTTP 404 Not Found)" if status == 404 else "Nothing was found (HTTP 410 Gone)"
        elif status == 429:
            words = "The service is busy (HTTP 429); try again later"
        else:
            words = f"The service refused the request (HTTP {status})"
        kind = NotFound if status in _NOT_FOUND else Refused
        return kind(self._with_reason(words, content, values), detail)

    def _graphql(self, document: Document, result: Any, values: Mapping[str, Any]) -> Any:
        if not isinstance(result, dict) or not (result.get("errors") or isinstance(result.get("data"), dict)):
            raise Broke("The service's answer could not be read.", "The reply is not a GraphQL result.")
        refusal = document.refusal(result, self._judge.asked(values))
        if result.get("errors") and (stated := self._judge.stated_error(result)):
            # Unlike a mutation's own refusal, these may hold a stack trace, so they pass the check on reasons.
            message = self._judge.with_reason("The service reported an error", reason_in(stated), values)
            return self._judge.fail(result, Refused(message, "The GraphQL reply has errors."))
        return self._judge.settled(result, refusal, values)

    def _with_reason(self, words: str, content: Any, values: Mapping[str, Any]) -> str:
        # The error may describe someone else's record, and `require` cannot check an error.
        if self._judge.guards_result:
            return f"{words}."
        reason = reason_in(self._judge.stated_error(content)) or reason_in(content)
        nested = None if reason else find_refusal(content, Asked(writes=False))
        return self._judge.with_reason(words, nested.reason if nested else reason, values)


class _Text(str):
    """A body that is not JSON, as opposed to a JSON string."""


def _says_json(reply: Reply) -> bool:
    return reply.content_type.endswith("json") and not reply.content_type.endswith("ndjson")


def _text(reply: Reply, body: bytes) -> str:
    # JSON is UTF-8 unless it says otherwise, even where one of its values is a page with a meta tag.
    return decoded(body, reply.charset or ("utf-8" if reply.content_type.endswith("json") else None))


def _decode(reply: Reply, body: bytes) -> Any:
    text = _text(reply, body)
    # Many servers label JSON as text. Under that label, only objects and lists are parsed.
    if reply.content_type.endswith("json") or text.lstrip().startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            return from_json(text)
    return _Text(text)
