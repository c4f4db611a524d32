"""What the model is told to do next: after a refusal, an empty result, a receipt, or something that it made up."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any

from bot.gate.builtin import BuiltinAction
from bot.gate.results import Result
from bot.grounding.arithmetic import IDENTIFIES
from bot.grounding.ledger import SENT_BACK, parsed
from storage.confirmation_records import Doubt
from tools.contract import Tool
from tools.settings import Effect
from tools.values import to_json

_MOST_NAMED = 3


def is_empty(value: Any) -> bool:
    """Also a list of nothing inside its envelope, such as {"items": [], "total": 0}."""
    if isinstance(value, dict):
        return not value or ([] in value.values() and all(not one or is_empty(one) for one in value.values()))
    return value is None or value in ("", [])


def with_next_step(result: Result, tool: Tool | None, tools: Mapping[str, Tool]) -> str:
    """The content of a read's result, or of a refusal."""
    if not tool or isinstance(tool.action, BuiltinAction):  # one of the bot's own says all that there is to say
        return result.content
    if not result.ok and isinstance(error := parsed(result.content), dict):
        is_a_slip = str(error.get("error")).startswith(("Invalid arg", "Unknown arg", "The arguments"))
        step = (
            "Correct it and call again, or ask the user."
            if is_a_slip
            else "Tell the user why. If a value may be wrong, ask them."
        )
        return to_json(error | {"next": step})
    if result.ok and is_empty(result.value):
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


def after_receipt(receipt: str) -> str:
    shown = f" and the receipt {to_json(receipt)}" if receipt else ""
    return (
        f"[Done. The user has seen the card{shown}. Go on with anything else they asked, or reply in one short line.]"
    )


def for_made_up_values(doubts: Sequence[Doubt], *, records_follow: bool) -> str:
    values = {doubt.argument: doubt.value for doubt in doubts}
    error = f"Not run: the user did not give this {' or '.join(values)}, and no result has it."
    is_id = any(IDENTIFIES.search(name.lower()) for name in values)
    step = "Look it up with a tool, or ask the user for it." if is_id else "Ask the user for it."
    if records_follow:
        step = "Their own records follow. Call again at once with the id that fits. Ask only if several do."
    return to_json({"error": error, SENT_BACK: values, "next": step})


def for_made_up_answer(figures: Sequence[str], claims: Sequence[str], sums: Mapping[str, Decimal]) -> str:
    """Mostly facts. A small model repeats a long instruction to the user, and takes a firm one as an order to write."""
    told: dict[str, Any] = {"not_in_our_records": figures} if figures else {}
    told |= {"right_sums": sums} if sums else {}
    told |= {"changes_made_so_far": "none that your answer claimed"} if claims else {}
    return to_json(told | {"next": "Answer again, or call a tool."})
