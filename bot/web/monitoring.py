"""/healthz and /metrics. The bot's figures come from the database, so every replica reports the same ones."""

import asyncio
import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass

from aiohttp import web
from prometheus_client import ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector

from bot.config.web import LOOPBACK_HOSTS, MonitoringSettings
from bot.confirmations.recheck import is_paused
from bot.runtime.services import Services
from bot.web.figures import Latency, Measure, Totals, by_subject, spend
from bot.web.guards import guard
from bot.web.health import Health
from bot.web.tallying import Tallier
from storage import browsing, outreach, tallies
from storage.database import StorageError

_CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"
_DATABASE_SECONDS = 3


@dataclass
class _Scrape(Collector):
    metrics: list[Metric]

    def collect(self) -> Iterable[Metric]:
        return self.metrics


def application(services: Services, settings: MonitoringSettings, health: Health, tallier: Tallier) -> web.Application:
    process = ProcessCollector(registry=None)

    async def healthz(_request: web.Request) -> web.Response:
        problem = await health.problem()
        return web.Response(text=f"{problem or 'ok'}\n", status=503 if problem else 200)

    async def metrics(_request: web.Request) -> web.Response:
        found = [
            GaugeMetricFamily("nodbot_healthy", "Whether /healthz passes on this replica.", not await health.problem()),
            GaugeMetricFamily("nodbot_leader", "Whether this replica leads.", services.lease.leads),
            *process.collect(),
        ]
        with suppress(StorageError, TimeoutError):  # the metrics above are still served when the database is down
            async with asyncio.timeout(_DATABASE_SECONDS):
                await tallier.top_up()
                found += await _stored(services)
        return web.Response(body=generate_latest(_Scrape(found)), headers={"Content-Type": _CONTENT_TYPE})

    made = web.Application()
    if settings.host in LOOPBACK_HOSTS:  # anywhere else, a scraper may know the machine by any name
        guard(made)
    made.add_routes([web.get("/healthz", healthz), web.get("/metrics", metrics)])
    return made


async def _stored(services: Services) -> list[Metric]:
    database = services.database
    totals, backlog = await tallies.totals(database), await browsing.backlog(database)
    paused, held = await is_paused(database), await outreach.count_queued(database)
    writes = GaugeMetricFamily("nodbot_open_writes", "Writes that have not ended, or are unknown.", labels=["state"])
    for state, count in backlog.writes.items():
        writes.add_metric([state], count)
    return [
        *_counted(totals),
        GaugeMetricFamily(
            "nodbot_spend", "All tokens, at today's prices.", spend(totals, services.config.settings.model)
        ),
        writes,
        GaugeMetricFamily("nodbot_writes_paused", "Whether an admin has paused writes.", paused),
        GaugeMetricFamily("nodbot_inbox", "Messages that wait for a turn.", backlog.inbox),
        GaugeMetricFamily("nodbot_outbox", "Messages that wait to be sent.", backlog.outbox),
        GaugeMetricFamily("nodbot_messages_held", "Events and messages from staff not yet in the outbox.", held),
        GaugeMetricFamily("nodbot_replicas", "Processes that are alive.", backlog.replicas),
    ]


def _counted(totals: Totals) -> Iterator[Metric]:
    yield CounterMetricFamily("nodbot_turns", "Turns begun.", totals.get(tallies.Key(Measure.TURNS), 0))
    for name, summary, measure, labels in (
        ("tool_outcomes", "Reads by outcome, and each state that writes reached.", Measure.CALLS, ["tool", "outcome"]),
        ("model_requests", "Requests to a model.", Measure.REQUESTS, ["model", "outcome"]),
        ("tokens", "Tokens. Input includes the cached.", Measure.TOKENS, ["model", "kind"]),
        ("messages", "Events, notices and messages from staff.", Measure.MESSAGES, ["kind", "outcome"]),
    ):
        counter = CounterMetricFamily(f"nodbot_{name}", summary, labels=labels)
        for subject, amounts in by_subject(totals, measure).items():
            for label, amount in amounts.items():
                counter.add_metric([subject, label], amount)
        yield counter
    for what, measure in (("tool", Measure.TOOL_TIME), ("model", Measure.MODEL_TIME)):
        histogram = HistogramMetricFamily(f"nodbot_{what}_seconds", f"How long a {what} took.", labels=[what])
        for subject, amounts in by_subject(totals, measure).items():
            buckets = [(_seconds(bound), count) for bound, count in Latency(amounts).up_to.items()]
            histogram.add_metric([subject], buckets, amounts["sum"] / 1000)
        yield histogram


def _seconds(milliseconds: float) -> str:
    return "+Inf" if milliseconds == math.inf else str(milliseconds / 1000)
