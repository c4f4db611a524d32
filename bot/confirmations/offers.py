"""Where writes meet offers: the buttons on a receipt, and a question that only one write may decide."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from bot.chat.outgoing import Keyboard
from bot.locales.words import Words
from bot.runtime import access, offers
from bot.runtime.transactions import LockedConversation
from storage import offers as stored_offers
from storage import users
from storage.confirmation_records import Confirmation, Outcome, Proposal, State
from storage.offers import Choice, Offered
from tools.errors import Refused

_LONGEST_NAME = 64
_TELEGRAMS_MOST_BUTTONS = 100


async def with_offers(
    chat: LockedConversation, write: Confirmation, outcome: Outcome, results: Mapping[str, Any]
) -> Outcome:
    """The outcome of a write that is done, with the buttons for its receipt."""
    tool = chat.config.toolbox.tools.get(write.tool)
    if not (tool and tool.settings.offers) or write.outcome.is_forgotten:
        return outcome
    person = chat.person
    facts = {**write.proposal.facts, "user": person.facts | {"name": person.user.name}, **results}
    offered = offers.choose(chat.config, person, tool.settings.offers, facts, private=chat.address.is_private)
    if not offered.choices:
        return outcome
    audiences = access.encode(frozenset({chat.viewer.guess(tool.name)}))
    stored = replace(offered, audiences=audiences)
    token = "" if write.is_from_terminal else await offers.store(chat.tx, person.id, chat.address, stored)
    # The record of a write outlives /forget, so it keeps no more than the chat shows.
    shown = Offered(tuple(Choice(one.label, one.url) for one in offered.choices), offered.left_out)
    return replace(outcome, offered=shown, offer_token=token)


def on_receipt(write: Confirmation, words: Words) -> Keyboard:
    offered = write.outcome.offered
    return offers.keyboard(write.outcome.offer_token, offered, words) if offered and write.state is State.DONE else []


def on_receipts(writes: Sequence[Confirmation], words: Words, above: Keyboard = ()) -> Keyboard:
    """Each label starts with its write's number in the list. `above` are the message's other buttons."""
    numbered, left_out = [], 0
    for number, write in enumerate(writes, 1):
        if write.state is State.DONE and (offered := write.outcome.offered):
            left_out += offered.left_out
            for index, one in enumerate(offered.choices):
                numbered.append((write.outcome.offer_token, index, replace(one, label=f"{number}. {one.label}")))
    room = _TELEGRAMS_MOST_BUTTONS - 1 - sum(map(len, above))
    return [*above, *offers.keyboard_of_many(numbered, left_out, words, room)]


async def decided_by(chat: LockedConversation, question: str) -> str:
    """The sentence that says who has decided it. Empty while nobody has."""
    if not question or (decider := await stored_offers.decider(chat.tx, question)) is None:
        return ""
    if decider == chat.person.id:
        return chat.words("You have already decided this.")
    if name := (await users.get(chat.tx, decider)).name:
        return chat.words("{name} has already decided this.", name=name[:_LONGEST_NAME])
    return chat.words("This has already been decided.")


async def refuse_if_decided(chat: LockedConversation, proposal: Proposal) -> None:
    if said := await decided_by(chat, proposal.question):
        raise Refused(said)


async def decide(chat: LockedConversation, write: Confirmation) -> None:
    """Commits together with `running`. Raises Refused if another write came first."""
    question = write.proposal.question
    if question and not await stored_offers.decide(chat.tx, question, write.id, write.user_id):
        raise Refused(await decided_by(chat, question) or chat.words("This has already been decided."))
