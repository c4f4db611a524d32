"""How hand-off joins in."""

from typing import Any

from bot.features.handoff import ending, relaying, starting
from bot.features.handoff.messages import HANDOFF
from bot.locales.words import phrase
from bot.runtime.config import ActiveConfig
from bot.runtime.transactions import Command, Feature
from storage import conversations, handoffs, inbox
from storage.database import Queries, Transaction
from storage.json_text import load


def _is_on(config: ActiveConfig) -> bool:
    return config.settings.handoff is not None


async def _export(db: Queries, user_id: int) -> dict[str, Any]:
    """What is not in the history yet."""
    said: list[Any] = []
    for conversation_id in await conversations.ids_of_user(db, user_id):
        for item in await inbox.waiting(db, conversation_id):
            if item.body.get("about") == HANDOFF:
                said += load(item.body["text"])["said_meanwhile"]
    return {"with_staff": said + [{line.speaker: line.text} for line in await handoffs.last_lines(db, user_id)]}


async def _erase(tx: Transaction, user_id: int) -> None:
    """An open hand-off goes on: its row holds nothing but ids and a time."""
    await handoffs.erase_lines(tx, user_id)
    if not await handoffs.open_for(tx, user_id):
        await handoffs.remove(tx, user_id)


FEATURE = Feature(
    commands=[
        Command("human", phrase("Talk to a person"), starting.command, is_on=_is_on),
        Command("bot", phrase("Go back to the bot"), ending.command, in_groups=True, is_on=_is_on),
    ],
    taps={HANDOFF: ending.on_tap},
    interceptors=[relaying.hear],
    tasks={starting.ANNOUNCE: starting.announce_again},
    jobs=[(1, ending.end_overdue)],
    exports=[_export],
    erasers=[_erase],
    tools=[starting.handoff_tools],
    undeliverable=[ending.on_undeliverable],
    movers=[starting.follow_group],
)
