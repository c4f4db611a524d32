"""Finding the programs that a config names."""

import os
import shutil
import sys
from pathlib import Path

from tools.contract import ToolContext

OWN_PYTHON = "nodbot-python"  # the bot's own, whose path changes at each `make install`


def find_program(name: str, context: ToolContext) -> str | None:
    """A path is relative to the config. A bare name is sought on PATH, then among those installed beside the bot."""
    if name == OWN_PYTHON:
        return sys.executable
    if Path(name).name != name:
        return shutil.which(str(context.path(name).absolute()))
    found = shutil.which(name, path=os.pathsep.join([*os.get_exec_path(), str(Path(sys.executable).parent)]))
    return found and str(Path(found).absolute())


def own_program(module: str) -> list[str]:
    """The command that runs `main` of a module of the bot's. It imports as the bot does, whatever PYTHONPATH says."""
    code = f"import sys; sys.path[:] = {sys.path!a}; from {module} import main; main()"
    return [sys.executable, "-c", code, module]  # the last is for `ps`
