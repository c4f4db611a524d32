"""Muting, notices, and the sending of whatever the business begins, as one feature."""

from bot.chat.buttons import MuteButton
from bot.features.outreach import admin, deliveries, kinds, muting, notices, personal, queue
from bot.locales.words import phrase
from bot.runtime.config import ActiveConfig
from bot.runtime.events import Delivered, NotDelivered
from bot.runtime.feature import Command, Feature, Job, OnEvent, OnTap, PersonalData


def _is_on(config: ActiveConfig) -> bool:
    return bool(kinds.configured(config))


FEATURE = Feature(
    commands=[
        Command("muted", phrase("List or unmute what you have muted"), muting.show_muted, is_on=_is_on),
        Command(
            "notices", phrase("Count sent messages, or try a notice"), admin.command, open_to="admins", is_on=_is_on
        ),
    ],
    handlers=[
        OnTap(MuteButton, muting.on_tap),
        OnEvent(Delivered, deliveries.on_delivered),
        OnEvent(NotDelivered, deliveries.on_not_delivered),
    ],
    tasks=[admin.TRY],
    jobs=[Job(1, queue.send_due), Job(1, notices.fire_due), Job(3600, queue.purge)],
    personal_data=PersonalData(personal.erase),
)
