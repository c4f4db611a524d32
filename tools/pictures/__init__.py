"""A tool's `photos` and `chart`: from a result to pictures that Telegram will take."""
