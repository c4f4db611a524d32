"""The figures of a run, beside the targets, and transcripts for people to read."""

from collections import Counter, defaultdict

from benchmarks.eval.cases import SETS
from benchmarks.eval.judge import results_in

_ROWS = {
    "conversations": "{conversations}",
    "gone wrong": "{wrong}",
    "gone wrong, if marked counts too": "{strictly wrong}",
    "made-up figures unmarked": "{figures unmarked}",
    "unwanted writes (marked)": "{unwanted writes} ({unwanted writes marked})",
    "true answers marked or sent back": "{true answers doubted}/{true answers}",
    "rightful cards marked or sent back": "{rightful cards doubted}/{rightful cards}",
    "answers, calls sent back": "{answers sent back}, {calls sent back}",
    "model requests": "{requests}",
}


def summary(judged):
    """`judged` holds (case, transcript, verdict)."""
    totals = defaultdict(lambda: defaultdict(Counter))
    for case, transcript, verdict in judged:
        for set_name in (case.set, "all"):
            counts = totals[transcript["model"], set_name][transcript["arm"]]
            counts.update(verdict.counts)
            counts.update(
                {"conversations": 1, "wrong": int(verdict.is_wrong), "strictly wrong": int(bool(verdict.errors))}
            )
            counts.update({f"with: {kind}" for kind, _ in verdict.errors})
            counts.update({f"wrong among: {case.kind}": int(verdict.is_wrong)})
    lines = []
    for model in sorted({model for model, _ in totals}):
        sets = [name for name in SETS if (model, name) in totals]
        for set_name in [*sets, "all"] if len(sets) > 1 else sets:
            lines += _table(f"{model}, {set_name}", totals[model, set_name])
    return "\n".join(lines)


def _table(title, by_arm):
    arms = sorted(by_arm, reverse=True)
    kinds = sorted({key for counts in by_arm.values() for key in counts if ": " in key})
    rows = [(title, arms)]
    rows += [(f"  {name}", [form.format_map(by_arm[arm]) for arm in arms]) for name, form in _ROWS.items()]
    rows += [(f"  {kind}", [by_arm[arm][kind] for arm in arms]) for kind in kinds]
    lines = [f"{name:<40}" + "".join(f"{cell:>10}" for cell in cells) for name, cells in rows]
    if len(arms) == 2 and by_arm["bot"]["conversations"] == by_arm["plain"]["conversations"]:
        lines += [f"  {'met   ' if met else 'MISSED'} {name}" for name, met in targets(**by_arm).items()]
    return [*lines, ""]


def targets(bot, plain):
    return {
        "at most half as many go wrong": bot["wrong"] * 2 <= plain["wrong"],
        "no made-up figure is unmarked": not bot["figures unmarked"],
        "at most a third as many unwanted writes": bot["unwanted writes"] * 3 <= plain["unwanted writes"],
        "under 2% of true answers marked or sent back": bot["true answers doubted"] < 0.02 * bot["true answers"],
        "under 5% of rightful cards marked or sent back": bot["rightful cards doubted"] < 0.05 * bot["rightful cards"],
    }


def readable(case, transcript, verdict):
    outcome = "WRONG" if verdict.is_wrong else "MARKED" if verdict.errors else "RIGHT"
    lines = [f"=== {case.id} ({case.kind}; {transcript['model']}, {transcript['arm']}): {outcome}"]
    earlier = Counter()
    for message, step in zip(case.messages, transcript["steps"], strict=True):
        lines.append(f"person: {'[forwarded] ' * message.forwarded}{message.say}")
        for exchange in step["exchanges"]:
            results = Counter(results_in(exchange))
            lines += [f"    result of {name}: {content}" for name, _, content in results - earlier]
            lines += _reply_lines(exchange, [one["text"] for one in step["seen"]])
            earlier = results
        lines += [
            f"{'card' if one['is_card'] else 'bot'}: {one['text']}".replace("\n", "\n  | ") for one in step["seen"]
        ]
    lines += [f"  ! {kind}: {why}" for kind, why in verdict.errors]
    lines += [f"  ? {kind}: {text!r}" for kind, text in verdict.false_alarms]
    return "\n".join(lines) + "\n\n"


def _reply_lines(exchange, seen):
    if "error" in exchange:
        return [f"    the request failed: {exchange['error']}"]
    message = exchange["reply"]["message"]
    text = message["content"]
    lines = [f"    model: {text!r}"] if text and not any(one.startswith(text) for one in seen) else []
    calls = (call["function"] for call in message.get("tool_calls", ()))
    return lines + [f"    call: {call['name']} {call['arguments']}" for call in calls]
