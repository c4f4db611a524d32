"""Finds a refusal in JSON, by the conventions that APIs share.

An object is either an envelope, whose status describes the request, or a record, whose status is just data. A read may
return any record. If a write returns a record that shows a failure, its outcome is unknown, unless the request itself
asked for that status or the record shows the requested edit.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from tools.answers import words
from tools.answers.reasons import reason_in

_DEEPEST = 5
_FALSE = frozenset({"false", "0", "no", "n"})


@dataclass(frozen=True, slots=True)
class Refusal:
    reason: str
    certain: bool  # that nothing changed


@dataclass(frozen=True, slots=True)
class Asked:
    writes: bool
    sent: frozenset[str] = frozenset()  # the request's values, as `words.spelled` gives them
    name: str = ""  # what the call is named, such as /requests/{id}/reject
    edits: bool = False  # it sets fields of a record, as PUT and PATCH do


def find_refusal(content: Any, asked: Asked, depth: int = 0, *, in_payload: bool = False) -> Refusal | None:
    if depth > _DEEPEST:
        return None
    if isinstance(content, list) and asked.writes:
        return of_several([find_refusal(item, asked, depth + 1, in_payload=in_payload) for item in content])
    if not isinstance(content, dict):
        return None
    answer = _Object(content, asked)
    if not asked.writes and answer.is_found_record():
        return None
    if found := answer.stated() or answer.failed_state() or (None if in_payload else answer.implied()):
        return found
    for inner, is_payload in answer.inner():
        if found := find_refusal(inner, asked, depth + 1, in_payload=in_payload or is_payload):
            return replace(found, certain=found.certain and not (answer.is_record or answer.flags & {"true"}))
    found = answer.refused_item(depth + 1) if asked.writes else None
    return found and replace(found, certain=False)


def of_several(outcomes: Sequence[Refusal | None]) -> Refusal | None:
    """Of a batch, nothing changed only if every part was refused."""
    first = next(filter(None, outcomes), None)
    return first and Refusal(first.reason, all(one and one.certain for one in outcomes))


def _failed_request(item: dict[str, Any]) -> Refusal | None:
    """A batch of HTTP requests gives each one's status and body."""
    status = item.get("status", item.get("httpStatusCode"))
    has_failed = "body" in item and isinstance(status, int) and 400 <= status < 600
    return Refusal(reason_in(item["body"]), certain=False) if has_failed else None


def _failed_validation(item: dict[str, Any]) -> Refusal | None:
    errors = [value for name, value in item.items() if words.bare(name) in words.VALIDATION_ERRORS and is_error(value)]
    return Refusal(reason_in(errors), certain=False) if errors else None


def is_error(value: Any, depth: int = 0) -> bool:
    """False for what an error field holds when all is well: null, 0, "none", [], {"code": 0}."""
    if isinstance(value, list):
        return depth > _DEEPEST or any(is_error(item, depth + 1) for item in value)
    if isinstance(value, dict):
        if words.is_fine(value.get("code", "…")) and words.sounds_good(reason_in(value)):
            return False
        told = [one for name, one in value.items() if words.bare(name) not in ("logid", "requestid", "traceid")]
        return is_error(told, depth)
    return not words.is_fine(value)


def shows_trouble(content: Any, depth: int = 0) -> bool:
    """Whether an error's code or message says that the service broke, or has not finished."""
    if isinstance(content, list):
        return depth < _DEEPEST and any(shows_trouble(item, depth + 1) for item in content[:20])
    if isinstance(content, dict):
        told = [one for name, one in content.items() if words.bare(name) in _OUTCOME_FIELDS]
        return shows_trouble(told, depth) if depth < _DEEPEST else False
    return words.is_trouble(content)


def _is_records_state(state: str) -> bool:
    """Such as "shipped" or "failed". "ok", "error" and "404" are states of the request."""
    if words.OUTCOME_STATE.fullmatch(state) or state in words.DECLINED_STATES:
        return True
    is_requests = words.is_fine(state) or words.FAILED_STATE.fullmatch(state) or words.sounds_bad(state)
    return not (is_requests or state.lstrip("-").isdecimal())


_OUTCOME_FIELDS = words.ERRORS.union(
    words.ERROR_CODES, words.STATES, words.MESSAGES, ("extensions", "value", "typename")
)


