"""Seeing what to improve: where the bot fell short, counted by the program with no model."""
