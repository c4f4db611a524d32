"""Events, offers, pictures, context, search and OpenAPI through a real `nodbot run`, on a small and a large input.

CPU includes the bot's child processes. The longest step is that of its event loop, in CPU time, so that a busy machine
does not stretch it. The exit code is 1 if an input has no effect, or a step takes over 100 ms.
"""

import asyncio
import statistics
import sys
import time
from contextlib import suppress

import psutil
import uvloop

from benchmarks.input_cases import CASES, USER
from benchmarks.notices import COMMAND
from benchmarks.options import parser_for
from benchmarks.rig import CONFIG, rigged
from benchmarks.stall_rig import NoEffect
from bot.app import raise_open_file_limit

REPEATS = 5
LONGEST_STEP_SECONDS = 0.1


def cpu_seconds(bot):
    total = sum(bot.cpu_times()[:4])
    for child in bot.children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            total += sum(child.cpu_times()[:2])
    return total


async def once(case):
    """Seconds, seconds of CPU, and model requests."""
    rig, timing = case.rig, case.rig.folder / "timing"
    await case.before()
    timing.touch()
    requests, cpu, started = rig.requests, cpu_seconds(rig.process), time.perf_counter()
    async with asyncio.timeout(180):
        await case.act()
    seconds = time.perf_counter() - started
    await asyncio.sleep(0.05)  # what follows the answer counts too
    timing.unlink()
    return seconds, cpu_seconds(rig.process) - cpu, rig.requests - requests


def running(case):
    async def prepare(folder):
        case.rig.folder = folder
        case.prepare(folder)

    config = CONFIG.replace("[bot]", f"[bot]\n{case.bot}") + case.tools
    return rigged(COMMAND, config, prepare, case.rig)


async def measure(case):
    """The cells of its row, and its longest step."""
    async with running(case) as rig:
        start = cpu_seconds(rig.process)
        await rig.ask(USER, "Hello")  # the start's late imports
        first, *later = [await once(case) for _ in range(1 + REPEATS)]
        step = float((rig.folder / "longest").read_text())
    seconds, cpu, requests = zip(*later, strict=True)
    times = (first[0], first[1], statistics.median(seconds), statistics.mean(cpu), step)
    return [f"{start:.1f}", *(f"{one * 1000:,.0f}" for one in times), f"{max(requests)}"], step


async def main(names):
    print(
        "| Case | Size | CPU of the start, s | First, ms | Its CPU | Later, ms | Their CPU | Longest step, ms", end=""
    )
    print(f" | Model requests |\n{'|---' * 9}|")
    failures = 0
    for name in names:
        for size in CASES[name].sizes:
            try:
                cells, step = await measure(CASES[name](size))
                failures += step > LONGEST_STEP_SECONDS
            except (NoEffect, TimeoutError) as error:
                cells, failures = [f"FAILED: {error!r}"], failures + 1
            print(f"| {name} | {size:,} | {' | '.join(cells)} |", flush=True)
    return int(failures > 0)


if __name__ == "__main__":
    raise_open_file_limit()
    sys.exit(uvloop.run(main(parser_for(__doc__, CASES).parse_args().cases)))
