"""Small pieces for tests that talk to a model adapter directly."""

import orjson
import pytest

from bot.models.messages import AssistantMessage, ToolCall, ToolResult, UserMessage, load_message
from bot.models.protocol import ModelError, Request, ToolOffer

SCHEMA = {"type": "object", "properties": {"id": {"type": "string"}}}
TOOLS = (ToolOffer("get_order", "Look up an order.", SCHEMA), ToolOffer("cancel_order", "Cancel an order.", SCHEMA))
HELLO = (UserMessage("Hello"),)
LOOKUP = [("get_order", {"id": "A"})]
# What the program adds between turns, such as the outcome of an approval.
NEWS = (AssistantMessage("", (ToolCall("news:1", "get_order", "{}"),)), ToolResult("news:1", "get_order", "approved"))


async def ask(model, history=HELLO, instructions="Be brief.", tools=TOOLS, **options):
    return await model.reply(Request(instructions, tools, history, **options))


async def failure_of(model, history=HELLO, **options):
    with pytest.raises(ModelError) as caught:
        await ask(model, history, **options)
    return caught.value


async def turn(model, history, text="Where is my order?", **options):
    """The history after one whole turn, each reply stored and read back as a restart would."""
    history = [*history, UserMessage(text)]
    while True:
        message = (await ask(model, history, **options)).message
        history.append(load_message(message.role, orjson.dumps(message).decode()))
        if not message.calls:
            return history
        history += [ToolResult(call.id, call.name, "shipped") for call in message.calls]


def calls_of(reply):
    return [(call.name, orjson.loads(call.arguments)) for call in reply.message.calls]
