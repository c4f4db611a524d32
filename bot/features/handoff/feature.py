"""How hand-off joins in."""

from bot.conversation.visit import Feature

FEATURE = Feature()
