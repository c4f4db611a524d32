"""Events: the shop tells the bot that something happened, and the bot tells whoever it concerns."""
