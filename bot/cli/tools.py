"""`nodbot tools`."""

from argparse import Namespace
from typing import Any

import orjson

from bot.cli.loading import config_without_key
from bot.cli.operator import config_without_model, database_if_any, person_for
from bot.cli.terminal import counted, one_line, show, tell
from tools.contract import JsonSchema, Tool


async def tools(arguments: Namespace) -> int:
    config = config_without_model(config_without_key(arguments.config))
    roles = config.role_names
    if arguments.user:
        async with database_if_any(config) as database:
            roles = (await person_for(config, database, arguments.user)).roles
    try:
        await config.toolbox.start()
        tool_set = config.tools_for(roles, private=True)
    finally:
        await config.toolbox.close()
    if arguments.json:
        sent = {offer.name: offer.schema for offer in tool_set.definitions}
        definitions = [_definition(tool, sent.get(tool.name, tool.schema)) for tool in tool_set.tools.values()]
        show(orjson.dumps(definitions, option=orjson.OPT_INDENT_2).decode())
    else:
        count = counted(len(tool_set.tools), "tool")
        cost = f"{count}; with the instructions, about {tool_set.tokens:,} tokens a request."
        show("\n\n".join([*map(_described, tool_set.tools.values()), cost]))
    for key, source in config.toolbox.sources.items():
        if not source.tools:
            tell(f"{key} has listed no tools; `nodbot check` says why.")
    return 0


def _definition(tool: Tool, schema: JsonSchema) -> dict[str, Any]:
    settings = tool.settings
    return {
        "name": tool.name,
        "description": tool.description,
        "parameters": schema,
        "effect": tool.effect,
        "roles": settings.roles,
        "groups": tool.in_groups,
        "approval": settings.approval and settings.approval.role,
        "defined_at": tool.key,
    }


def _described(tool: Tool) -> str:
    names = [name if name in tool.schema["required"] else f"[{name}]" for name in tool.schema["properties"]]
    approval = f", approval by {tool.settings.approval.role}" if tool.settings.approval else ""
    heading = f"{tool.name}({', '.join(names)})  {tool.effect}, for {', '.join(tool.settings.roles or ['any role'])}"
    return f"{one_line(heading)}{approval}\n    {' '.join(tool.description.split())}"
