"""Takes a write from `running` to its end, whether it is one request or several steps."""

from bot.confirmations import messages, service
from bot.confirmations.execute import Ending, Write, execute
from bot.confirmations.step_runner import StepRunner
from bot.runtime.transactions import ConversationSnapshot
from tools.kinds.steps import Steps


async def run_write(snapshot: ConversationSnapshot, write: Write) -> Ending | None:
    """None when the outcome is left to the process that has taken over."""
    # A simulated step would give the next one nothing to work with, so the action is simulated as a whole.
    if isinstance(write.tool.action, Steps) and not snapshot.config.simulate_writes:
        return await StepRunner(snapshot, write.key).run()
    ending = await execute(snapshot, await messages.made_runnable(snapshot, write))
    await service.finish(snapshot.services, write, ending)
    return ending
