"""The ways in which a Bot API call can fail."""

from typing import Any


class ApiError(Exception):
    """A refusal in Telegram's format. Keywords, such as `retry_after`, become its `parameters`."""

    def __init__(self, code: int, description: str, **parameters: int) -> None:
        super().__init__(description)
        self.code = code
        self.description = description
        self.parameters = parameters

    def payload(self) -> dict[str, Any]:
        body = {"ok": False, "error_code": self.code, "description": self.description}
        return body | {"parameters": self.parameters} if self.parameters else body


class CutConnection(Exception):
    """Raised by an `intercept` hook to drop the connection with no answer."""


def bad_request(reason: str) -> ApiError:
    return ApiError(400, f"Bad Request: {reason}")
