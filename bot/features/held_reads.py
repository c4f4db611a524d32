"""The buttons under a read that waits for a tap, and its expiry."""

from bot.chat.buttons import HeldReadButton
from bot.confirmations import held_reads
from bot.runtime.feature import Feature, Job, OnTap

FEATURE = Feature(handlers=[OnTap(HeldReadButton, held_reads.on_tap)], jobs=[Job(60, held_reads.expire_overdue)])
