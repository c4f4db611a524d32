"""Each command as a process, with 100 audit rows and with a million, as a multiple of `nodbot tools` on the first."""

import asyncio
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.console import fill
from tests.support.world import a_world

CASES = '[[cases]]\nname = "Small talk"\nask = "Hello"\ncalls = []\n'
COMMANDS = (
    "tools",
    "check",
    'call get_order {"order_id":"A1"}',
    "eval {folder}/cases.toml",
    "link 42",
    "trace",
    "trace --user 1",
    "usage",
    "audit --last 20",
    "audit --user 77",
    "audit --csv",
    "backup {folder}/copy.db",
)


async def fastest_seconds(world, command):
    words, seconds = [word.replace("{folder}", str(world.folder)) for word in command.split()], []
    while len(seconds) < 3 and sum(seconds) < 5:
        started = time.perf_counter()
        code, _, errors = await world.command(*words)
        assert code == 0, errors
        seconds.append(time.perf_counter() - started)
    return min(seconds)


async def measure(rows):
    with TemporaryDirectory(prefix=".bench-", dir=Path.cwd()) as folder:
        async with a_world(Path(folder)) as world:
            world.configure(f'identity.link_secret = "{"s" * 32}"')
            (world.folder / "cases.toml").write_text(CASES)
            await fill(world.database, rows)
            return [await fastest_seconds(world, command) for command in COMMANDS]


async def main():
    small, large = await measure(100), await measure(1_000_000)
    print("| | 100 rows, s | a million, s | × tools |\n|---|---|---|---|")
    for command, few, many in zip(COMMANDS, small, large, strict=True):
        print(f"| {command.partition(' {')[0]} | {few:.2f} | {many:.2f} | {many / small[0]:.1f} |")


if __name__ == "__main__":
    asyncio.run(main())
