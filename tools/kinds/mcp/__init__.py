"""The tools of an MCP server. They are writes unless the operator says otherwise, and stay listed while it is down."""

import hashlib
import logging
import re
from collections.abc import Iterator
from difflib import get_close_matches

from mcp import types

from tools.assembly import assemble
from tools.contract import JsonSchema, Source, Tool, ToolContext
from tools.kinds.mcp.action import Remote
from tools.kinds.mcp.link import Link
from tools.kinds.mcp.settings import Settings
from tools.kinds.mcp.transports import transport_of
from tools.mistakes import ConfigError, Mistake, collecting, mistake, suggestion
from tools.schema_dialects import as_2020_12
from tools.schemas import Unusable, pointed_at
from tools.validation import validator_for

__all__ = ["Settings", "build"]

log = logging.getLogger(__name__)

WAIT_AT_START = 10


class Server(Source):
    def __init__(self, name: str, settings: Settings, context: ToolContext) -> None:
        self._name, self._settings, self._context = name, settings, context
        self._link = Link(name, transport_of(settings, context), settings.start_seconds, self._adopt)
        self._listings: dict[str, types.Tool] | None = None
        self._mistakes: list[Mistake] = []

    async def start(self) -> None:
        self._context.cleanup.push_async_callback(self._link.close)
        self._link.start()
        await self._link.answers(within=WAIT_AT_START)

    async def probe(self) -> None:
        await self._link.ensure_up(within=self._settings.start_seconds + WAIT_AT_START)
        if self._mistakes:
            raise ConfigError(*self._mistakes)

    def access_mistakes(self) -> Iterator[Mistake]:
        """Who may use its tools can be checked before the server has listed any."""
        settings = self._settings
        for name in settings.include if settings.include is not None else ["", *settings.tools]:
            found: list[Mistake] = []
            with collecting(found):
                self._tool(types.Tool(name=name, input_schema={"type": "object"}))
            under = f"tools.{name}." if name in settings.tools else ""
            yield from (Mistake(under + one.key, one.problem) for one in found if one.key in ("roles", "approval.role"))

    def _adopt(self, listed: list[types.Tool]) -> None:
        """A tool whose settings do not fit it is left out, and the others are kept."""
        if (listings := {one.name: one for one in listed}) == self._listings:
            return
        self._listings, self._mistakes = listings, list(self._unknown_names(listings))
        tools: dict[str, Tool] = {}
        for name in sorted(listings.keys() - self._perhaps_meant(listings)):  # a steady order, for prompt caches
            if self._settings.include is None or name in self._settings.include:
                with collecting(self._mistakes, f"tools.{name}"):
                    tool = self._tool(listings[name])
                    if tools.setdefault(tool.name, tool) is not tool:
                        raise mistake("", f'would be a second tool named "{tool.name}"; leave one out of include.')
        self.tools = tools
        for one in self._mistakes:
            log.warning("mcp_servers.%s.%s", self._name, one)

    def _tool(self, listing: types.Tool) -> Tool:
        hinted_read = bool(listing.annotations and listing.annotations.read_only_hint)
        settings = self._settings.for_tool(listing.name, hinted_read=hinted_read)
        action = Remote(
            listing,
            _parameters(listing),
            settings,
            self._link,
            lambda: (self._listings or {}).get(listing.name) == listing,
        )
        name = _acceptable(f"{self._name}_{listing.name}")
        return assemble(name, settings, action, self._context, key=f"mcp_servers.{self._name}.tools.{listing.name}")

    def _perhaps_meant(self, listings: dict[str, types.Tool]) -> set[str]:
        """Tools whose name seems misspelt in the config. They are withheld, since their rules would not apply."""
        configured = self._settings.tools.keys()
        others = listings.keys() - configured
        return {guess for name in configured - listings.keys() for guess in get_close_matches(name, others, n=1)}

    def _unknown_names(self, listings: dict[str, types.Tool]) -> Iterator[Mistake]:
        for key in ("include", "read", "tools"):
            for name in getattr(self._settings, key) or ():
                if name not in listings:
                    yield Mistake(key, f'names "{name}", which the server lacks; {suggestion(name, listings)}')


def _parameters(listing: types.Tool) -> JsonSchema:
    try:
        schema = as_2020_12(listing.input_schema)
        followed = set()
        while (reference := schema.pop("$ref", None)) and reference not in followed:  # parameters stand at the top
            followed.add(reference)
            if isinstance(target := pointed_at(schema, reference), dict):
                schema = _joined(target, schema)
        validator_for(schema)
    except Unusable as problem:
        raise mistake("", f"{problem}; leave it out of include.") from None
    except Exception as error:  # such as a pattern that no engine compiles; the server's other tools still work
        raise mistake("", f"has a schema that is not valid ({error}); leave it out of include.") from None
    return {key: value for key, value in schema.items() if key != "title"}


def _joined(target: JsonSchema, own: JsonSchema) -> JsonSchema:
    properties = target.get("properties", {}) | own.get("properties", {})
    required = list(dict.fromkeys([*target.get("required", []), *own.get("required", [])]))
    return target | own | {"properties": properties, "required": required}


def _acceptable(name: str) -> str:
    """As models take names: up to 64 letters, digits, _ and -."""
    simple = re.sub(r"[^A-Za-z0-9_-]", "_", name)
    if len(simple) <= 64 and name.isascii():
        return simple
    return f"{simple[:55]}_{hashlib.sha256(name.encode()).hexdigest()[:8]}"


def build(name: str, settings: Settings, context: ToolContext) -> Source:
    server = Server(name, settings, context)
    if found := dict.fromkeys(server.access_mistakes()):
        raise ConfigError(*found)
    return server
