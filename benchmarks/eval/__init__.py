"""How often conversations go wrong on real models: behind the bot, and in a plain tool loop."""
