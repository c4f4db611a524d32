"""What a kind of tool provides, and the finished Tool that the gate works with.

A kind is a module of `tools.kinds` with a `Settings` class, which extends ToolSettings, and a function
`build(settings, context) -> Action`. A source of many tools has `build(name, settings, context) -> Source` instead.
Building reaches no network, and raises ConfigError with keys relative to the tool's own table.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from tools.dependencies import Dependencies, identities_in
from tools.files import OpenFile, no_files
from tools.mistakes import mistake, suggestion
from tools.schemas import JsonSchema as JsonSchema
from tools.settings import Effect, ToolSettings
from tools.validation import Validator

MAX_FILE_BYTES = 20_000_000
Shared = TypeVar("Shared")


@dataclass(frozen=True, slots=True)
class Invocation:
    values: Mapping[str, Any]  # checked arguments, their defaults, and bound values; an optional one may be absent
    confirmation_id: str | None = None  # set for a write: its idempotency key
    open_file: OpenFile = no_files  # gives the content of an argument that is a file


@dataclass(frozen=True, slots=True)
class Partial:
    """A result that a cap has cut. Rules see `value` in its usual shape, and the model is also told `note`."""

    value: Any
    note: str


@dataclass(frozen=True, slots=True)
class Noted(Partial):
    """As Partial, but nothing is missing from `value`. The note says more, such as why a search found nothing."""


@dataclass(frozen=True, slots=True)
class WithFiles:
    """A result that comes with files. They go to the user, once every rule has passed, and never to the model."""

    value: Any
    files: tuple[tuple[str, bytes], ...]  # (name, content)

    @classmethod
    def only(cls, name: str, content: bytes) -> "WithFiles":
        return cls({"file": name, "bytes": len(content)}, ((name, content),))


class Action(ABC):
    """The part of a tool that reaches the outside. It is called only by the gate."""

    schema: JsonSchema | None = None  # the kind's own parameters; None when the operator declares them
    description = ""  # used when the operator gives none
    reads: frozenset[str] = frozenset()  # without `schema`: the names of the values that it uses
    effect: Effect | None = None  # set when the kind can only read, or only write
    harmless = False  # it reaches nobody's records, so strangers and groups may have it
    credit: tuple[str, str] | None = None  # attribution that must stand beside its results: (name, URL)
    identities: frozenset[str] = frozenset()  # what the tools that it calls must know about the caller
    receipt_names: frozenset[str] = frozenset()  # what its `receipt` can name beside `result`
    made_from: object = None  # whatever beyond its settings decides what it does, such as a file's digest

    def schema_among(self, schema: JsonSchema, tools: Mapping[str, "Tool"]) -> JsonSchema | None:
        """What the model is shown when it is offered these tools. None if this one is then of no use."""
        return schema

    def read_behind(self, values: Mapping[str, Any]) -> tuple[str, dict[str, Any]] | None:
        """The call of another tool that this one makes with the model's arguments."""
        return None

    def check(self, values: Mapping[str, Any]) -> None:  # noqa: B027
        """Raise Refused for values that `run` would refuse, so that no card is shown for them. No I/O."""

    async def precheck(self, values: Mapping[str, Any]) -> None:
        """What the gate calls. A kind overrides it when its check has to wait for something."""
        self.check(values)

    @abstractmethod
    async def run(self, invocation: Invocation) -> Any:
        """Return plain JSON values (a Decimal for a number that a float would round), or raise a ToolError.

        It never blocks the event loop. At the time limit the gate cancels a read, which must really stop the work.
        A read may be run twice.
        A write is given a while longer before it is cancelled, so that a late result can still be recorded.
        """

    async def probe(self) -> None:  # noqa: B027
        """Try the source without changing anything, for `nodbot check`. Raise a ToolError whose detail says why."""


@dataclass(frozen=True, eq=False)
class Tool:
    name: str
    title: str
    description: str
    effect: Effect
    schema: JsonSchema  # as the model sees it: without bound values
    validator: Validator
    settings: ToolSettings
    action: Action
    in_groups: bool
    fingerprint: str  # changes with what the tool runs and who may run it, but not with its wording
    key: str  # where the config defines it
    older_fingerprints: frozenset[str] = frozenset()  # of this same definition, as earlier versions made them

    def matches(self, fingerprint: str) -> bool:
        """Whether a card that stored this fingerprint may still run the tool."""
        return fingerprint == self.fingerprint or fingerprint in self.older_fingerprints

    @cached_property
    def dependencies(self) -> Dependencies:
        return Dependencies(self.settings)

    @cached_property
    def identities(self) -> frozenset[str]:
        """What it must know about the caller."""
        paths = self.dependencies.paths(self.dependencies.rules) | self.dependencies.derived_paths
        return identities_in(paths) | self.action.identities

    @cached_property
    def readers(self) -> dict[str, str]:
        """The tools of its preview and lookups, by their keys in the config."""
        lookups = {f"lookups.{name}.tool": lookup.tool for name, lookup in self.settings.lookups.items()}
        return ({"preview": self.settings.preview} if self.settings.preview else {}) | lookups


class Source:
    """A table of the config that gives many tools. `tools` may change while the bot runs: replace it, whole."""

    tools: Mapping[str, Tool] = {}

    async def start(self) -> None:
        """Find the tools, waiting briefly at most. A source that is down keeps trying by itself, and never raises."""

    async def probe(self) -> None:
        """After `start`: raise a ToolError or ConfigError that tells the operator what is wrong."""


@dataclass
class ToolContext:
    """What the tools of one config share."""

    folder: Path  # paths in the config are relative to it
    connections: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    timezone: str = "UTC"
    roles: frozenset[str] = frozenset()
    environment: Mapping[str, str] = field(default_factory=dict, repr=False)  # with the variables of .env
    cleanup: AsyncExitStack = field(default_factory=AsyncExitStack)  # unwound when this config is retired
    _shared: dict[object, Any] = field(default_factory=dict)

    def path(self, name: str) -> Path:
        return self.folder / Path(name).expanduser()

    def connection(self, name: str) -> Mapping[str, Any]:
        if name not in self.connections:
            raise mistake("connection", f'is "{name}", which [connections] lacks; {suggestion(name, self.connections)}')
        return self.connections[name]

    def shared(self, key: object, make: Callable[[], Shared]) -> Shared:
        """One pool, session or index for all the tools that ask with the same key."""
        if key not in self._shared:
            self._shared[key] = make()
        made: Shared = self._shared[key]
        return made
