"""`nodbot`, but `running` is not committed before a write starts. The chaos run must catch this."""

import sys
from dataclasses import replace

from bot.cli.main import main
from bot.confirmations import service
from storage.confirmation_records import MOVES, State


def remove_the_commit():
    move = service.move

    async def move_except_to_running(chat, confirmation, state, *outcome, **changes):
        if state is State.RUNNING and confirmation.tool != "deliver":  # whose steps would never start
            return replace(confirmation, state=state)
        return await move(chat, confirmation, state, *outcome, **changes)

    service.move = move_except_to_running
    for state in (State.CONFIRMED, State.APPROVED):
        MOVES[state] |= MOVES[State.RUNNING]


if __name__ == "__main__":
    remove_the_commit()
    sys.exit(main())
