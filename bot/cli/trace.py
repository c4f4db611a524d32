"""`nodbot trace`."""

from argparse import Namespace
from datetime import datetime

from bot.cli.loading import config_for_records, records_of
from bot.cli.terminal import CommandError, indented, one_line, show
from bot.conversation.trace import TraceStep, recent_turns


async def trace(arguments: Namespace) -> int:
    config = config_for_records(arguments.config)
    async with records_of(config) as database:
        turns = await recent_turns(database, user_id=arguments.user, turn_id=arguments.turn, limit=1)
    if not turns:
        which = f" {arguments.turn}" if arguments.turn else ""
        which += f" of user {arguments.user}" if arguments.user else ""
        raise CommandError(f"There is no turn{which}. `nodbot audit` shows the turn of each call.")
    (turn,) = turns
    heading = f"Turn {turn.id}, user {turn.user_id}, {datetime.fromtimestamp(turn.started_at, config.zone):%F %T %Z}"
    show("\n\n".join([heading, *map(_step, turn.steps)]))
    return 0


def _step(step: TraceStep) -> str:
    parts = [("" if step.ok else "✗ ") + ("Call " if step.kind == "call" else "") + one_line(step.title)]
    if step.milliseconds is not None:
        parts.append(f"{step.milliseconds:,} ms")
    if tokens := step.tokens:
        parts.append(f"{tokens.input:,} tokens in ({tokens.cached:,} cached), {tokens.output:,} out")
    # Every line of it is indented, so that a message cannot imitate a step.
    return f"{' · '.join(parts)}\n{indented(step.detail, 4)}".rstrip()
