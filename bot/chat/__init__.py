"""What people send and what the bot says, without Telegram's form."""
