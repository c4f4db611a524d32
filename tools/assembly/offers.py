"""Mistakes in `offers`, whether they are a tool's, an event's or a notice's."""

from collections.abc import Iterator, Mapping, Sequence

from tools.assembly.paths import call_mistakes, result_shape, scope_of, with_item
from tools.contract import Tool
from tools.mistakes import Mistake, suggestion
from tools.offers import Offer
from tools.rules.shapes import Scope, Walk


def offer_mistakes(
    key: str, offers: Sequence[Offer], scope: Scope, tools: Mapping[str, Tool], *, complete: bool = True
) -> Iterator[Mistake]:
    """`key` is the list's, such as "events.paid.offers". `scope` has the facts, such as {"event": None}.

    Unless `complete`, a server has yet to list its tools, so a name that `tools` lacks is no mistake.
    """
    for index, offer in enumerate(offers):
        at, inner = f"{key}[{index}]", with_item(offer.for_each, scope)
        yield from _call_mistakes(at, offer, scope, tools, complete=complete)
        yield from (Mistake(f"{at}.when", problem) for problem in (offer.when.problems(inner) if offer.when else ()))
        arguments = scope.get("args")
        known = {**(arguments.fields if arguments else {}), **inner}
        for text_key, text in offer.texts.items():
            for name in sorted(text.names):
                if (root := name.partition(".")[0]) not in known:
                    yield Mistake(
                        f"{at}.{text_key}", f'uses "{name}", which is not known here; {suggestion(root, known)}'
                    )
                else:
                    (walk := Walk(known)).follow(name)
                    yield from (Mistake(f"{at}.{text_key}", problem) for problem in walk.problems)


def _call_mistakes(
    key: str, offer: Offer, scope: Scope, tools: Mapping[str, Tool], *, complete: bool
) -> Iterator[Mistake]:
    callee = tools.get(offer.tool)
    if offer.tool and not callee and complete:
        yield Mistake(f"{key}.tool", f'is "{offer.tool}", which is not a tool; {suggestion(offer.tool, tools)}')
    if callee and callee.settings.roles == []:
        yield Mistake(f"{key}.tool", f'is "{offer.tool}", which has roles = [], so nobody could tap it; give it roles.')
    bound = {f"{key}.with.{name}" for name in callee.settings.bind} if callee else set()
    for found in call_mistakes(key, offer, scope, callee):
        is_bound = found.key in bound
        yield Mistake(found.key, f"is bound by {offer.tool} itself; remove it here.") if is_bound else found


def own_offer_mistakes(tool: Tool, tools: Mapping[str, Tool], *, complete: bool) -> Iterator[Mistake]:
    if tool.settings.offers:
        scope = scope_of(tool, tools) | {"result": result_shape(tool), **dict.fromkeys(tool.action.receipt_names)}
        yield from offer_mistakes(f"{tool.key}.offers", tool.settings.offers, scope, tools, complete=complete)
    for index, offer in enumerate(tool.settings.offers):
        names = [name.removeprefix("args.") for name in offer.whole_addresses]
        is_per_argument = offer.for_each and offer.for_each.plain_path[:1] == ("args",)
        given = {*tool.schema["properties"].keys() - {"result", "item"}, *(["item"] if is_per_argument else [])}
        if any(name.partition(".")[0] in given for name in names):
            problem = "is an argument, so the model would write the address; begin it with your own host."
            yield Mistake(f"{tool.key}.offers[{index}].url", problem)