class _Object:
    def __init__(self, content: dict[str, Any], asked: Asked) -> None:
        self._content, self._asked = content, asked
        self._fields = fields = {words.bare(name): value for name, value in content.items()}
        self._is_rpc = "jsonrpc" in fields or {"result", "error"} <= fields.keys() <= {"id", "result", "error"}
        flags = (name for name in fields.keys() & words.FLAGS if name != "succeeded" or type(fields[name]) is not int)
        self.flags = {words.spelled(fields[name]) for name in flags}  # succeeded: 0 is a count
        self._own = [name for name in fields if name not in words.ENVELOPE and fields[name] not in (None, "", [], {})]
        self._has_id = not self._is_rpc and not words.IDS.isdisjoint(self._own)
        self.is_record = self._has_id or (len(self._own) > 1 and not self._is_envelope())

    def _is_envelope(self) -> bool:
        names = self._fields.keys()
        return self._is_rpc or bool(names & {"errcode", "returncode", "subcode"}) or {"code", "msg"} <= names

    def is_found_record(self) -> bool:
        """For a read, a key or a status is enough to make it a record: {"order_id": 7, "error": "card declined"}."""
        if self.is_record:
            return True
        if self._is_envelope():
            return False
        state = self._fields.get("status", self._fields.get("state"))
        has_state = isinstance(state, str) and _is_records_state(words.spelled(state))
        has_key = any(map(words.KEY.fullmatch, self._own))
        return (has_state and has_key) if self.flags & _FALSE else (has_state or has_key)

    def _shows_edit(self) -> bool:
        """The record holds a value that the edit sent, so the edit worked, whatever the record's status."""
        texts = (self._fields[name] for name in self._own if not words.KEY.fullmatch(name))
        return self._asked.edits and self._has_id and any(map(self._was_sent, texts))

    def stated(self) -> Refusal | None:
        """A flag that is false, or an error field that holds an error."""
        fields = self._fields
        if not self._asked.writes and self._own and not (reason_in(self._content) or fields.keys() & words.ERROR_CODES):
            return None  # such as {"sku": "A", "ok": false}, which answers the question
        if self.flags & _FALSE:
            may_be_a_count = self._has_id and "0" in self.flags
            return self._refusal(self._errors(), certain=not (may_be_a_count or self._did_a_part()))
        if (errors := self._errors()) and (self._asked.writes or self._is_envelope() or not self._has_payload()):
            doubt = self._has_id or "true" in self.flags or self._did_a_part() or self._has_payload()
            by_convention = any(name.endswith("usererrors") and is_error(value) for name, value in fields.items())
            return self._refusal(errors, certain=by_convention or not doubt)
        not_done = not self.is_record and any(fields.get(name) is False for name in words.PAST_VERBS)
        sent_away = any("login" in words.spelled(fields[name]) for name in fields if name.startswith("redirect"))
        if self._asked.writes and (not_done or sent_away or (not self._has_id and is_error(fields.get("failed")))):
            return self._refusal([], certain=False)
        return None

    def _errors(self) -> list[Any]:
        fields = self._fields
        codes = fields.keys() & words.ERROR_CODES
        # Beside errcode 0, errmsg is only a remark.
        names = words.ERRORS | (codes if any(fields[name] is not None for name in codes) else words.ERROR_TEXTS)
        return [
            value
            for name, value in fields.items()
            if name in names or (name.endswith("errors") and isinstance(value, list))
            if is_error(value) and not (self.is_record and self._was_sent(value))
        ]

    def failed_state(self) -> Refusal | None:
        """A status such as "failed". "cancelled" does not count, since a successful cancellation returns it."""
        if words.ERROR_TYPE.search(str(self._content.get("__typename", ""))) and not self._has_id:
            return self._refusal([], certain=True, otherwise=self._content["__typename"])
        if not self._has_id and any(self._fields.get(name) == "error" for name in words.KINDS):
            return None if self._was_sent("error") else self._refusal([], certain=not self.is_record)
        for name, value in self._fields.items():
            if name not in words.STATES or self._was_sent(value) or self._shows_edit():
                continue
            state = words.spelled(value)
            declined = state in words.DECLINED_STATES and not self._was_asked_for(state)
            if not (declined or words.FAILED_STATE.fullmatch(state) or value is False):
                continue
            if self._asked.writes and value is False:  # which may also be a record's switch
                if not self.is_record:
                    return self._refusal([], certain=words.sounds_bad(reason_in(self._content)))
            elif self._asked.writes:
                return self._refusal([], certain=not (self._has_id or self._did_a_part()), otherwise=str(value))
            elif not self._own and (state in ("error", "fail") or reason_in(self._content)):
                return self._refusal([], certain=True)
        return None

    def implied(self) -> Refusal | None:
        """A code and a message. APIs differ on which number means success, so the message decides where it can."""
        fields = self._fields
        if self.is_record or any(fields.get(name) is True for name in words.FLAGS):
            return None
        is_captioned = fields.keys() & words.CAPTIONS and not fields.keys() & {"msg", "message", "detail"}
        if is_captioned and not isinstance(fields.get("status"), int):
            return None
        message = "" if self._was_sent(said := reason_in(self._content)) else said
        for state in filter(self._was_asked_for, ("declined", "rejected")):  # "Invitation declined"
            message = message.replace(state, "")
        codes = {name: words.spelled(value) for name, value in fields.items() if name in words.CODES}
        odd = [code for name, code in codes.items() if self._is_odd(name, code)]
        numbers = [code for code in odd if code.lstrip("-").isdecimal()]
        if odd and words.is_trouble(message) and self._asked.writes:
            return self._refusal([], certain=False)
        if any(words.is_fine(fields.get(name) or "…") for name in ("msg", "message")):
            return None
        bad_message = words.sounds_bad(message)
        like_http = any(code[0] in "45" and (len(code) == 3 or "msg" in fields) for code in numbers)
        bad_code = like_http or any(words.sounds_bad(code) for code in odd)
        if (bad_code and (message or not self._own)) or (numbers and bad_message):
            doubt = self._has_payload() or words.has_good_word(message)
            return self._refusal([], certain=not doubt, otherwise=odd[0])
        if words.sounds_good(message) or (codes == {"status": "1"} and words.has_past_verb(message)):
            return None
        if self._has_payload() or (not self._asked.writes and (self._own or fields.get("data") is not None)):
            return None
        plainly_a_code = "msg" in fields or codes.keys() - {"code", "status"} or "-1" in numbers
        if numbers and (plainly_a_code or (message and self._asked.writes and ("code" in codes or not self._own))):
            return self._refusal([], certain=False, otherwise=numbers[0])
        if message and self._asked.writes and not self._own and any(map(words.ERROR_LIKE_CODE.fullmatch, odd)):
            return self._refusal([], certain=False)
        # To some APIs, code 0 is the failure.
        says_fine = "errcode" in fields or any(code not in ("0", *odd) for code in codes.values())
        says_fine |= fields.get("error") is False
        if bad_message and self._asked.writes and not (self._own or says_fine):
            return self._refusal([], certain=False)
        return None

    def _is_odd(self, name: str, code: str) -> bool:
        is_state = name == "status" and not code.lstrip("-").isdecimal()
        return not (is_state or code in ("…", "true") or words.is_fine(code) or self._was_sent(self._fields[name]))

    def inner(self) -> Iterator[tuple[Any, bool]]:
        """The parts that may hold the real answer, and whether each is a payload."""
        for name, value in self._fields.items():
            if self._has_id or not isinstance(value, dict | list):
                continue
            if name in words.WRAPPERS or name.endswith("response"):
                yield value, False
            elif self._asked.writes and (name in words.PAYLOADS or name.endswith("result") or self._is_subject(name)):
                yield value, not self._is_rpc

    def refused_item(self, depth: int) -> Refusal | None:
        """In a batch, any refusal of an item counts. A record's lists may hold its history, such as failed payments."""
        is_batch = all(isinstance(self._fields[name], list) or self._is_count(name) for name in self._own)
        for name, items in self._fields.items():
            if is_batch and words.FAILURE_COUNT.fullmatch(name) and self._is_count(name) and is_error(items):
                return Refusal("", certain=False)
            for item in items if isinstance(items, list) else ():
                if not isinstance(item, dict):
                    continue
                found = _failed_validation(item)
                if is_batch or name in ("results", "responses"):
                    found = found or _failed_request(item) or find_refusal(item, self._asked, depth, in_payload=True)
                if found:
                    return found
        return None

    def _is_count(self, name: str) -> bool:
        is_named = name in words.PAST_VERBS or name == "failed" or words.COUNT.fullmatch(name)
        return bool(is_named) and words.spelled(self._fields[name]).isdecimal()

    def _is_subject(self, name: str) -> bool:
        """The only field, or the one that the call is named after: "refund" beside "order"."""
        is_named = not {name, f"{name}s"}.isdisjoint(re.split(r"[\W_]", self._asked.name))
        return self._own == [name] or (is_named and isinstance(self._fields[name], dict))

    def _was_asked_for(self, state: str) -> bool:
        return words.DECLINED_STATES[state] in self._asked.name

    def _was_sent(self, value: Any) -> bool:
        return self._asked.writes and isinstance(value, str) and words.spelled(value) in self._asked.sent

    def _has_payload(self) -> bool:
        payloads = (self._fields.get(name) for name in words.PAYLOADS)
        filled = (one for one in payloads if isinstance(one, dict | list) and one)
        # WordPress repeats the HTTP status in `data`.
        return any(isinstance(one, list) or one.keys() - {"status"} for one in filled)

    def _did_a_part(self) -> bool:
        return any(
            self._fields.get(name) for name in words.PAST_VERBS | {"succeeded", "successcount"} if not self._has_id
        )

    def _refusal(self, errors: list[Any], *, certain: bool, otherwise: str = "") -> Refusal:
        nested = [one for one in errors if isinstance(one, dict | list)]
        reason = reason_in(nested) or reason_in(self._content) or reason_in(errors) or otherwise
        return Refusal(reason, certain and not (shows_trouble(self._content) or shows_trouble(errors)))
