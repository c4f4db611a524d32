"""The bot's own tools, such as setting a reminder.

They reach nothing outside the bot and only the caller's own rows, so they need no card. They pass the gate like any
other, and take effect in the transaction that stores their result, so a crash cannot repeat them.
"""

from abc import abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from bot.runtime.access import ANYONE, Audiences
from tools.assembly import assemble
from tools.contract import Action, Invocation, Tool, ToolContext
from tools.settings import EVERYONE, Effect, ToolSettings

if TYPE_CHECKING:
    from bot.gate.gate import Gate
    from bot.runtime.transactions import LockedConversation


class BuiltinAction(Action):
    effect = Effect.LOCAL
    harmless = True

    async def prepare(self, gate: "Gate", arguments: dict[str, Any]) -> Any:
        """Slow work, outside the transaction. May raise a ToolError, such as IdentityNeeded."""
        return None

    @abstractmethod
    async def apply(self, chat: "LockedConversation", arguments: dict[str, Any], prepared: Any) -> Any:
        """Returns the model's result. May raise Refused, but only before it has changed anything."""

    async def audiences(self, chat: "LockedConversation") -> Audiences:
        """Those of the stored things that its result tells of."""
        return ANYONE

    async def run(self, invocation: Invocation) -> Any:
        raise TypeError("one of the bot's own tools works only within a conversation")


@dataclass(frozen=True, slots=True)
class Prepared:
    action: BuiltinAction
    arguments: dict[str, Any]
    prepared: Any


def builtin_tool(name: str, title: str, action: BuiltinAction, context: ToolContext, *, groups: bool = False) -> Tool:
    settings = ToolSettings(title=title, roles=[EVERYONE], groups=groups, show_results="nobody")
    return assemble(name, settings, action, context, key=name)
