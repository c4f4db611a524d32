"""What the person is shown after a tap on an offer. Its turn has one call, which the program makes, and no answer."""

import re

from bot.chat import buttons
from bot.chat.outgoing import Notice, Span
from bot.confirmations import cards, drawing, endings, reasons
from bot.conversation import offers
from bot.gate.results import Result
from bot.grounding.ledger import parsed
from bot.locales.words import phrase
from bot.runtime import access
from bot.runtime.transactions import LockedConversation
from bot.runtime.turn import Slot, Source, Turn
from storage import handoffs
from storage import offers as stored_offers
from storage.confirmation_records import Confirmation, State
from storage.inbox import Item, Kind
from tools.contract import Tool

CHOSE_ANOTHER = phrase("You tapped another button before deciding.")
SHOWN = "[The user has had an answer to this tap.]"
_ROOM_CHARACTERS, _ROOM_ENTITIES = 3000, 90  # of one message
_LONG_ROW = 500
# Refusals that are written for the model.
_FOR_THE_PERSON = {
    r"An identical call is already.*": phrase("The same request is already under way."),
    r"Not run.*account.*": phrase("That needs an account, and none could be used."),
    r"(Not run|Not shown|There is no tool|Unknown argument|Invalid arguments|The card must show).*": phrase(
        "This button no longer works. Please ask me instead."
    ),
}


def is_unrun(turn: Turn) -> bool:
    return bool(turn.tap) and turn.slots == [Slot()]


async def is_still_theirs(chat: LockedConversation, turn: Turn) -> bool:
    """Whether they may still see the tapped button's values. Its call may have found their account lost."""
    button = buttons.parse(turn.tap.button) if turn.tap else None
    stored = await stored_offers.get(chat.tx, button.token) if isinstance(button, buttons.OfferButton) else None
    return not stored or chat.viewer.may_see(access.decode(stored.offered.audiences))


async def withdraw_overtaken(chat: LockedConversation, waiting: list[Item], untold: list[Confirmation]) -> bool:
    """A tap that came while the turn was still running does not wait behind that turn's card."""
    if is_overtaken := any(one.kind == Kind.TAP for one in waiting) and any(
        one.state is State.PENDING for one in untold
    ):
        await endings.withdraw_pending(chat, CHOSE_ANOTHER)
    return is_overtaken


async def show_result(chat: LockedConversation, turn: Turn, tool: Tool, result: Result, source: Source) -> bool:
    """False if the program may show nothing of use. Then the model answers as in any turn."""
    words, may_see_raw = chat.words, source.raw_result is not None
    is_empty = source.outcome == "empty"
    is_in_buttons = source.offered and any(offer.for_each for offer in tool.settings.offers)
    # A button for this read asks for its result, so only a `show_results` that the operator wrote withholds it.
    if not (is_in_buttons or result.files or "show_results" in tool.settings.model_fields_set):
        may_see_raw |= chat.address.is_private
    is_of_use = may_see_raw or is_empty or is_in_buttons or result.files
    is_allowed = chat.viewer.may_see(access.decode(source.audiences))  # the read took time
    if not (is_allowed and is_of_use) and not await handoffs.open_for(chat.tx, chat.person.id):
        turn.tap = None
        return False
    spans = [Span(words.known(source.title), "bold")]
    if is_empty:
        spans.append(Span("\n" + words("Nothing was found.")))
    elif may_see_raw and is_allowed:
        spans += _rows(chat, result)
    if source.credit:
        spans.append(Span("\n\n" + " ".join(source.credit)))
    await chat.send(Notice(spans, await offers.keyboard(chat, [source])))
    return True


def _rows(chat: LockedConversation, result: Result) -> list[Span]:
    """Drawn from what the model is given, which is cut to size and holds no secret."""
    shown = result.content if isinstance(result.value, str) else parsed(result.content.partition("\n")[0])
    shown = shown[0] if isinstance(shown, list) and len(shown) == 1 else shown
    spans: list[Span] = []
    room, entities, is_cut = _ROOM_CHARACTERS, _ROOM_ENTITIES, result.is_partial
    for row in drawing.record_rows(shown, chat.words):
        room, entities = room - sum(len(one.text) for one in row), entities - sum(one.style == "value" for one in row)
        if room < 0 or entities < 0:
            is_cut = True
            if len(text := "".join(one.text for one in row)) > _LONG_ROW:  # its beginning is worth having
                spans += [Span("\n"), Span(text[: len(text) + min(room, 0)], "value")]
            break
        spans += drawing.lines([row])
    return [*spans, Span("\n" + chat.words("… There is more. Ask me for the rest."), "italic")] if is_cut else spans


async def show_refusal(chat: LockedConversation, slot: Slot) -> None:
    error = parsed(slot.content or "")
    said = str(error.get("error", "")) if isinstance(error, dict) else ""
    plain = next((one for pattern, one in _FOR_THE_PERSON.items() if re.fullmatch(pattern, said, re.DOTALL)), None)
    said = plain or reasons.for_person(said, is_customer=not chat.person.roles)
    await chat.send(Notice([Span("⚠️ "), Span(chat.words(plain)) if plain else cards.remark(said, chat.words)]))
