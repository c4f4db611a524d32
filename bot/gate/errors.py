"""How a call fails. Every error of a tool passes `as_tool_error`, so none needs its secrets hidden again."""

import asyncio
import logging

from bot.config.load import Config
from tools.contract import Tool
from tools.errors import Broke, Refused, ToolError

log = logging.getLogger(__name__)


class IdentityNeeded(Refused):
    """The call can go on once the user has proved this."""

    def __init__(self, identity: str) -> None:
        super().__init__(f"The user's {identity} is not verified; they can do that in a private chat with the bot.")
        self.identity = identity


def as_tool_error(config: Config, tool: Tool, raised: BaseException) -> ToolError:
    error: ToolError
    if isinstance(raised, ToolError):
        error = raised
    elif isinstance(raised, TimeoutError):
        error = Broke(f"The tool did not answer within {tool.settings.timeout_seconds:g} seconds.")
    elif isinstance(raised, asyncio.CancelledError):
        error = Broke("The call was interrupted before the tool answered.")
    else:
        log.error("the tool %s raised an exception", tool.name, exc_info=raised)
        error = Broke("The tool failed.", f"{type(raised).__name__}: {raised}"[:500])
    error.message, error.detail = config.secrets.hide(error.message), config.secrets.hide(error.detail)
    return error
