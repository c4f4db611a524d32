"""What each attempt costs at the provider. Retries, fallbacks and interrupted attempts are billed too."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from bot.models.adapter import Reader
from bot.models.encoding import to_json
from bot.models.protocol import Request, Usage
from bot.models.settings import ModelSettings
from bot.models.tokens import estimate_tokens, tokens_of

_CACHED_WEIGHT = 0.1  # what OpenAI, Anthropic and DeepSeek charge for cached input

Attempts = list[tuple[str, Usage]]  # each one's model and tokens

_bill: ContextVar[tuple[list[int], Attempts] | None] = ContextVar("bill", default=None)


@contextmanager
def collecting(bill: list[int], attempts: Attempts | None = None) -> Iterator[None]:
    """Appends the tokens of every attempt that is made inside, however it ends."""
    token = _bill.set((bill, [] if attempts is None else attempts))
    try:
        yield
    finally:
        _bill.reset(token)


def add(tokens: int) -> None:
    if collected := _bill.get():
        collected[0].append(max(tokens, 0))


def add_attempt(request: Request, reader: Reader, settings: ModelSettings) -> None:
    usage = _usage(request, reader)
    add(_weighted_input(usage, settings) + usage.output)
    if collected := _bill.get():
        collected[1].append((settings.name, usage))


def estimate_input(request: Request) -> int:
    tools = to_json([(tool.name, tool.description, tool.schema) for tool in request.tools]).decode()
    fixed = estimate_tokens(request.instructions + tools)
    return fixed + (request.history_tokens or sum(map(tokens_of, request.history)))


def _usage(request: Request, reader: Reader) -> Usage:
    """The provider's counts, with estimates for those that it did not report."""
    usage, output = reader.usage, reader.usage.output
    if not output or reader.ending is None:
        written = [*reader.text, *(piece for call in reader.calls for piece in (call.name, *call.arguments))]
        output = max(output, estimate_tokens("".join(written)))
    return Usage(usage.input, usage.cached, output) if usage.input else Usage(estimate_input(request), 0, output)


def _weighted_input(usage: Usage, settings: ModelSettings) -> int:
    prices, cached = settings.prices, min(usage.cached, usage.input)
    weight = prices.cached / prices.input if prices and prices.input and prices.cached is not None else _CACHED_WEIGHT
    return usage.input - cached + round(cached * weight)
