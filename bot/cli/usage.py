"""`nodbot usage`."""

from argparse import Namespace
from collections import defaultdict
from dataclasses import asdict, dataclass
from datetime import datetime

from bot.cli.loading import config_for_records, records_of
from bot.cli.periods import period
from bot.cli.terminal import counted, show, show_json, table
from bot.models.protocol import Usage
from bot.models.settings import Prices
from bot.web.figures import currency_of, prices_of
from storage import requests, users
from storage.clock import system_clock
from storage.database import Row


@dataclass
class _Sum:
    requests: int = 0
    input_tokens: int = 0
    cached_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None  # of the requests that have a price
    unpriced_requests: int = 0

    def add(self, row: Row, prices: Prices | None) -> None:
        used = Usage(int(row["input_tokens"]), int(row["cached_tokens"]), int(row["output_tokens"]))
        self.requests += row["requests"]
        self.input_tokens += used.input
        self.cached_tokens += used.cached
        self.output_tokens += used.output
        if prices:
            self.cost = (self.cost or 0) + prices.cost(used)
        else:
            self.unpriced_requests += row["requests"]

    def cells(self) -> list[str]:
        cost = "-" if self.cost is None else f"{self.cost:,.4f}{'+' if self.unpriced_requests else ''}"
        return [*(f"{n:,}" for n in (self.requests, self.input_tokens, self.cached_tokens, self.output_tokens)), cost]


async def usage(arguments: Namespace) -> int:
    config = config_for_records(arguments.config)
    since, until = period(arguments, config.zone)
    since, until = since or 0.0, system_clock() if until is None else until
    model, total = config.settings.model, _Sum()
    by_model: defaultdict[str, _Sum] = defaultdict(_Sum)
    by_user: defaultdict[int, _Sum] = defaultdict(_Sum)
    async with records_of(config) as database:
        for row in await requests.totals(database, since, until):
            for one in (total, by_model[row["model"]], by_user[row["user_id"]]):
                one.add(row, prices_of(model, row["model"]))
        ranked = sorted(by_user, key=lambda user: -by_user[user].input_tokens - by_user[user].output_tokens)
        listed = [await users.get(database, user) for user in ranked[: arguments.top]]
    start, end = (datetime.fromtimestamp(at, config.zone).isoformat(" ", "minutes") for at in (since, until))
    currency = currency_of(model)
    if arguments.json:
        models = [{"model": name, **asdict(one)} for name, one in by_model.items()]
        people = [{"user_id": user, **asdict(by_user[user])} for user in ranked]
        scope = {"since": start, "until": end, "currency": currency or None}
        show_json(scope | {"total": asdict(total), "models": models, "users": people})
        return 0
    headings = ("Requests", "Input", "Cached", "Output", f"Cost ({currency})" if currency else "Cost")
    rows = [[*headings, "Model"], *([*one.cells(), name] for name, one in by_model.items()), [*total.cells(), "Total"]]
    rows += [[""] * 6, [*headings, "User"], *([*by_user[one.id].cells(), f"{one.id} {one.name}"] for one in listed)]
    lines = [f"From {start} to {end}. Input tokens include the cached ones.", "", table(rows, numbers=len(headings))]
    if len(ranked) > len(listed):
        lines.append(f"… and {counted(len(ranked) - len(listed), 'more user')}; --top lists more.")
    if unpriced := [name for name in by_model if not prices_of(model, name)]:
        lines.append(f"\nThe config has no prices for {', '.join(unpriced)}; model.prices gives a cost.")
    show("\n".join(lines))
    return 0
