"""What the running bot is made of."""

import asyncio
from collections.abc import Coroutine
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from bot.chat.outgoing import Outbox
from bot.runtime.config import ActiveConfig
from bot.runtime.lease import Lease
from storage.database import Database

if TYPE_CHECKING:
    from bot.runtime.feature import Features


@dataclass
class Services:
    database: Database
    outbox: Outbox
    lease: Lease
    config: ActiveConfig  # a reload replaces it
    features: "Features"
    username: str = ""  # the bot's own, for links
    edit_mistakes: str = ""  # why the config as last saved is not the one that runs
    background: set[asyncio.Task[Any]] = field(default_factory=set)  # a reload waits for these to close old tools

    def now(self) -> float:
        return self.database.now()

    def spawn(self, work: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
        task = asyncio.create_task(work)
        self.background.add(task)
        task.add_done_callback(self.background.discard)
        return task
