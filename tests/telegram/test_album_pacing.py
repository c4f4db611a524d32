"""What an album costs of Telegram's rates."""

from bot.config.schema import Limits
from bot.telegram.pacing import Pacer


def test_photos_count_against_a_groups_minute_but_do_not_hold_up_a_private_answer():
    pacer = Pacer()
    for chat_id in (1, -1):
        pacer.count_more(chat_id, 19)
    assert (pacer.has_spare(1, Limits()), pacer.has_spare(-1, Limits())) == (True, False)
