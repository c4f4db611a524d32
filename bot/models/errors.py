"""Why one attempt failed, and whether another could go better."""

import re
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

from bot.models.encoding import from_json, to_json
from bot.models.protocol import Failure
from storage.clock import system_clock

# Providers share no error codes, so these go by their words.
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
_PASSING = (408, 409, 425, 429)


class AttemptError(Exception):
    """Its text continues the model's name as a sentence."""

    def __init__(
        self, what: str, failure: Failure = Failure.UNAVAILABLE, *, status: int = 0, body: str = "", wait: float = 0
    ) -> None:
        super().__init__(what)
        self.failure = failure
        self.status = status  # 0 when the provider refused nothing
        self.body = body  # all that the provider said
        self.wait = wait  # seconds that it asked for


class Silence(AttemptError):
    pass


def refusal(status: int, body: bytes, headers: Mapping[str, str]) -> AttemptError:
    text = body.decode(errors="replace")
    return AttemptError(
        f"answered {status}: {_gist(body) or text}".removesuffix(": "),
        _failure(status, text),
        status=status,
        body=text,
        wait=_retry_after(headers),
    )


def error_event(error: Any) -> AttemptError:
    """An error inside a 200."""
    body = to_json(error)
    details = error if isinstance(error, dict) else {}
    status = 400 if details.get("type") == "invalid_request_error" else 500
    if isinstance(code := details.get("code"), int) and 400 <= code < 600:
        status = code
    text = body.decode()
    return AttemptError(f"reported an error: {_gist(body) or text}", _failure(status, text), status=status, body=text)


def _failure(status: int, text: str) -> Failure:
    if status in (401, 402) or _KEY.search(text):
        return Failure.KEY
    if status == 413 or (status != 429 and _OVERFLOW.search(text)):  # rate limits speak of tokens too
        return Failure.OVERFLOW
    if status in _PASSING or status >= 500 or _BAD_SAMPLE in text:
        return Failure.UNAVAILABLE
    return Failure.KEY if status == 403 else Failure.REQUEST


def _gist(body: bytes) -> str:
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
