"""Logging in to the console."""

from bot.conversation.visit import Feature

FEATURE = Feature()
