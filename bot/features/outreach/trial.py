"""What a notice would send if it fired now, for an operator who does not want to wait for its time."""

from collections import Counter
from dataclasses import dataclass, field

from bot.chat.outgoing import Span, sentence
from bot.features.outreach import notices, queue, telling
from bot.gate.reach import Search
from bot.locales.words import Words, phrase
from bot.runtime import letters, recipients
from bot.runtime.config import ActiveConfig
from storage import outreach
from storage.database import Database
from storage.outreach import Outcome

_SAMPLES = 3
_NAMES = {
    Outcome.SENT: phrase("Sent"),
    Outcome.UNKNOWN: phrase("Not known to the bot"),
    Outcome.REFUSED: phrase("Blocked the bot, or never started it"),
    Outcome.MUTED: phrase("Muted"),
    Outcome.NOT_ADMITTED: phrase("Not admitted"),
    Outcome.INCOMPLETE: phrase("A value was missing"),
}


@dataclass
class Trial:
    new: int = 0
    counts: Counter[str] = field(default_factory=Counter)  # by outcome; SENT is those who have had it
    samples: list[str] = field(default_factory=list)
    problem: str = ""  # of a lookup


async def try_out(config: ActiveConfig, database: Database, name: str) -> Trial:
    """Sends nothing. Raises a ToolError."""
    gate, trial = queue.own_gate(config), Trial()
    search = Search(gate, database)
    mutable = f"notices.{name}" if letters.can_mute(config, config.settings.notices[name]) else None
    async with notices.letters_of(gate, database, name, "trial") as batches:
        for batch in batches:
            known = await outreach.outcomes(database, [letter.id for letter in batch])
            left = {one.id: one for one in batch if known.get(one.id, ("",))[0] != Outcome.SENT}.values()
            trial.counts[Outcome.SENT] += sum(outcome == Outcome.SENT for outcome, _ in known.values())
            wanted = {letter.to for letter in left if letter.to and not letter.lacks}
            await search.until_done(wanted)
            found = await recipients.find(config, database, wanted, mutable)
            for letter in left:
                chats = found[letter.to].chats if letter.to and not letter.lacks else []
                owed = await telling.still_owed(database, letter, chats) if letter.id in known else chats
                trial.counts.update(chat.obstacle for chat in owed if chat.obstacle)
                trial.counts[Outcome.INCOMPLETE if letter.lacks else Outcome.UNKNOWN] += not chats
                trial.new += sum(not chat.obstacle for chat in owed)
                if len(trial.samples) < _SAMPLES and not letter.lacks:
                    trial.samples.append(letter.text(letters.reader_for(config, None)))
    trial.problem = search.problem
    return trial


def counted(counts: Counter[str], words: Words) -> list[Span]:
    return [Span(f"\n{words.known(name)}: {counts[outcome]}") for outcome, name in _NAMES.items() if counts[outcome]]


def described(trial: Trial, words: Words) -> list[Span]:
    earlier = trial.counts[Outcome.SENT]
    spans = [Span(words("Messages that would be sent now: {count}", count=trial.new))]
    spans += [Span("\n" + words("Sent earlier: {count}", count=earlier))] if earlier else []
    spans += counted(trial.counts - Counter({Outcome.SENT: earlier}), words)
    if trial.problem:
        spans += [Span("\n"), *sentence(words, phrase("Accounts cannot be looked up: {cause}"), cause=trial.problem)]
    return [*spans, *(Span(f"\n\n{sample}", "quoted") for sample in trial.samples)]
