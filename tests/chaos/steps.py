"""Judges the actions of several steps, by the requests that the shop saw."""

from collections import defaultdict

from tests.chaos import script

_STANDS = ("Done, and not undone",)
_IN_DOUBT = ("May or may not have been done", "Done, and may or may not have been undone")


def standing(writes):
    """By ticket: the requests that took effect and were not undone."""
    effects = defaultdict(set)
    for write in writes:
        if write.took_effect:
            effects[write.ticket].add(write.tool)
    left = {
        ticket: {one for one in done if not one.startswith("un") and f"un{one}" not in done}
        for ticket, done in effects.items()
    }
    return {ticket: stands for ticket, stands in left.items() if stands}


def out_of_turn(writes):
    """A step needs all before it. An undo needs its step, and all later undos. Nothing follows an unclear answer."""
    earlier = defaultdict(list)
    order = list(script.STEPS)
    for write in (one for one in writes if script.action_of(one.tool) == "deliver"):
        others = [one for one in earlier[write.ticket] if one.tool != write.tool]
        is_repeat = len(others) < len(earlier[write.ticket])
        earlier[write.ticket].append(write)
        done, step = {one.tool for one in others if one.took_effect}, write.tool.removeprefix("un")
        if step == write.tool:
            needed = set(order[: order.index(step)])
        else:
            needed = {step} | {f"un{one}" for one in order[order.index(step) + 1 :] if one in done and "pack" in one}
        unclear = {one.tool for one in others} - {one.tool for one in others if one.answered_at <= write.at}
        if not is_repeat and (unclear or needed - done or write.key in {one.key for one in others}):
            yield write


def lists(text, stands):
    """Whether a card's lists are true of what stands."""
    labels = {script.STEPS[one] for one in stands}
    return _listed(text, _STANDS) <= labels <= _listed(text, _STANDS + _IN_DOUBT)


def _listed(text, headings):
    sections = (text.partition(f"{heading}:\n")[2].partition("\n\n")[0] for heading in headings)
    return {line.removeprefix("• ") for section in sections for line in section.splitlines()}


def totals(writes, effects):
    begun = {write.ticket for write in writes if write.tool == "hold"}
    return {
        "actions of several steps": len(begun),
        "of those, done whole": sum(effects.get(ticket) == script.STEPS.keys() for ticket in begun),
        "of those, with an undo": len({write.ticket for write in writes if write.tool.startswith("un")}),
    }
