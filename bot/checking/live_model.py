"""The model's part of a live check: it calls a test tool, and answers from the result. It gets no other tool."""

from dataclasses import replace
from functools import partial

from bot.checking.findings import Level
from bot.checking.live_report import Report
from bot.checking.probes import MODEL_SECONDS, each_model, open_with_few_retries
from bot.checking.tool_support import try_tools
from bot.config.load import Config
from bot.models.messages import ToolResult
from bot.models.protocol import Model, ModelError, Reply, Request
from bot.models.settings import ModelSettings
from bot.telegram.diagnosis import StepError
from tools.mistakes import ConfigError

_RESULT = '{"open": true, "closes_at": "18:00"}'
_LATE = "Check that the model's server runs and is not overloaded, and check the network."


class _Recorded:
    def __init__(self, model: Model) -> None:
        self._model = model
        self.exchanges: list[tuple[Request, Reply]] = []

    async def reply(self, request: Request) -> Reply:
        reply = await self._model.reply(request)
        self.exchanges.append((request, reply))
        return reply

    async def check_key(self) -> None:
        await self._model.check_key()

    async def close(self) -> None:
        await self._model.close()


async def try_tool_calls(report: Report, config: Config) -> None:
    """One step for the model, and one for each fallback."""
    try:
        with_fallbacks = open_with_few_retries(config.settings.model, config.environment, config.path.parent)
    except ConfigError as invalid:
        report.add("model", "failed", str(invalid))
        return
    try:
        for table, settings, model in each_model("model", config.settings.model, with_fallbacks):
            report.instruct(f"Waiting for the model {settings.name}. There is nothing for you to do.")
            seconds = None if settings.api == "local" else 2 * MODEL_SECONDS  # a local one may need downloading
            await report.run(table, partial(_call_and_answer, table, settings, model), seconds, lambda: _LATE)
    finally:
        await with_fallbacks.close()


async def _call_and_answer(table: str, settings: ModelSettings, model: Model) -> str:
    if settings.api == "local":
        await model.check_key()  # downloads and loads it
    recorded = _Recorded(model)
    finding = await try_tools(table, settings, recorded)
    if finding.level is not Level.OK:
        raise StepError(f"{finding.text.removeprefix(f'{table} ')} {_usage(recorded)}")
    request, reply = recorded.exchanges[-1]
    results = [ToolResult(call.id, call.name, _RESULT) for call in reply.message.calls]
    try:
        answer = await recorded.reply(replace(request, history=[*request.history, reply.message, *results]))
    except ModelError as error:
        raise StepError(f"{settings.name} called a test tool, but failed when given its result. {error}") from None
    if answer.message.calls:
        problem = "called a test tool again instead of answering from its result."
        fix = "Check that its server's chat template renders tool results, or choose another model."
        raise StepError(f"{settings.name} {problem} {fix} {_usage(recorded)}")
    return f"{settings.name} called a test tool, took its result and answered. {_usage(recorded)}"


def _usage(recorded: _Recorded) -> str:
    used = [reply.usage for _, reply in recorded.exchanges]
    read, cached, written = (sum(getattr(one, name) for one in used) for name in ("input", "cached", "output"))
    tokens = f"{read:,} tokens in ({cached:,} cached), {written:,} out" if read else "the server counts no tokens"
    return f"Usage: {len(used)} requests, {tokens}."
