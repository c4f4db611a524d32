"""Why one attempt failed, and whether another could go better."""

import re
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

from bot.models.encoding import from_json, to_json
from bot.models.protocol import Failure
from storage.clock import system_clock

# Providers share no error codes, so these match the text of the error.
_OVERFLOW = re.compile(
    r"context[_ ]length[_ ]exceeded|exceeds the context window|maximum context length|prompt is too long"
    r"|input token count|reduce the length|exceeded model token limit|range of input length|maximum prompt length"
    r"|exceeds the available context size|exceed_context_size|context size has been exceeded|exceed context limit"
    r"|request_too_large|longer than the maximum model length",
    re.IGNORECASE,
)
_KEY = re.compile(
    r"insufficient_quota|credit balance is too low|api key not valid|pass a valid api key|api key expired"
    r"|authentication_error|invalid_api_key",
    re.IGNORECASE,
)
_BAD_SAMPLE = "tool_use_failed"  # Groq answers 400 when its model writes a malformed call
_TRANSIENT = (408, 409, 425, 429)


class AttemptError(Exception):
    """Its text completes a sentence that starts "The model NAME at HOST"."""

    def __init__(
        self, what: str, failure: Failure = Failure.UNAVAILABLE, *, status: int = 0, body: str = "", wait: float = 0
    ) -> None:
        super().__init__(what)
        self.failure = failure
        self.status = status  # the HTTP status of a refusal, otherwise 0
        self.body = body  # the provider's whole response
        self.wait = wait  # Retry-After, in seconds
        self.input_tokens = 0  # the server's count, when it replied but the reply was unusable


class StreamTimeout(AttemptError):
    pass


def refusal(status: int, body: bytes, headers: Mapping[str, str]) -> AttemptError:
    return _provider_error(f"answered {status}", status, body, _retry_after(headers))


def error_event(error: Any) -> AttemptError:
    """An error event in a stream whose HTTP status was 200."""
    details = error if isinstance(error, dict) else {}
    status = 400 if details.get("type") == "invalid_request_error" else 500
    if isinstance(code := details.get("code"), int) and 400 <= code < 600:
        status = code
    return _provider_error("reported an error", status, to_json(error))


def _provider_error(what: str, status: int, body: bytes, wait: float = 0) -> AttemptError:
    text = body.decode(errors="replace")
    explanation = f"{what}: {_error_message(body) or text}".removesuffix(": ")
    return AttemptError(explanation, _failure(status, text), status=status, body=text, wait=wait)


def _failure(status: int, text: str) -> Failure:
    if status in (401, 402) or _KEY.search(text):
        return Failure.KEY
    if status == 413 or (status != 429 and _OVERFLOW.search(text)):  # rate limits speak of tokens too
        return Failure.OVERFLOW
    if status in _TRANSIENT or status >= 500 or _BAD_SAMPLE in text:
        return Failure.UNAVAILABLE
    return Failure.KEY if status == 403 else Failure.REQUEST


def _error_message(body: bytes) -> str:
    with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
        error = from_json(body)
        error = error[0] if isinstance(error, list) else error
        error = error.get("error", error)
        return str(error if isinstance(error, str) else error["message"])
    return ""


def _retry_after(headers: Mapping[str, str]) -> float:
    with suppress(KeyError, ValueError):
        return max(0, float(headers["retry-after-ms"]) / 1000)
    with suppress(KeyError, ValueError):
        return max(0, float(headers["retry-after"]))
    with suppress(KeyError, ValueError):
        return max(0, parsedate_to_datetime(headers["retry-after"]).timestamp() - system_clock())
    return 0
