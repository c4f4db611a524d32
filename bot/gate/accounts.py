"""The write that makes an account passes the gate only while the shop says that the person has none."""

from typing import TYPE_CHECKING, Any

from bot.gate.errors import IdentityNeeded
from bot.locales.words import phrase
from bot.runtime.config import ActiveConfig
from tools.contract import Tool
from tools.errors import Refused

if TYPE_CHECKING:
    from bot.gate.gate import Gate

ACCOUNT = "account"
_HAS_ONE = phrase("There is an account already, so no new one was made.")


class NoAccount(Refused):
    """The shop has answered, and has none for this phone or email."""


class AccountNeeded(IdentityNeeded):
    """The call can go on once the user has had an account made."""

    def __init__(self, message: str) -> None:
        Refused.__init__(self, f"{message} They can have one made in a private chat with the bot.")
        self.identity = ACCOUNT


def unmatched(by: str, ids: set[str], answer: Any, *, is_partial: bool) -> Refused:
    """An answer that was cut, or is only a text, does not show that there is no account."""
    kind = Refused if ids or is_partial or (isinstance(answer, str) and answer.strip()) else NoAccount
    return kind(f"{'Several accounts match' if ids else 'No account matches'} the user's {by}.")


def creating_tool(config: ActiveConfig) -> str | None:
    account = config.settings.identity.account
    return account.create if account else None


async def find(gate: "Gate") -> None:
    """Looks the account up for a call that needs it. If there is none, the refusal leads to making one."""
    try:
        await gate.look_up_account()
    except NoAccount as none:
        if not (tool := gate.tools.get(creating_tool(gate.config) or "")):
            raise
        if not tool.schema["required"]:
            raise AccountNeeded(none.message) from None
        advice = f"Call {tool.name} to make one, asking the user for what it needs. Then make this call again."
        raise Refused(f"{none.message} {advice}", none.detail) from None


async def refuse_unless_missing(gate: "Gate", tool: Tool) -> None:
    """For every write, at its card and at its tap. Several matches, or no answer, refuse it too."""
    if tool.name != creating_tool(gate.config):
        return
    user = gate.person.user
    is_linked = user.account is not None and user.account_found_at is None
    if not is_linked:
        try:
            await gate.look_up_account()
        except NoAccount:
            return
    raise Refused(_HAS_ONE)
