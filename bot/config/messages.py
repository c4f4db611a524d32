"""What events and notices share: who gets a message, what it says, and the hours in which none is sent."""

import re
from collections.abc import Iterator
from datetime import datetime, time, timedelta, tzinfo
from typing import TYPE_CHECKING

from tools.assembly.offers import offer_mistakes
from tools.mistakes import Mistake, ParsedText, Strict, suggestion
from tools.offers import Offer
from tools.recipients import To
from tools.registry import Toolbox
from tools.rules import Expression
from tools.rules.shapes import Scope, Walk
from tools.template import Sentences
from tools.wording import Wording

if TYPE_CHECKING:
    from bot.config.schema import Settings

_HOURS = re.compile(r"\s*([01]?\d|2[0-4]):([0-5]\d)\s*[-–]\s*([01]?\d|2[0-4]):([0-5]\d)\s*")
_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")


class QuietHours(ParsedText):
    def __init__(self, source: str) -> None:
        super().__init__(source)
        if not (found := _HOURS.fullmatch(source)):
            raise ValueError(f'is "{source}"; write when they begin and end, such as "21:00-08:00".')
        self.start, self.end = (time(int(found[at]) % 24, int(found[at + 1])) for at in (1, 3))
        if self.start == self.end:
            raise ValueError("begins when it ends; give two different times.")

    def end_after(self, now: float, zone: tzinfo) -> float | None:
        """None outside them."""
        local = datetime.fromtimestamp(now, zone)
        has_begun, has_ended = local.time() >= self.start, local.time() >= self.end
        if not ((has_begun and not has_ended) if self.start < self.end else (has_begun or not has_ended)):
            return None
        end = datetime.combine(local.date() + timedelta(days=has_ended), self.end, zone)
        return max(end.timestamp(), end.replace(fold=local.fold).timestamp())


class MessageSettings(Strict):
    when: Expression | None = None
    once_per: Expression | None = None
    to: To
    text: Sentences
    values: dict[str, Expression] = {}
    offers: list[Offer] = []
    title: Wording | None = None  # what a reader mutes
    can_mute: bool | None = None  # by default all but a request for a decision
    urgent: bool = False  # it ignores quiet hours


def message_mistakes(
    kind: str, message: MessageSettings, scope: Scope, settings: "Settings", toolbox: Toolbox
) -> Iterator[Mistake]:
    """`kind` is its table, such as "events.shipped". `scope` is what it can name, such as {"event": None}."""
    if not _NAME.fullmatch(kind.partition(".")[2]):
        yield Mistake(kind, "needs another name; use up to 64 of A-Z, a-z, 0-9, _ and -.")
    for name, value in message.values.items():
        problems = ["has a name that already means something here; rename it."] * (name in scope)
        yield from (Mistake(f"{kind}.values.{name}", problem) for problem in problems + value.problems(scope))
        scope = {**scope, name: value.shape(scope)}
    yield from (Mistake(f"{kind}.{key}", problem) for key, problem in _problems(message, scope, settings))
    yield from offer_mistakes(f"{kind}.offers", message.offers, scope, toolbox.tools, complete=not settings.mcp_servers)


def _problems(message: MessageSettings, scope: Scope, settings: "Settings") -> Iterator[tuple[str, str]]:
    by, to = message.to.chosen
    for key, expression in {"when": message.when, "once_per": message.once_per, f"to.{by}": to}.items():
        yield from ((key, problem) for problem in (expression.problems(scope) if expression else ()))
    if not all(text.strip() for text in message.text.sources.values()):
        yield "text", "is empty; write what the message says."
    for name in sorted(message.text.names):
        (walk := Walk(scope)).follow(name)
        yield from (("text", problem) for problem in walk.problems)
    if not to.roots:
        roles = {"admin", *settings.roles}
        if not (recipient := message.to.recipient({})):
            yield f"to.{by}", "can name nobody; a person's id is positive, and a group's negative. /id shows both."
        elif by == "role" and recipient.value not in roles:
            yield "to.role", f'is "{recipient.value}", which [roles] lacks; {suggestion(recipient.value, roles)}'


def stopped_messages(settings: "Settings") -> Iterator[Mistake]:
    """The config still loads: an edit that takes a group away must not be refused for these."""
    for table, named in (("events", settings.events), ("notices", settings.notices)):
        for name, message in named.items():
            to = message.to.recipient({}) if message.to.group and not message.to.group.roots else None
            if to and int(to.value) not in settings.bot.groups:
                yield Mistake(f"{table}.{name}.to.group", f"is {to.value}, which bot.groups lacks; add it there.")
