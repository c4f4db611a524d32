"""Builds tools from config text, without the rest of the bot."""

import tomllib
from contextlib import asynccontextmanager

from tools.contract import Invocation, Noted, ToolContext
from tools.registry import Toolbox


def build(text, folder):
    tables = tomllib.loads(text)
    return Toolbox(tables, ToolContext(folder, tables.get("connections", {}), roles=frozenset({"admin", "manager"})))


@asynccontextmanager
async def opened(text, folder):
    toolbox = build(text, folder)
    await toolbox.start()
    try:
        yield toolbox
    finally:
        await toolbox.close()


async def run(toolbox, name, /, confirmation_id=None, **values):
    """A whole result comes without its note."""
    returned = await toolbox.tools[name].action.run(Invocation(values, confirmation_id))
    return returned.value if isinstance(returned, Noted) else returned
