"""From `offers` and the facts to the buttons under a message. A button carries only a token; its call is stored."""

import logging
import secrets
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from time import thread_time
from typing import Any
from urllib.parse import unquote

from bot.chat import layout
from bot.chat.buttons import OfferButton
from bot.chat.outgoing import Address, Button, Keyboard, LinkButton
from bot.locales.words import Words, words_for
from bot.runtime import access
from bot.runtime.config import ActiveConfig, Person
from bot.runtime.letters import reader_for
from storage import offers as stored_offers
from storage.database import Transaction
from storage.offers import Choice, Offered
from tools.budget import LOOP_SECONDS
from tools.contract import Tool
from tools.formats import Reader
from tools.offers import Offer
from tools.template import Placeholder
from tools.values import as_text, to_json

log = logging.getLogger(__name__)

MOST_BUTTONS = 30  # under one message
LEFT_OUT = 999  # in place of an index, on the button that says how many are not shown
_MOST_LINK_BYTES = 5000  # Telegram refuses a keyboard of about 10 KB
_LONGEST_ARGUMENTS, _LONGEST_TEXT = 8000, 300


async def keyboard_for(
    tx: Transaction,
    config: ActiveConfig,
    reader: Person | None,
    to: Address,
    offers: Sequence[Offer],
    facts: Mapping[str, Any],
    *,
    group: str = "",
    audiences: access.Audiences = access.ANYONE,
) -> Keyboard:
    """Stores the offers of an event or a notice, in one statement at most. It raises nothing for a bad value.

    Without a `reader` they are for every member of the group chat `to`. Of all the offers that were made with one
    `group` key, only one write can run. A tap works while its person is in the `audiences`.
    """
    if not offers:
        return []
    chosen = choose(config, reader, offers, facts)
    offered = replace(chosen, is_personal=bool(reader), question=group, audiences=access.encode(audiences))
    token = await store(tx, reader.id if reader else 0, to, offered)
    return keyboard(token, offered, reader.words if reader else words_for(""))


def choose(
    config: ActiveConfig,
    person: Person | None,
    offers: Sequence[Offer],
    facts: Mapping[str, Any],
    *,
    private: bool = True,
) -> Offered:
    """Leaves out a call that the person could not make, and a choice that lacks a value or holds a secret."""
    tools = config.tools_for(person.roles, private=private).tools if person else config.toolbox.tools
    reader = reader_for(config, person)
    usable = [offer for offer in offers if offer.url or offer.tool in tools]
    room = MOST_BUTTONS - sum(not offer.for_each for offer in usable)  # a long list must not push the others out
    choices: list[Choice] = []
    left_out = 0
    for offer in usable:
        try:
            most = room if offer.for_each else 1
            made, more = _choices(config, offer, tools.get(offer.tool), facts, reader, most)
        except Exception as error:  # no button is worth the message that it would stand under
            log.warning("an offer could not be made: %s", type(error).__name__)
            continue
        choices += [one for one in made if one not in choices]
        room, left_out = room - (len(made) if offer.for_each else 0), left_out + more
    return fitted(Offered(tuple(choices), left_out), reader)


def _choices(
    config: ActiveConfig, offer: Offer, tool: Tool | None, facts: Mapping[str, Any], reader: Reader, most: int
) -> tuple[list[Choice], int]:
    """And how many items there was no room or no time for."""
    found = offer.for_each.value(facts) if offer.for_each else [None]
    items = found if isinstance(found, list) else [] if found is None else [found]
    made: list[Choice] = []
    left_out, unusable, deadline = 0, 0, thread_time() + LOOP_SECONDS
    for index, item in enumerate(items):
        if (len(made) >= most and not offer.when) or (index >= most and thread_time() > deadline):
            left_out += len(items) - index
            break
        scope = {**facts, "item": item} if offer.for_each else facts
        if offer.when and not offer.when.holds(scope):
            continue
        if len(made) >= most:
            left_out += 1
        elif not (choice := _choice(config, offer, tool, scope, reader)):
            unusable += 1
        elif choice not in made:
            made.append(choice)
    if unusable:
        log.info("%d buttons were left out, for a missing value, a secret or a link that is no web address", unusable)
    return made, left_out


