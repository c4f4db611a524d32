"""What the model is told to do next: after a refusal, an empty result, a receipt, or something that it made up."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any

from bot.conversation import silence
from bot.gate.builtin import BuiltinAction
from bot.gate.results import Result, found_nothing
from bot.grounding.arithmetic import names_an_id
from bot.grounding.ledger import SENT_BACK, parsed
from storage.confirmation_records import Doubt
from tools.contract import Tool
from tools.settings import Effect
from tools.values import to_json

_MOST_NAMED = 3


def with_next_step(result: Result, tool: Tool | None, tools: Mapping[str, Tool]) -> str:
    """The content of a read's result, or of a refusal."""
    if not tool or isinstance(tool.action, BuiltinAction):  # one of the bot's own says all that there is to say
        return result.content
    if not result.ok and isinstance(error := parsed(result.content), dict):
        step = (
            "Correct it and call again, or ask the user."
            if result.is_a_slip
            else "Tell the user why. If a value may be wrong, ask them."
        )
        return to_json(error | {"next": step})
    if found_nothing(result):
        tries = [f"call {' or '.join(others)}"] if (others := _searches(tools, but=tool)) and _takes_words(tool) else []
        tries += ["search once more with one word"] * _takes_words(tool)
        first = f"You may {', or '.join(tries)}. Otherwise tell" if tries else "Tell"
        return f"{result.content}\n[Nothing was found. {first} the user so. Do not make anything up.]"
    return result.content


def _searches(tools: Mapping[str, Tool], *, but: Tool) -> list[str]:
    reads = (one for one in tools.values() if one.effect is Effect.READ and one is not but)
    return [one.name for one in reads if _takes_words(one)][:_MOST_NAMED]


def _takes_words(tool: Tool) -> bool:
    return any(name in ("query", "q", "search", "name", "term", "keyword") for name in tool.schema["properties"])


def with_receipt(content: str, receipt: str) -> str:
    """The result of a write that is done."""
    shown = {"already_shown_to_the_user": f"Done. {receipt}".strip(), "reply_if_nothing_to_add": silence.SIGN}
    result = parsed(content)
    return to_json(result | shown) if isinstance(result, dict) else f"{content}\n{to_json(shown)}"


def for_made_up_values(doubts: Sequence[Doubt], *, records_follow: bool) -> str:
    values = {doubt.argument: doubt.value for doubt in doubts}
    told = {
        "error": f"Not run: the user did not give this {' or '.join(values)}, and no result has it.",
        SENT_BACK: values,
    }
    if records_follow:
        return to_json(told | {"next": "the same call, with the right id from the list below"})
    is_id = any(map(names_an_id, values))
    return to_json(
        told | {"next": "Look it up with a tool, or ask the user for it." if is_id else "Ask the user for it."}
    )


def for_made_up_answer(figures: Sequence[str], claims: Sequence[str], sums: Mapping[str, Decimal]) -> str:
    """Only facts. A small model repeats an instruction to the user, or takes a firm one as an order to write."""
    told: dict[str, Any] = {"answer": "not sent"}
    told |= {"not_in_our_records": figures} if figures else {}
    told |= {"right_sums": sums} if sums else {}
    return to_json(told | ({"change_that_it_claimed": "not made; that needs a tool call"} if claims else {}))
