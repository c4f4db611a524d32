"""`python -m tests.chaos`: exits 1 unless every promise held."""

import argparse
import asyncio
import shutil
import sys
import tempfile
from pathlib import Path

from tests.chaos.run import Plan, run_chaos
from tests.chaos.soak import run_soak


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.chaos", description="Breaks a busy bot, and counts.")
    parser.add_argument("--users", type=int, default=50)
    parser.add_argument("--kills", type=int, help="default: 200; with replicas 40, freezes and restarts included")
    parser.add_argument("--replicas", type=int, default=1, help="more than one run on a private PostgreSQL")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--without-commit", action="store_true", help="remove the commit before a write; must fail")
    parser.add_argument("--soak", type=int, nargs="?", const=100_000, metavar="TURNS", help="no faults; watch memory")
    options = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)
    folder = Path(tempfile.mkdtemp(prefix="nodbot-chaos-"))
    if options.soak:
        passed = asyncio.run(run_soak(folder, options.soak))
    else:
        kills = options.kills or (200 if options.replicas == 1 else 40)
        plan = Plan(options.users, kills, options.replicas, options.seed, options.without_commit, with_notices=True)
        verdict = asyncio.run(run_chaos(folder, plan))
        print(verdict)
        passed = not verdict.broken
    if passed:
        shutil.rmtree(folder)
    print("Passed." if passed else f"FAILED. The bot's logs and the chats are in {folder}")
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
