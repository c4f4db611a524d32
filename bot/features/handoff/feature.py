"""The commands, buttons, job and tool of hand-offs."""

from typing import Any

from bot.chat.buttons import EndHandoffButton
from bot.features.handoff import ending, relaying, starting
from bot.features.handoff.messages import HANDOFF
from bot.locales.words import phrase
from bot.runtime.config import ActiveConfig
from bot.runtime.events import Delivered, GroupMoved, NotDelivered
from bot.runtime.feature import Command, Feature, Job, OnEvent, OnTap, PersonalData
from bot.runtime.queued import News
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
            if item.kind == inbox.Kind.NEWS and (news := item.read(News)).about == HANDOFF:
                said += load(news.text)["said_meanwhile"]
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
    handlers=[
        OnTap(EndHandoffButton, ending.on_tap),
        OnEvent(Delivered, starting.on_delivered),
        OnEvent(NotDelivered, ending.on_undeliverable),
        OnEvent(GroupMoved, starting.follow_group),
    ],
    interceptors=[relaying.intercept],
    tasks=[starting.ANNOUNCE_AGAIN],
    jobs=[Job(1, ending.end_overdue)],
    tools=[starting.handoff_tools],
    personal_data=PersonalData(_erase, _export),
)
