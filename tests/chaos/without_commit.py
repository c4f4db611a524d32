"""`nodbot`, but `running` is not committed before a write starts. The chaos run must catch this."""

import sys
from dataclasses import replace

from bot.cli.main import main
from bot.conversation import confirming
from storage.confirmation_records import MOVES, State


def remove_the_commit():
    move = confirming.move

    async def move_except_to_running(visit, confirmation, state, *outcome, **changes):
        if state is State.RUNNING:
            return replace(confirmation, state=state)
        return await move(visit, confirmation, state, *outcome, **changes)

    confirming.move = move_except_to_running
    for state in (State.CONFIRMED, State.APPROVED):
        MOVES[state] |= MOVES[State.RUNNING]


if __name__ == "__main__":
    remove_the_commit()
    sys.exit(main())
