"""The process behind `api = "local"`. It reads one line of JSON, answers with one, and lives until its input closes."""

import json
import os
import signal
import sys
from pathlib import Path
from threading import Thread
from typing import Any

from bot.models.gguf_files import HubFile, UnusableWeights, find_weights


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the bot, which may need to finish a turn
    job = json.loads(sys.stdin.buffer.readline())
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # whatever the libraries print is not an answer
    watcher = Thread(target=_exit_with_parent)
    watcher.start()
    try:
        server = _serve(job)
        answer = {"address": server.listening_address}
    except UnusableWeights as problem:
        answer = {"problem": str(problem)}
    except Exception as error:
        answer = {"problem": f"could not be started: {error!r}."}
    print(json.dumps(answer), file=answers, flush=True)
    watcher.join()


def _exit_with_parent() -> None:
    sys.stdin.buffer.read()
    os._exit(0)


def _serve(job: dict[str, Any]) -> Any:
    import xllamacpp  # type: ignore[import-untyped]

    weights = find_weights(job["name"], Path(job["folder"]))
    params = xllamacpp.CommonParams()
    params.model.path = str(weights.download() if isinstance(weights, HubFile) else weights)
    params.chat_template = job["template"]
    params.n_predict = job["output_tokens"]
    params.n_ctx = job["context_tokens"] + job["output_tokens"]
    params.hostnames, params.port, params.api_keys = ["127.0.0.1"], 0, [job["key"]]
    params.ui = params.endpoint_slots = False
    params.cache_ram_mib = 1024  # for other conversations' prompts; the default is 8 GB
    params.verbosity = 1  # errors only
    try:
        return xllamacpp.Server(params)
    except RuntimeError:
        fix = "Check that the file is whole, or lower context_tokens if memory is short."
        raise UnusableWeights(f"could not be loaded by llama.cpp. {fix}") from None
