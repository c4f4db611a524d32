"""The pages of figures: the overview with its charts, the tools, and the messages that the business began."""

from functools import partial

from aiohttp import web

from bot.confirmations.recheck import is_paused
from bot.web import figures
from bot.web.console.charts import chart
from bot.web.console.page import console_of, days_of, money, render
from bot.web.figures import Measure
from storage import browsing, notices, outreach, tallies

_CHART_PERIODS = {7: "7 days", 30: "30 days", 90: "90 days"}
_TOOL_PERIODS = {1: "Today"} | _CHART_PERIODS
_whole = "{:,.0f}".format


async def overview(request: web.Request) -> web.Response:
    console, days = console_of(request), days_of(request, _CHART_PERIODS)
    database, model = console.services.database, console.services.config.settings.model
    is_behind = await console.tallier.top_up()
    turns = await tallies.by_day(database, Measure.TURNS, str(days[0]), str(days[-1]))
    tokens = await tallies.by_day(database, Measure.TOKENS, str(days[0]), str(days[-1]))
    usages = {day: figures.usage_by_model(tokens.get(str(day), {})) for day in days}
    charts = [
        chart("Turns", {day: sum(turns.get(str(day), {}).values()) for day in days}, _whole),
        chart("Tokens", {day: sum(one.input + one.output for one in usages[day].values()) for day in days}, _whole),
    ]
    used = {name for models in usages.values() for name in models} or {model.name}
    unpriced = sorted(name for name in used if not figures.prices_of(model, name))
    if len(unpriced) < len(used):
        spent = {day: figures.spend(tokens.get(str(day), {}), model) for day in days}
        charts.insert(1, chart("Spend", spent, partial(money, currency=figures.currency_of(model))))
    return render(
        request,
        "overview",
        periods=_CHART_PERIODS,
        days=len(days),
        is_behind=is_behind,
        charts=charts,
        unpriced=unpriced,
        problem=await console.health.problem() or await console.health.model_problem(),
        edit_mistakes=console.services.edit_mistakes,
        backlog=await browsing.backlog(database),
        paused=await is_paused(database),
    )


async def tools(request: web.Request) -> web.Response:
    console, days = console_of(request), days_of(request, _TOOL_PERIODS)
    is_behind = await console.tallier.top_up()
    used = figures.tool_figures(await tallies.totals(console.services.database, str(days[0]), str(days[-1])))
    configured = console.services.config.toolbox.tools
    return render(
        request,
        "tools",
        periods=_TOOL_PERIODS,
        days=len(days),
        is_behind=is_behind,
        tools=used,
        configured=configured,
        unused=sorted(configured.keys() - {tool.name for tool in used}),
    )


async def messages(request: web.Request) -> web.Response:
    database, days = console_of(request).services.database, days_of(request, _TOOL_PERIODS)
    return render(
        request,
        "messages",
        periods=_TOOL_PERIODS,
        days=len(days),
        kinds=figures.by_subject(await tallies.totals(database, str(days[0]), str(days[-1])), Measure.MESSAGES),
        failing=[name for name, plan in (await notices.plans(database)).items() if plan.failures],
        waiting=await outreach.count_queued(database),
    )
