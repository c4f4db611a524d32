"""The model that the demo runs when there is no key.

A child process downloads and converts it, since a thread could not be stopped at Ctrl-C. The child prints one line of
JSON for each report, and cleans up and ends when its input closes.
"""

import asyncio
import json
import logging
import os
import signal
import sys
from contextlib import suppress
from importlib.util import find_spec
from subprocess import DEVNULL, PIPE
from threading import Thread
from typing import Any

from bot.models.published import GRANITE, Progress
from nodbot_installation import how_to_add
from tools.programs import own_program

_PACKAGES = ("xllamacpp", "huggingface_hub", "gguf")
_CLEAN_UP_SECONDS = 3


class Unavailable(Exception):
    """Its text is a sentence or two for the page: the cause and the fix."""


async def fetch_small_model(progress: Progress) -> dict[str, Any]:
    """Returns its [model] table."""
    if not all(map(find_spec, _PACKAGES)):
        raise Unavailable(f"A real model needs more packages; {how_to_add('local')}.")
    if not os.path.exists(GRANITE.path):  # noqa: PTH110 (Path.exists raises for a folder that may not be read)
        await _download(progress)
    return {
        "api": "local",
        "name": str(GRANITE.path),
        "context_tokens": 8000,
        "max_output_tokens": 400,  # so small a model can repeat itself without end
        "extra_body": {"temperature": 0},
    }


async def _download(progress: Progress) -> None:
    # In a session of its own, so that Ctrl-C reaches only the demo.
    process = await asyncio.create_subprocess_exec(
        *own_program(__name__), stdin=PIPE, stdout=PIPE, stderr=DEVNULL, start_new_session=True
    )
    assert process.stdin and process.stdout
    problem = "its process ended"
    try:
        async for line in process.stdout:
            match json.loads(line):
                case [stage, part]:
                    progress(stage, part)
                case said:
                    problem = said
    finally:
        process.stdin.close()
        with suppress(TimeoutError):
            async with asyncio.timeout(_CLEAN_UP_SECONDS):
                await process.wait()
        with suppress(ProcessLookupError):
            process.kill()
        await process.wait()
    if process.returncode:
        raise Unavailable(f"{GRANITE.repository} could not be downloaded ({problem}). The next start tries again.")


def main() -> None:
    logging.disable()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    Thread(target=_stop_with_parent, daemon=True).start()
    code = 1
    try:
        GRANITE.fetch(lambda *report: print(json.dumps(report), flush=True))
        code = 0
    except Exception as error:  # the hub's client passes on whatever its transports raise
        print(json.dumps(str(error).strip().partition("\n")[0][:200].rstrip(".") or type(error).__name__), flush=True)
    finally:
        os._exit(code)  # without waiting for the client's threads


def _stop_with_parent() -> None:
    sys.stdin.buffer.read()
    os.kill(os.getpid(), signal.SIGTERM)
