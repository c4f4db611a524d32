import json
from datetime import datetime
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import pytest

from bot.grounding.ledger import Ledger
from bot.grounding.sources import Sources
from bot.models.messages import AssistantMessage, ToolCall, ToolResult, UserMessage
from tools.settings import Effect

NOW = datetime(2027, 3, 9, 10, 20, tzinfo=ZoneInfo("Europe/Berlin"))  # a Tuesday
INSTRUCTIONS = "You are the assistant of Acme Tea, 14 Harbor Street, +1 (415) 555-0142. Postage is $4.90."


def history(*items):
    """A text is the person's. (tool, arguments, result, options) is a call with its result."""
    for item in items:
        if isinstance(item, str):
            yield UserMessage(item, "Tue 2027-03-09 10:20 Europe/Berlin", speaker='{"name":"Ann Lee"}')
        elif isinstance(item, tuple):
            name, arguments, result, *options = item
            yield AssistantMessage("", (ToolCall("1", name, json.dumps(arguments)),))
            content = result if isinstance(result, str) else json.dumps(result, ensure_ascii=False)
            yield ToolResult("1", name, content, **(options[0] if options else {}))
        else:
            yield item


@pytest.fixture
def sources():
    def make(*items, language="en"):
        writes = ("cancel_order", "refund_order", "change_address", "book")
        ledger = Ledger(language, NOW.tzinfo, history(*items))
        return Sources(ledger, INSTRUCTIONS, "Refund at most 500.", NOW, ("calculator",), writes)

    return make


@pytest.fixture
def tool():
    def make(effect="write", **parameters):
        settings = SimpleNamespace(parameters=parameters)
        return SimpleNamespace(effect=Effect(effect), settings=settings, schema={"properties": parameters})

    return make
