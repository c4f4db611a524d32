"""nodbot beside the hand-written baseline, on the same load in the same run: `make bench`."""

import argparse
import compileall
import statistics

import uvloop

from benchmarks.input_cases import Context
from benchmarks.inputs import running
from benchmarks.rig import BASELINE, FLOOR, NODBOT, rigged
from bot.app import raise_open_file_limit

USERS = 50
# What is measured, and the most that nodbot may take as a multiple of the baseline.
TARGETS = {
    "CPU a turn, 50 users, ms": 0.3,
    "CPU a turn, 180 messages, ms": 0.3,
    "One user's wait, ms": 0.75,
    "RSS, MB": 1.25,
    "Time to first poll, s": 1.25,
    "Request size, kB": 1.75,
}


def users(batch, count=USERS):
    return range(batch * 10_000, batch * 10_000 + count)


async def measure(command):
    async with rigged(command) as rig:
        await rig.turns(users(1), 2)  # warm up
        rig.request_bytes.clear()
        short = statistics.mean([await rig.cpu_per_turn(users(batch), 5) for batch in (2, 3, 4)])
        size = statistics.mean(rig.request_bytes)
        waits = [wait for user in users(5, 20) for wait in await rig.turns([user], 5)]
        await rig.turns(users(2), 40)  # 45 turns of four messages
        long = await rig.cpu_per_turn(users(2), 5)
        rss = rig.process.memory_info().rss
        return [short * 1000, long * 1000, statistics.median(waits) * 1000, rss / 1e6, rig.start_seconds, size / 1000]


async def crowd(command):
    """One user's wait, and the 99th percentile of 1,000 who write at once, when each model request takes 1 s."""
    async with rigged(command) as rig:
        await rig.turns(users(1), 2)
        rig.model_seconds = 1
        (alone,) = await rig.turns(users(2, 1), 1)
        return alone, statistics.quantiles(await rig.turns(users(3, 1000), 1), n=100)[98]


async def requests_with_context():
    """The model's requests for "Where is my order?", when the program has read the person's orders first."""
    case = Context(1)
    async with running(case) as rig:
        await case.act()
        return rig.requests


async def main(rounds):
    for package in ("bot", "tools", "storage"):  # as pip does for the libraries that both sides use
        compileall.compile_dir(package, quiet=1)
    runs = [[await measure(command) for command in (BASELINE, NODBOT)] for _ in range(rounds)]
    print(f"Medians of {rounds} rounds.\n\n| | baseline | nodbot | ratio | target |\n|---|---|---|---|---|")
    for index, (name, target) in enumerate(TARGETS.items()):
        baseline, nodbot = (statistics.median(run[side][index] for run in runs) for side in (0, 1))
        print(f"| {name} | {baseline:.3g} | {nodbot:.3g} | {nodbot / baseline:.2f} | {target} |")
    requests = await requests_with_context()
    print(f"| Model requests for a lookup, with `context` | 2 | {requests} | {requests / 2:.2f} | 0.5 |")
    print("\n| 1,000 users at once | one alone, s | p99, s | ratio (target 1.5) |\n|---|---|---|---|")
    for name, command in (("nodbot", NODBOT), ("the requests alone", FLOOR)):
        alone, p99 = map(statistics.median, zip(*[await crowd(command) for _ in range(rounds)], strict=True))
        print(f"| {name} | {alone:.2f} | {p99:.2f} | {p99 / alone:.2f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    raise_open_file_limit()
    uvloop.run(main(parser.parse_args().rounds))
