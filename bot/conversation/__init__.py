"""The turn loop, the gate and confirmations. No Telegram or SDK types."""
