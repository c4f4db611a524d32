"""The [handoff] table."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from tools.mistakes import Mistake, Strict

if TYPE_CHECKING:
    from bot.config.schema import Settings


class HandoffSettings(Strict):
    pass


def handoff_mistakes(settings: "Settings") -> Iterator[Mistake]:
    yield from ()
