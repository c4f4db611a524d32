"""Who a message from staff would reach. It is worked out for the card, at the tap, and once more as it is queued."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import AsyncExitStack
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from bot.config.notices import message_of
from bot.gate import rows
from bot.gate.lookups import shared_arguments
from bot.gate.reach import Search
from bot.locales.words import in_every_language, phrase
from bot.runtime import letters, recipients
from bot.runtime.letters import Letter
from bot.runtime.recipients import Chat
from storage.confirmation_records import Line, Proposal
from storage.database import Database
from storage.outreach import Outcome
from tools.contract import Tool
from tools.errors import Refused
from tools.kinds.message import LONGEST_TEXT, RECIPIENTS, Message
from tools.values import to_json

if TYPE_CHECKING:
    from bot.gate.gate import Gate

DIGEST = "_recipients"  # among the proposal's values, so that a card is replaced when its readers change
_TEXTS, _UNREACHED = "_texts", "_unreached"
_BATCH = 100
_NOBODY = phrase("Nobody would get this message: I cannot reach them, or they have muted such messages.")


@dataclass
class Mailing:
    """`batches` gives the letters, and fills in the rest as it goes."""

    gate: "Gate"
    database: Database
    tool: Tool
    proposal: Proposal
    people: set[int] = field(default_factory=set)
    unreached: Counter[Outcome] = field(default_factory=Counter)
    sample: Letter | None = None
    problem: str = ""  # of a lookup
    copies: set[int] = field(default_factory=set)  # a number for each chat and text

    def __post_init__(self) -> None:
        assert isinstance(self.tool.action, Message)
        self._settings, self.message = self.tool.action.settings, message_of(self.tool.action.settings)
        self.kind = f"tools.{self.tool.name}"
        own = (DIGEST, _TEXTS, _UNREACHED, RECIPIENTS)
        self._facts = {name: value for name, value in self.proposal.shown.items() if name not in own}

    @property
    def digest(self) -> str:
        """The same in whatever order the rows come."""
        return f"{sum(self.copies):x}"

    async def batches(self) -> AsyncIterator[list[Letter]]:
        config, search = self.gate.config, Search(self.gate, self.database)
        async with AsyncExitStack() as stack:
            for batch in await self._scopes(stack):
                written = [letters.write(self.kind, self.message, facts, "", is_row=True) for facts in batch]
                wanted = {one.to for one in written if one and one.to and not one.lacks}
                await search.until_done(wanted)
                mutable = self.kind if letters.can_mute(config, self.message) else None
                found = await recipients.find(config, self.database, wanted, mutable)
                self.problem = search.problem
                pinned = (self._pinned(one, found[one.to].chats if one.to in wanted else []) for one in written if one)
                yield [letter for letter in pinned if letter.only]
                await asyncio.sleep(0)

    async def _scopes(self, stack: AsyncExitStack) -> Iterator[list[Mapping[str, Any]]]:
        if not (name := self._settings.rows):
            return iter([[self._facts]])
        reader = self.gate.config.toolbox.tools.get(name)
        if not reader or (name not in self.gate.tools and reader.settings.roles != []):
            raise Refused("The user may not look at this record.", f"the rows {name} are not offered to them")
        given = shared_arguments(reader, self.proposal.values)
        found = await stack.enter_async_context(rows.every_row(self.gate, name, given, self._settings.pages, _BATCH))
        return ([self._facts | {"item": item} for item in items] for items in found)

    def _pinned(self, letter: Letter, chats: list[Chat]) -> Letter:
        """Limits the letter to the chats that can be reached, and that do not get the same text from another row."""
        self.unreached.update(chat.obstacle for chat in chats if chat.obstacle)
        if not chats:
            self.unreached[Outcome.INCOMPLETE if letter.lacks else Outcome.UNKNOWN] += 1
        only = []
        shown = to_json([one.find(letter.facts) for one in self.message.text.placeholders])
        for chat in chats:
            copy = int.from_bytes(letters.digest(chat.id, shown, self.message.offers and letter.id)[:12].encode())
            if not chat.obstacle and copy not in self.copies:
                self.copies.add(copy)
                only.append(chat.id)
                self.people.add(chat.id)
        if only and (not self.sample or letter.id < self.sample.id):
            self.sample = letter
        return replace(letter, only=tuple(only))


async def with_recipients(gate: "Gate", tool: Tool, proposal: Proposal) -> Proposal:
    """Adds the text and the count to a message's card. Any other proposal is given back as it is."""
    if not isinstance(tool.action, Message):
        return proposal
    if not gate.uploads.database:
        raise Refused(_NOBODY)
    mailing = Mailing(gate, gate.uploads.database, tool, proposal)
    async for _ in mailing.batches():
        pass
    if not mailing.sample and mailing.problem:
        raise Refused("The records cannot be checked just now.", mailing.problem)
    if not mailing.sample:
        raise Refused(_NOBODY, ", ".join(f"{count} {outcome}" for outcome, count in mailing.unreached.items()))
    reader, languages = letters.reader_for(gate.config, None), mailing.message.text.sources
    texts = {code or "all": mailing.sample.text(replace(reader, language=code)) for code in languages}
    if max(map(len, texts.values())) > LONGEST_TEXT:
        raise Refused(f"The message is too long; it may have {LONGEST_TEXT} characters.")
    counts = {RECIPIENTS: len(mailing.people), _UNREACHED: mailing.unreached.total(), DIGEST: mailing.digest}
    lines = await asyncio.to_thread(_lines, mailing, proposal)  # it may read the catalogues
    return replace(proposal, computed=proposal.computed | counts | {_TEXTS: texts}, lines=(*proposal.lines, *lines))


def _lines(mailing: Mailing, proposal: Proposal) -> list[Line]:
    message = mailing.message
    lines = [Line({}, {"": "{preview}"})] if proposal.preview and not proposal.lines else []
    is_example = len(mailing.copies) > 1 and any(name.partition(".")[0] == "item" for name in message.text.names)
    labels = in_every_language(phrase("Message, as one of them gets it") if is_example else phrase("Message"))
    whole = tuple(one.name.removeprefix("args.") for one in message.text.placeholders if not one.format)
    for code in message.text.sources:
        label = {language: f"{text} ({code})" for language, text in labels.items()} if code else labels
        lines.append(Line(label, {"": f"{{{_TEXTS}.{code or 'all'}}}"}, covers=whole))
    lines.append(Line(in_every_language(phrase("People who get it")), {"": f"{{{RECIPIENTS}}}"}))
    if mailing.unreached:
        lines.append(Line(in_every_language(phrase("Cannot be reached")), {"": f"{{{_UNREACHED}}}"}))
    return lines
