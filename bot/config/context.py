"""Checks the tools that `bot.context` names."""

from collections.abc import Iterator

from bot.config.schema import Settings
from tools.mistakes import Mistake, suggestion
from tools.registry import Toolbox
from tools.settings import EVERYONE, Effect


def context_mistakes(settings: Settings, toolbox: Toolbox) -> Iterator[Mistake]:
    reads = {name: tool for name, tool in toolbox.tools.items() if tool.effect is Effect.READ}
    for name in settings.bot.context:
        if name not in toolbox.tools and settings.mcp_servers:
            continue  # a server may yet list it
        if not (tool := reads.get(name)):
            yield Mistake("bot.context", f'names "{name}", which is not a read tool; {suggestion(name, reads)}')
        elif needed := tool.schema["required"]:
            fix = "bind that to the user, or give it a default."
            yield Mistake("bot.context", f'names "{name}", which needs the argument {needed[0]}; {fix}')
        elif tool.settings.roles == []:
            fix = f'give it the roles of those for whom it is read, such as ["{EVERYONE}"].'
            yield Mistake("bot.context", f'names "{name}", which is open to nobody; {fix}')
