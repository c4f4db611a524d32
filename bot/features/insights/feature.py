"""What this feature adds to the bot."""

from bot.features.insights import feedback, weekly
from bot.locales.words import phrase
from bot.runtime.events import Reacted
from bot.runtime.feature import Command, Feature, Job, OnEvent, PersonalData
from bot.runtime.services import Services
from storage import findings

_BATCH = 500


async def apply_retention(services: Services) -> None:
    days, purged = services.config.settings.retention.history_days, _BATCH
    while days and purged == _BATCH:
        async with services.database.transaction() as tx:
            purged = await findings.purge(tx, tx.now() - days * 86_400, _BATCH)


FEATURE = Feature(
    commands=[
        Command("unhelpful", phrase("Mark the last answer as unhelpful, or send 👎"), feedback.command, in_groups=True)
    ],
    handlers=[OnEvent(Reacted, feedback.on_reaction)],
    interceptors=[feedback.take_lone_thumb],
    jobs=[Job(60, weekly.send_if_due), Job(3600, apply_retention)],
    personal_data=PersonalData(findings.erase, feedback.export),
)
