"""The two ways in which a call goes wrong. They differ in whether a write may have taken effect."""


class ToolError(Exception):
    """`message` reaches the model and the user, so it holds no secret, address or stack trace.

    `detail` is for the operator's log and audit, and holds no secret either.
    """

    def __init__(self, message: str, detail: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.detail = detail


class Refused(ToolError):
    """Certainly nothing changed: the call never started, or was turned down or rolled back."""


class NotFound(Refused):
    """There is no such record. Where a rule says whose a record is, the gate answers as for somebody else's."""


class InvalidArguments(Refused):
    """They do not fit the tool's schema, so the model can correct them and call again."""


class Broke(ToolError):
    """The call started and gave no clear answer. A write's outcome is unknown, as after any other exception."""
