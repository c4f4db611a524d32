"""Migrations and all of the bot's own SQL, one module per subject."""
