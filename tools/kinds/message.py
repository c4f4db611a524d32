"""A write that sends a text to one recipient, or to each of a read's rows. Whoever runs it knows how to reach them."""

from typing import Any

from pydantic import PositiveFloat, model_validator

from tools.contract import Action, Invocation, ToolContext
from tools.errors import Refused
from tools.mistakes import mistake
from tools.offers import Offer
from tools.recipients import To
from tools.rules import Expression
from tools.settings import Effect, ToolSettings
from tools.template import Sentences

RECIPIENTS = "recipients"  # how many will get it, for its card, its approval and its caps
LONGEST_TEXT = 3500
_TEXT = {"type": "string", "minLength": 1, "maxLength": 3000, "description": "The whole message, as plain text."}


class Settings(ToolSettings):
    to: To
    text: Sentences = Sentences({"": "{text}"})
    rows: str | None = None  # a read tool
    pages: str | None = None  # its parameter that counts pages from 1
    when: Expression | None = None  # asked of each row
    reader_offers: list[Offer] = []  # under the message, where `offers` stand on the receipt
    can_mute: bool | None = None
    urgent: bool = False
    idempotent: bool = True
    timeout_seconds: PositiveFloat = 300

    @model_validator(mode="before")
    @classmethod
    def _with_its_own_names(cls, written: Any) -> Any:
        parameters, values = written.get("parameters", {}), written.get("values", {})
        if not (isinstance(parameters, dict) and isinstance(values, dict)):
            return written
        if "text" not in written and isinstance(own := parameters.get("text", {}), dict):
            parameters = parameters | {"text": _TEXT | own}
        # The count takes the place of the 0 once the rows have been read.
        return written | {"parameters": parameters, "values": values | {RECIPIENTS: "`0`"}}


class Message(Action):
    effect = Effect.WRITE
    description = "Send a message."

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.reads = frozenset({*settings.parameters, *settings.bind})

    async def run(self, invocation: Invocation) -> Any:
        raise Refused("A message needs a card of its own.")


def build(settings: Settings, _context: ToolContext) -> Action:
    early = [*(rule.that for rule in settings.require), *settings.values.values(), *filter(None, [settings.when])]
    if any(path[0] == RECIPIENTS for expression in early for path in expression.reads([RECIPIENTS])):
        raise mistake("", f"reads {RECIPIENTS} before they are counted; limit them with approval.when or daily_caps.")
    return Message(settings)
