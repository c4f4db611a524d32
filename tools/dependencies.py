"""What a tool's lookups, values, binds and rules read, and so the order in which they are worked out."""

from collections.abc import Iterable
from functools import cached_property
from graphlib import TopologicalSorter

from tools.rules import Expression, Path
from tools.settings import IDENTITIES, ToolSettings


def mentions(settings: ToolSettings) -> list[tuple[str, str]]:
    """Each value that a text, the approval or a cap names, as (key, name)."""
    texts = {"card": settings.card, "receipt": settings.receipt}
    texts |= {f"show[{index}].text": line.text for index, line in enumerate(settings.show)}
    named = [(key, name) for key, text in texts.items() if text for name in sorted(text.names)]
    named += [("approval.when", name) for name in (settings.approval.when if settings.approval else ())]
    return named + [("daily_caps", cap.sum) for cap in settings.daily_caps if cap.sum]


def identities_in(paths: Iterable[Path]) -> frozenset[str]:
    return frozenset(path[1] for path in paths if path[0] == "user" and path[1:] and path[1] in IDENTITIES)


class Dependencies:
    """A part is named by its key in the config: "lookups.new", "values.difference" or "bind.customer"."""

    def __init__(self, settings: ToolSettings) -> None:
        self._settings = settings
        self._names = {name: f"lookups.{name}" for name in settings.lookups}
        self._names |= {name: f"values.{name}" for name in settings.values}
        self.parts = {f"lookups.{name}": [*one.expressions().values()] for name, one in settings.lookups.items()}
        self.parts |= {f"values.{name}": [one] for name, one in settings.values.items()}
        self.parts |= {f"bind.{name}": [one] for name, one in settings.bindings.items()}
        self.rules = [rule.that for rule in settings.require]
        self.guards = [*self.rules, *settings.bindings.values()]  # what decides whether it runs, and on what
        self.derived = [one for expressions in self.parts.values() for one in expressions]
        self.shown = [one for line in settings.show for one in (line.for_each, line.when) if one]

    def _reads(self, expressions: Iterable[Expression]) -> set[Path]:
        return {path for expression in expressions for path in expression.reads(self._names)}

    def needs(self, expressions: Iterable[Expression]) -> set[str]:
        """The parts that these name."""
        paths = self._reads(expressions)
        keys = {self._names.get(path[0], "") for path in paths}
        return (keys | {f"bind.{path[1]}" for path in paths if path[0] == "args" and path[1:]}) & self.parts.keys()

    def paths(self, expressions: Iterable[Expression]) -> set[Path]:
        """All that these read, also by way of the parts that they name."""
        found, seen = list(expressions), set[str]()
        while more := self.needs(found) - seen:
            seen |= more
            found += [one for key in more for one in self.parts[key]]
        return self._reads(found)

    @cached_property
    def rounds(self) -> list[list[str]]:
        """Each part needs only those of earlier rounds. Raises CycleError."""
        sorter = TopologicalSorter({key: self.needs(one) - {key} for key, one in self.parts.items()})
        sorter.prepare()
        rounds = []
        while ready := sorter.get_ready():
            rounds.append([key for key in self.parts if key in ready])
            sorter.done(*ready)
        return rounds

    @cached_property
    def all_paths(self) -> set[Path]:
        named = {tuple(name.split(".")[:2]) for _, name in mentions(self._settings)}
        return self._reads([*self.rules, *self.derived, *self.shown]) | named

    @cached_property
    def derived_paths(self) -> set[Path]:
        """What is read to make a value, as opposed to checking one."""
        return self._reads([*self.derived, *self.shown])

    @cached_property
    def rules_about_user(self) -> list[Expression]:
        return [rule for rule in self.rules if any(path[0] in ("user", "@") for path in self.paths([rule]))]

    @cached_property
    def derived_from_user(self) -> list[str]:
        """The source of each expression that makes a value of who the user is. A name says nothing about that."""
        about_user = (one for one in self.derived if any(path[0] == "user" for path in one.paths - {("user", "name")}))
        return sorted(one.source for one in about_user)

    def must_find(self, lookup: str) -> bool:
        """Whether it stands for one record, as a preview does. Otherwise it may be a list, and an empty one."""
        uses = [path for path in self.all_paths if path[0] == lookup]
        is_record = any(path[1:] not in ((), ("@",)) for path in uses)
        return bool(self._settings.lookups[lookup].for_each) or is_record or not uses
