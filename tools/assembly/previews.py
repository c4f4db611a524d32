"""A write's preview and lookups: the mistakes that lie between two tools, and whether they guard the write."""

from collections.abc import Iterator, Mapping

from tools.assembly.offers import own_offer_mistakes
from tools.assembly.paths import path_mistakes
from tools.contract import Tool
from tools.dependencies import identities_in
from tools.mistakes import Mistake, suggestion
from tools.settings import EVERYONE, Effect

UNSCOPED = (
    'offers the tool to "everyone", but it never asks who is calling; use the caller\'s identity (such as '
    "user.telegram_id) in bind or require, here or in its preview, or say unscoped = true if any stranger may reach "
    "any record."
)


def reader_mistakes(tool: Tool, tools: Mapping[str, Tool], *, complete: bool = True) -> Iterator[Mistake]:
    """Until servers have listed their tools, a reader may be missing."""
    yield from own_offer_mistakes(tool, tools, complete=complete)
    if not tool.readers:
        return
    reads = {name: other for name, other in tools.items() if other.effect is Effect.READ}
    found = [
        Mistake(key, f'is "{name}", which is not a read tool; {suggestion(name, reads)}')
        for key, name in tool.readers.items()
        if name not in reads and (complete or name in tools)
    ]
    found += path_mistakes(tool, reads)
    for key, name in tool.readers.items():
        if name in reads and (key == "preview" or not tool.settings.lookups[key.split(".")[1]].given):
            lacking = [one for one in reads[name].schema["required"] if one not in tool.schema["properties"]]
            fix = "give this tool a parameter of that name" + (
                "" if key == "preview" else ", or say its value in `with`"
            )
            found += [Mistake(key, f'is "{name}", which needs "{one}"; {fix}.') for one in lacking]
    if all(name in reads for name in tool.readers.values()) and lets_strangers_reach_anything(tool, reads):
        found.append(Mistake("roles", UNSCOPED))
    yield from (Mistake(f"{tool.key}.{one.key}", one.problem) for one in found)


def lets_strangers_reach_anything(tool: Tool, tools: Mapping[str, Tool]) -> bool:
    settings = tool.settings
    is_open = EVERYONE in (settings.roles or ()) and not (settings.unscoped or tool.action.harmless)
    return is_open and not (_asks_who(tool) or any(_guarding_readers(tool, tools)))


def _asks_who(tool: Tool) -> bool:
    return bool(tool.action.identities or identities_in(tool.dependencies.paths(tool.dependencies.guards)))


def _guarding_readers(tool: Tool, tools: Mapping[str, Tool]) -> Iterator[bool]:
    """A read that asks who is calling guards the write only if it is about the same record.

    So the write must rely on its result, or give it an argument and stop when it finds nothing.
    """
    settings, needs = tool.settings, tool.dependencies
    relied_on = {path[0] for path in needs.paths(needs.guards)}

    def shares_an_argument(reader: Tool) -> bool:
        return bool(reader.schema["properties"].keys() & tool.schema["properties"].keys())

    if (reader := tools.get(settings.preview or "")) and _asks_who(reader):
        yield "preview" in relied_on or shares_an_argument(reader)
    for name, lookup in settings.lookups.items():
        paths = needs.paths(lookup.expressions().values())
        if (reader := tools.get(lookup.tool)) and (_asks_who(reader) or identities_in(paths)):
            is_given = (
                any(path[0] in ("args", "preview") for path in paths) if lookup.given else shares_an_argument(reader)
            )
            yield name in relied_on or (is_given and needs.must_find(name))
