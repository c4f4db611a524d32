"""A ledger is far larger than its window, so only a few windows keep theirs."""

from datetime import UTC
from types import SimpleNamespace

from bot.conversation.window import Window, Windows


def test_only_the_windows_that_were_used_last_keep_their_ledgers():
    windows, each = Windows(), [Window((), None, 0, 0, size=250_000) for _ in range(4)]
    for number, window in enumerate(each):
        windows.top_up(SimpleNamespace(id=number, withdrawn="[]"), window, [])
        window.ledger_for("en", UTC)
    assert [bool(window.ledger) for window in each] == [False, False, True, True]
