"""Every feature, in the order of the command menu, and in which interceptors see a message."""

from bot.features import (
    attachments,
    basics,
    card_taps,
    console_login,
    editing,
    greeting,
    held_reads,
    identity,
    offers,
    pictures,
    privacy,
    retry,
    staff,
    stopping,
    unknown_writes,
    uploads,
)
from bot.features.handoff import feature as handoff
from bot.features.insights import feature as insights
from bot.features.outreach import feature as outreach
from bot.features.schedule import feature as schedule
from bot.runtime.feature import Features

_MODULES = (
    basics,
    greeting,
    stopping,
    attachments,
    uploads,
    pictures,
    editing,
    card_taps,
    unknown_writes,
    identity,
    schedule,
    outreach,
    handoff,
    insights,
    privacy,
    staff,
    console_login,
    retry,
    held_reads,
    offers,
)
FEATURES = Features(*(module.FEATURE for module in _MODULES))
