"""The buttons under a read that waits for a tap."""

from bot.chat.buttons import HeldReadButton
from bot.conversation import held_reads
from bot.runtime.feature import Feature, OnTap

FEATURE = Feature(handlers=[OnTap(HeldReadButton, held_reads.on_tap)])
