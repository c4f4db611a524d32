"""Finds out whether tools reach a model. Some servers and chat templates leave them out without an error.

A call proves that they do, since only the definition holds the test tool's random name. Without a call, the server's
token counts decide: the same padding is sent once in that definition, and once in the instructions.
"""

import secrets

from bot.checking.findings import Finding, error, ok, warning
from bot.models.messages import AssistantMessage, UserMessage
from bot.models.protocol import Model, ModelError, Request, ToolOffer
from bot.models.settings import ModelSettings
from tools.mistakes import Mistake

_PADDING = " The shop sells tea, and this sentence only makes the text longer." * 15
_PADDING_TOKENS = len(_PADDING.split())  # at least
_QUESTION = UserMessage("Is the shop open now? Use your tool to find out.")
_SERVER_FIX = (
    "Give the server a chat template that renders tools: --jinja and --chat-template-file for llama.cpp, a TEMPLATE"
    " with .Tools for Ollama, --chat-template for vLLM. If a gateway stands between, let it pass tools on."
)


async def try_tools(table: str, settings: ModelSettings, model: Model) -> Finding:
    name = f"shop_is_open_{secrets.randbelow(900_000) + 100_000}"
    tool = ToolOffer(name, f"Find out whether the shop is open now.{_PADDING}", {"type": "object", "properties": {}})
    reply, with_tool = await _ask(model, "", tool)
    if any(call.name == name for call in reply.calls):
        return ok(table, f"{settings.name} called a test tool.")
    if name not in reply.text:
        _, with_padding = await _ask(model, _PADDING)
        if 0 < with_tool < with_padding - _PADDING_TOKENS / 2:
            local_fix = f"Set {table}.chat_template to a Jinja file that renders tools, or choose another model."
            problem = "never sees the tools: its server or chat template drops them, so it can look nothing up."
            fix = local_fix if settings.api == "local" else _SERVER_FIX
            return error(Mistake(table, f"{settings.name} {problem} {fix}"))
        if not with_tool > with_padding > 0:
            problem = "did not call a test tool, and its server's token counts do not show whether it saw it."
            return warning(table, f"{settings.name} {problem} Ask for a lookup in `nodbot try`.")
    fix = "Choose a model that is trained to call tools, and turn on the server's tool-call parser if it has one."
    return warning(table, f"{settings.name} was given a test tool, but did not call it when asked to. {fix}")


async def _ask(model: Model, padding: str, *tools: ToolOffer) -> tuple[AssistantMessage, int]:
    """The reply, and the server's count of the request."""
    # The random start keeps the padding out of caches, whose tokens some servers do not count.
    instructions = f"Test {secrets.token_hex(4)}. You are the assistant of a shop. Answer in one sentence.{padding}"
    try:
        reply = await model.reply(Request(instructions, tools, [_QUESTION]))
    except ModelError as failure:
        if not failure.input_tokens:
            raise
        return AssistantMessage(""), failure.input_tokens  # Ollama hides a call to a tool that the model made up
    return reply.message, reply.usage.input