def _choice(
    config: ActiveConfig, offer: Offer, tool: Tool | None, facts: Mapping[str, Any], reader: Reader
) -> Choice | None:
    hide, values = config.secrets.hide, {**(facts.get("args") or {}), **facts}
    if not (label := layout.on_one_line(hide(offer.label.text(values, reader))[:_LONGEST_TEXT])):
        return None
    if not tool:
        url = offer.link(values, reader)
        return Choice(label, url) if url and hide(url) == url and hide(unquote(url)) == unquote(url) else None
    if (arguments := offer.arguments_or_none(facts)) is None or not arguments.keys() >= set(tool.schema["required"]):
        return None
    if len(text := to_json(arguments)) > _LONGEST_ARGUMENTS or hide(text) != text:
        return None
    return Choice(label, tool=tool.name, arguments=arguments, fingerprint=tool.fingerprint, seconds=offer.seconds)


def fitted(offered: Offered, reader: Reader) -> Offered:
    """Within what one message takes, and with labels that say how their calls differ."""
    kept = [offered.choices[index] for index in _with_room(offered.choices, MOST_BUTTONS)]
    choices = tuple(_told_apart(one, [other for other in kept if other.label == one.label], reader) for one in kept)
    return replace(offered, choices=choices, left_out=offered.left_out + len(offered.choices) - len(kept))


def _with_room(choices: Sequence[Choice], most: int) -> Iterator[int]:
    link_bytes = _MOST_LINK_BYTES
    for index, choice in enumerate(choices):
        if most > 0 and len(choice.url) <= link_bytes:
            most, link_bytes = most - 1, link_bytes - len(choice.url)
            yield index


def _told_apart(choice: Choice, alike: Sequence[Choice], reader: Reader) -> Choice:
    """Such as 10:00 on two days. The card would show these values anyway."""
    said = []
    for name, value in choice.arguments.items() if len(alike) > 1 else ():
        values = [one.arguments.get(name) for one in alike]
        for spell in (partial(_as_day, reader=reader), as_text):
            if len({spell(one) for one in values}) > 1:
                said.append(spell(value))
                break
    return replace(choice, label=layout.on_one_line(" · ".join([choice.label, *said])[:_LONGEST_TEXT]))


def _as_day(value: Any, reader: Reader) -> str:
    """Only what is written as a date, since a long id could pass for Unix time."""
    is_date = isinstance(value, str) and value[4:5] == "-"
    return as_text(Placeholder("it", "date" if is_date else "").show({"it": value}, reader))


async def store(tx: Transaction, user_id: int, to: Address, offered: Offered) -> str:
    """Returns the token for their buttons. Links need nothing stored."""
    token = secrets.token_urlsafe(12)
    if any(choice.tool for choice in offered.choices):
        await stored_offers.add(tx, token, user_id, to.chat_id, offered)
    return token


def keyboard(token: str, offered: Offered, words: Words) -> Keyboard:
    return keyboard_of_many([(token, *one) for one in enumerate(offered.choices)], offered.left_out, words)


def keyboard_of_many(
    placed: Sequence[tuple[str, int, Choice]], left_out: int, words: Words, room: int = MOST_BUTTONS
) -> Keyboard:
    """Each choice comes with its token, and its index under that."""
    kept = [placed[at] for at in _with_room([choice for *_, choice in placed], min(room, MOST_BUTTONS))]
    labels = layout.labels([choice.label for *_, choice in kept])
    buttons = [
        LinkButton(label, choice.url) if choice.url else Button(label, OfferButton(token, index))
        for label, (token, index, choice) in zip(labels, kept, strict=True)
    ]
    if not (left_out := left_out + len(placed) - len(kept)):
        return layout.rows(buttons)
    more = Button(words("… {count} more not shown", count=left_out), OfferButton("-", LEFT_OUT))
    return [*layout.rows(buttons), [more]]
