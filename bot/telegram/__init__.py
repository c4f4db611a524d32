"""Intake, outbox and rendering: the only package that speaks to Telegram."""
