"""What the tallies mean: calls, error rates, latency and spend."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from itertools import accumulate

from bot.models.protocol import Usage
from bot.models.settings import ModelSettings, Prices
from storage import outreach
from storage.tallies import Key

BOUNDS = (10, 25, 50, 100, 250, 500, 1000, 2500, 5000, 10_000, 30_000, 60_000, math.inf)  # milliseconds
Totals = Mapping[Key, int]


class Measure(StrEnum):
    """What is counted. Each comment gives the tally's subject, then its labels."""

    TURNS = "turns"
    CALLS = "calls"  # tool; an outcome in the audit, "settled", or "not run" for a write stopped at its tap
    TOOL_TIME = "tool time"  # tool; one of BOUNDS, or "sum"
    REQUESTS = "requests"  # model; ok or error
    MODEL_TIME = "model time"  # model; one of BOUNDS, or "sum"
    TOKENS = "tokens"  # model; input (the cached included), cached or output
    MESSAGES = outreach.MEASURE  # an event, a notice or a message tool; an Outcome in storage.outreach


def by_subject(totals: Totals, measure: Measure) -> defaultdict[str, Counter[str]]:
    subjects: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for key, total in sorted(totals.items()):
        if key.measure == measure:
            subjects[key.subject][key.label] = total
    return subjects


@dataclass(frozen=True)
class Latency:
    labels: Counter[str]

    @property
    def up_to(self) -> dict[float, int]:
        """How many took no longer than each bound."""
        return dict(zip(BOUNDS, accumulate(self.labels[str(bound)] for bound in BOUNDS), strict=True))

    @property
    def count(self) -> int:
        return self.up_to[math.inf]

    @property
    def mean(self) -> float:
        return self.labels["sum"] / self.count

    def bound_of(self, share: float) -> float:
        return next(bound for bound, count in self.up_to.items() if count >= share * self.count)


@dataclass(frozen=True)
class ToolFigures:
    name: str
    outcomes: Counter[str]
    latency: Latency

    def _sum(self, *outcomes: str) -> int:
        return sum(self.outcomes[outcome] for outcome in outcomes)

    @property
    def calls(self) -> int:
        """A write counts when its card is shown."""
        return self._sum("ok", "error", "refused", "pending")

    @property
    def refused(self) -> int:
        return self._sum("refused", "not run")

    @property
    def errors(self) -> int:
        return self._sum("error", "failed", "partly done", "unknown")

    @property
    def runs(self) -> int:
        return self.errors + self._sum("ok", "done")

    @property
    def error_rate(self) -> str:
        return f"{self.errors / self.runs:.1%}" if self.runs else "–"

    @property
    def fails_often(self) -> bool:
        return self.errors * 20 > self.runs


def tool_figures(totals: Totals) -> list[ToolFigures]:
    """The busiest first."""
    times = by_subject(totals, Measure.TOOL_TIME)
    calls = by_subject(totals, Measure.CALLS)
    figures = [ToolFigures(name, outcomes, Latency(times[name])) for name, outcomes in calls.items()]
    return sorted(figures, key=lambda tool: -tool.calls)


def usage_by_model(totals: Totals) -> dict[str, Usage]:
    tokens = by_subject(totals, Measure.TOKENS)
    return {model: Usage(kinds["input"], kinds["cached"], kinds["output"]) for model, kinds in tokens.items()}


def prices_of(settings: ModelSettings | None, model: str) -> Prices | None:
    while settings and settings.name != model:
        settings = settings.fallback
    return settings.prices if settings else None


def currency_of(settings: ModelSettings | None) -> str:
    """That of the first model that has prices."""
    while settings and not settings.prices:
        settings = settings.fallback
    return settings.prices.currency if settings and settings.prices else ""


def spend(totals: Totals, settings: ModelSettings) -> float:
    """At today's prices, of the models that have any."""
    usages = usage_by_model(totals).items()
    return sum(prices.cost(usage) for model, usage in usages if (prices := prices_of(settings, model)))
