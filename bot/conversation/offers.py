"""The buttons that a turn's reads leave under its answer."""

from collections.abc import Sequence
from dataclasses import replace

from bot.chat.outgoing import Keyboard, Notice, Span
from bot.runtime import access, offers
from bot.runtime.access import ANYONE
from bot.runtime.letters import reader_for
from bot.runtime.transactions import LockedConversation
from bot.runtime.turn import Source
from storage.confirmation_records import Proposal
from storage.offers import Choice, Offered
from tools.values import as_text, to_json

UNDER_THE_ANSWER = "[Buttons for this are shown to the user.]"


async def keyboard(chat: LockedConversation, sources: Sequence[Source]) -> Keyboard:
    """Stores them. The latest read's come first, since the answer is most likely about that."""
    made = [
        (one.offered, audiences)
        for one in reversed(sources)
        if one.offered and chat.viewer.may_see(audiences := access.decode(one.audiences))
    ]
    if not made:
        return []
    choices: list[Choice] = []
    for offered, _ in made:
        choices += [one for one in offered.choices if one not in choices]
    together = Offered(
        tuple(choices),
        left_out=sum(offered.left_out for offered, _ in made),
        audiences=access.encode(ANYONE.union(*(audiences for _, audiences in made))),
        is_personal=any(offered.is_personal for offered, _ in made),
        question=next((offered.question for offered, _ in made if offered.question), ""),
    )
    together = offers.fitted(together, reader_for(chat.config, chat.person))
    return offers.keyboard(await offers.store(chat.tx, chat.person.id, chat.address, together), together, chat.words)


async def send_alone(chat: LockedConversation, sources: Sequence[Source]) -> None:
    """For a turn that ends with no answer to stand under."""
    if buttons := await keyboard(chat, sources):
        titles = dict.fromkeys(chat.words.known(one.title) for one in sources if one.offered)
        await chat.send(Notice([Span(" · ".join(titles), "bold")], buttons))


def with_buttons(content: str, offered: Offered | None) -> str:
    """The result of a write, for the model."""
    labels = [choice.label for choice in offered.choices] if offered else []
    return f"{content}\n[Buttons on the user's receipt: {to_json(labels)}]" if labels else content


def drop_taken(sources: Sequence[Source], done: Proposal) -> None:
    """Once the model has made one of a read's choices for the person, the others are beside the point."""

    def is_done(choice: Choice) -> bool:
        given = {name: as_text(value) for name, value in done.arguments.items()}
        return choice.tool == done.tool and all(given.get(k) == as_text(v) for k, v in choice.arguments.items())

    for source in sources:
        if source.offered and any(map(is_done, source.offered.choices)):
            source.offered = None


def within(offered: Offered | None, question: str) -> Offered | None:
    """A read that was tapped under a question leads to no second decision of it."""
    return offered and replace(offered, question=question)
