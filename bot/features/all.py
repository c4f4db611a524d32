"""Every feature, in the order of the command menu, and in which listeners hear a message."""

from bot.conversation import edits, model_step
from bot.features import (
    attachments,
    basics,
    console_login,
    decisions,
    editing,
    identity,
    privacy,
    staff,
    stopping,
    unknown_writes,
)
from bot.features.handoff import feature as handoff
from bot.features.schedule import feature as schedule
from bot.runtime.transactions import Feature

_MODULES = (
    basics,
    stopping,
    attachments,
    editing,
    decisions,
    unknown_writes,
    identity,
    schedule,
    handoff,
    privacy,
    staff,
    console_login,
    model_step,
    edits,
)
FEATURES = Feature.joined([module.FEATURE for module in _MODULES])
