"""The worst delay to a second user of a real `nodbot run`, while a first user sends something heavy.

Each case runs at its usual size and at ten times that, on a new bot. The exit code is 1 if any of them fails.
"""

import asyncio
import statistics
import sys
import time
from contextlib import suppress

import psutil
import uvloop

from benchmarks.options import parser_for
from benchmarks.rig import NODBOT, rigged
from benchmarks.stall_cases import ADMIN, CASES, GROUP, STAFF
from benchmarks.stall_rig import NoEffect, StallRig, require

CONFIG = """
bot = {{ public = true, groups = [{group}] }}
roles = {{ admin = [{admin}], clerk = {staff} }}
connections.shop.url = "${{SHOP_URL}}"
[model]
name = "m"
{case.model}
[limits]
user_messages_per_minute = 0
{limits}
{case.tools}
"""
_SAMPLE_SECONDS = 0.05


class Run:
    def __init__(self, case, cap):
        self.case, self.cap = case, cap
        self.idle, self.delays = [], []
        self.peak = self.own_pause = 0

    async def _timed(self, delays):
        started = time.perf_counter()
        try:
            async with asyncio.timeout(self.case.frozen_seconds):
                await self.case.second_user()
        except TimeoutError:
            raise NoEffect(f"frozen: the second user waited over {self.case.frozen_seconds} s") from None
        finally:
            delays.append(time.perf_counter() - started)

    async def _converse(self):
        await self.case.prepare()
        for _ in range(self.case.idle_samples):
            await self._timed(self.idle)
            await asyncio.sleep(self.case.rest_seconds)
        self.own_pause = 0
        async with asyncio.TaskGroup() as group:
            first = group.create_task(self.case.first_user())
            while not first.done():
                await asyncio.sleep(self.case.rest_seconds)
                await self._timed(self.delays)
            await self._timed(self.delays)  # what follows the first user's answer counts too
        return first.result()

    async def _watch(self, bot):
        """Holds the bot and its children to the cap, and notes how late this process itself runs."""
        while True:
            require(bot.is_running(), "the bot ended")
            self.peak = max(self.peak, await asyncio.to_thread(_memory, bot))
            require(self.peak < self.cap, "stopped at the cap on memory")
            started = time.perf_counter()
            await asyncio.sleep(_SAMPLE_SECONDS)
            self.own_pause = max(self.own_pause, time.perf_counter() - started - _SAMPLE_SECONDS)

    async def _write_files(self, folder):
        self.case.rig.folder = folder
        self.case.write_files(folder)

    async def outcome(self, seconds):
        """Whether the input took effect with the second user answered throughout, and what came of it."""
        case = self.case
        limits = "\n".join(f"{name} = {value}" for name, value in case.limits.items())
        config = CONFIG.format(group=GROUP, admin=ADMIN, staff=list(STAFF), case=case, limits=limits)
        async with rigged([*NODBOT, "--log-level", "error"], config, self._write_files, case.rig) as rig:
            try:
                async with asyncio.timeout(seconds), asyncio.TaskGroup() as group:
                    watching = group.create_task(self._watch(rig.process))
                    outcome = True, await self._converse()
                    watching.cancel()
            except* NoEffect as failures:
                while isinstance(failures, ExceptionGroup):
                    failures = failures.exceptions[0]
                outcome = False, " ".join(str(failures).split())
            except* TimeoutError:
                outcome = False, f"the first user's input had not taken effect after {seconds:g} s"
        return outcome

    def figures(self):
        if not self.delays:
            return f"| | | {self.peak / 1e6:,.0f} |"
        idle, worst = statistics.median(self.idle), max(self.delays)
        cells = (idle * 1000, worst * 1000, worst / idle, self.peak / 1e6, self.own_pause * 1000)
        return "{:,.1f} | {:,.0f} | {:,.1f} | {:,.0f} | {:,.0f}".format(*cells)


def _memory(bot):
    total = 0
    with suppress(psutil.NoSuchProcess):
        for process in [bot, *bot.children(recursive=True)]:
            total += process.memory_info().rss
    return total


async def main(arguments):
    print("| Case | Size | Idle, ms | Worst, ms | Ratio | Peak RSS, MB | The rig's own pause, ms | Outcome |")
    print("|---|---|---|---|---|---|---|---|")
    failures = 0
    for name in arguments.cases:
        for times in [arguments.times] if arguments.times else [1, 10]:
            run = Run(CASES[name](StallRig(), times), arguments.cap * 1e6)
            passed, outcome = await run.outcome(arguments.seconds)
            failures += not passed
            print(f"| {name} | ×{times} | {run.figures()} | {'' if passed else 'FAILED: '}{outcome} |", flush=True)
    return int(failures > 0)


if __name__ == "__main__":
    parser = parser_for(__doc__, CASES)
    parser.add_argument("--times", type=int, help="only this multiple of the usual size")
    parser.add_argument("--cap", type=int, default=1500, help="MB of RSS for the bot and its children (1500)")
    parser.add_argument("--seconds", type=float, default=90, help="for one case (90)")
    sys.exit(uvloop.run(main(parser.parse_args())))
