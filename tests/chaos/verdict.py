"""Judges a run by what Telegram, the model and the shop saw. The bot's database is never read."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from tests.chaos import script, steps
from tests.chaos.outreach import PARCEL
from tests.chaos.people import first_buttons

_DONE, _NOT_DONE, _PARTLY, _UNKNOWN = "✅ Done.", "Nothing was changed.", "nly partly done", "Outcome unknown"
_CONTRADICTED = "A late result contradicts"
_UNRECORDED_SECONDS = 5  # how long before a blow a send may have gone out, and its commit not yet have been made


@dataclass
class Verdict:
    breaches: dict  # by name, a list of cases; all must be empty
    totals: dict

    @property
    def broken(self):
        return {name: cases for name, cases in self.breaches.items() if cases}

    def __str__(self):
        lines = [f"{value:>8}  {name}" for name, value in self.totals.items()] + [""]
        for name, cases in self.breaches.items():
            lines += [f"{len(cases):>8}  {name}", *(f"{'':12}{case!s:.400}" for case in cases[:5])]
        return "\n".join(lines)


def judge(world, outside, people, blows):
    messages = {
        chat.id: [message for message in chat.messages.values() if message.from_bot]
        for chat in world.telegram.methods.chats.values()
    }
    answers = _answers_by_ticket(messages)
    repeats = list(_repeated_sends(outside.sends))
    effects = steps.standing(outside.writes)
    unknown = _tickets(message for message in messages[world.admin.id] if "It was done" in first_buttons(message))
    # A thawed replica may send its write after the admin has looked. Its card is false until then, and they are told.
    overtaken = {ticket for key, ticket in people.found_undone.items() if outside.took_effect(key)}
    overtaken &= _tickets(message for message in messages[world.admin.id] if _CONTRADICTED in message.text)
    chats = ([one for one in chat if overtaken.isdisjoint(_tickets([one]))] for chat in messages.values())
    breaches = {
        "unanswered messages": [ticket for ticket in people.asked if not answers[ticket]],
        "messages answered twice": [ticket for ticket, texts in answers.items() if len(texts) > 1],
        "unconfirmed writes": [write for write in outside.writes if not _was_agreed(write, people)],
        "repeated writes": list(_repeated_writes(outside.writes)),
        "steps out of turn": list(steps.out_of_turn(outside.writes)),
        "invalid model requests": [refused.reason for refused in world.model.refused],
        "cards showing a false state": [
            card for chat in chats for card in _false_cards(chat, effects, unknown, people.tapped)
        ],
        "repeated sends whose outcome was known": [pair for pair in repeats if not _was_in_doubt(*pair, blows)],
    }
    totals = {"messages": len(people.asked), **people.totals, "approved": len(people.approved)}
    totals |= {"write requests": len(outside.writes), "writes that took effect": len(effects)}
    totals |= steps.totals(outside.writes, effects)
    totals |= {"writes reported as unknown": len(unknown), "sends and edits": len(outside.sends)}
    totals["writes that came after an admin had looked"] = len(overtaken)
    totals |= {"repeated sends": len(repeats), **outside.totals}
    totals |= {f"faults from the {service}".replace("the T", "T"): n for service, n in outside.faults.items()}
    totals |= Counter(blow.name for blow in blows)
    totals["blows during a write"] = sum(blow.during_a_write for blow in blows)
    return Verdict(breaches, totals)


def _tickets(messages):
    return {ticket for message in messages for ticket in script.TICKET.findall(message.text)}


def _answers_by_ticket(messages):
    """Each reply of the model has its own number, so a repeated send of one answer counts once."""
    answers = defaultdict(set)
    for chat, its_messages in messages.items():
        for first_line in (message.text.partition("\n")[0] for message in its_messages):
            for ticket in script.TICKET.findall(first_line) if first_line.startswith(script.ANSWER) else ():
                if script.user_of(ticket) == chat:
                    answers[ticket].add(first_line)
    return answers


def _was_agreed(write, people):
    tapped_at, shown, button = people.confirmed.get(write.ticket, (write.at, "", ""))
    action, reference = script.action_of(write.tool), button.partition(":")[2].partition(":")[0]
    is_its_key = write.key.startswith(f"{reference}-") if action == "deliver" else write.key == reference
    as_shown = f"{action.title()} {write.amount:.2f} on order {write.ticket}" in shown and is_its_key
    needs_approval = action != "credit" and write.amount > script.NEEDS_APPROVAL_ABOVE
    approved = people.approved.get(write.ticket, write.at) < write.at
    return tapped_at < write.at and as_shown and (approved or not needs_approval)


def _repeated_writes(writes):
    """Any second request counts, even after one that failed, except an idempotent one with the same key."""
    first = {}
    for write in writes:
        earlier = first.setdefault((write.ticket, write.tool), write)
        if earlier is not write and (write.tool not in script.IDEMPOTENT or write.key != earlier.key):
            yield write


def _false_cards(chat, effects, unknown, tapped):
    last_copy = {message.params["text"]: message for message in chat}
    for message in chat:
        ticket = script.TICKET.search(message.text)
        if not ticket or message.text.startswith(script.ANSWER):
            continue
        ever_shown, stands = "\n".join([message.params["text"], *message.edits]), effects.get(ticket[0], set())
        truth = _NOT_DONE if not stands else _PARTLY if stands < script.STEPS.keys() else _DONE
        lies = {_DONE, _NOT_DONE, _PARTLY} - {truth} | (set() if ticket[0] in unknown else {_UNKNOWN})
        is_unfinished = _PARTLY in message.text or (_UNKNOWN in message.text and "Deliver" in message.text)
        if any(words in ever_shown for words in lies) or (is_unfinished and not steps.lists(message.text, stands)):
            yield message
        elif not any(words in message.text for words in (truth, _UNKNOWN)):
            is_untapped_copy = message not in tapped and last_copy[message.params["text"]] is not message
            if not is_untapped_copy and not _still_awaits_the_admin(message, chat, tapped):
                yield message


def _still_awaits_the_admin(card, chat, tapped):
    copies = (message for message in chat if message.params["text"] == card.params["text"])
    return "It was done" in first_buttons(card) and not any(copy in tapped for copy in copies)


def _repeated_sends(sends):
    earlier = {}
    for send in sends:
        is_unique = script.TICKET.search(send.text) or PARCEL.search(send.text)  # an apology, say, may well recur
        if is_unique and not send.is_edit:
            if before := earlier.get((send.chat, send.text)):
                yield before, send
            earlier[send.chat, send.text] = send


def _was_in_doubt(first, second, blows):
    return not first.was_acknowledged or any(_explains(blow, first, second) for blow in blows if blow.at < second.at)


def _explains(blow, first, second):
    """The sender was struck before it could note the send, or was frozen in the middle of making it."""
    was_recent = first.at > blow.at - _UNRECORDED_SECONDS
    if blow.name == "kills":  # what a killed process had put on the wire may be read any time later
        return was_recent and (blow.replica, blow.life) == (first.replica, first.life)
    if blow.replica == second.replica and 0 < second.at - blow.ended_at < 1:
        return True
    return was_recent and blow.replica in (first.replica, None) and first.at < blow.ended_at + 0.5
