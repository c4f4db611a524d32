"""The buttons under the answer to /start."""

from collections.abc import Iterator, Sequence
from typing import Annotated

from pydantic import AfterValidator, Discriminator, Tag

from tools.assembly.offers import offer_mistakes
from tools.mistakes import Mistake
from tools.offers import Offer
from tools.registry import Toolbox
from tools.wording import Wording

MOST_STARTERS = 12


def _says_something(question: Wording) -> Wording:
    if not all(text.strip() for text in question.by_language.values()):
        raise ValueError("is empty; write what the button asks.")
    return question


def _kind(written: object) -> str:
    is_offer = isinstance(written, Offer) or (isinstance(written, dict) and bool({"label", "tool", "url"} & {*written}))
    return "offer" if is_offer else "question"


# A question for the model, or an offer, which needs none.
Starter = Annotated[
    Annotated[Wording, AfterValidator(_says_something), Tag("question")] | Annotated[Offer, Tag("offer")],
    Discriminator(_kind),
]


def starter_mistakes(starters: Sequence[Wording | Offer], toolbox: Toolbox, *, complete: bool) -> Iterator[Mistake]:
    for index, starter in enumerate(starters):
        if isinstance(starter, Offer):
            for found in offer_mistakes("", [starter], {}, toolbox.tools, complete=complete):
                yield Mistake(f"bot.starters[{index}]{found.key.removeprefix('[0]')}", found.problem)
