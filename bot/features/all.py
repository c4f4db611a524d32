"""Every feature, in the order of the command menu, and in which listeners hear a message."""

from bot.conversation import asking, edits
from bot.conversation.visit import Feature
from bot.features import attachments, basics, decisions, editing, identity, privacy, staff, stopping, unknown_writes
from bot.features.handoff import feature as handoff
from bot.schedule import feature as schedule
from bot.web import login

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
    login,
    asking,
    edits,
)
FEATURES = Feature.joined([module.FEATURE for module in _MODULES])
