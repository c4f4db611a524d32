"""Reminders, watches and scheduled prompts, as one feature."""

from bot.conversation.visit import Feature

FEATURE = Feature()
