"""The `nodbot` command. It is outside the three packages, since an operator's own bot.py could stand in for those."""

import os
import sys


def main() -> int:
    # PYTHONPATH is for the operator's code, so it comes last here. Not with pathlib: importing that could already fail.
    theirs = {os.path.realpath(folder) for folder in os.environ.get("PYTHONPATH", "").split(os.pathsep)}
    theirs.discard(os.path.realpath(os.path.dirname(__file__)))  # noqa: PTH120
    sys.path.sort(key=lambda folder: os.path.realpath(folder) in theirs)
    from bot.cli import main

    return main.main()
