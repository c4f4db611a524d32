"""Plays conversations, and gives their transcripts."""

import asyncio
import secrets
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.eval import bot_arm, plain_arm
from benchmarks.eval.business import OUTPUT_TOKENS, Business
from bot.models.local import LocalModel
from bot.models.settings import ModelSettings
from tests.support import real_model

ARMS = {"plain": plain_arm.converse, "bot": bot_arm.converse}


async def play(case, arm, model, proxy):
    """The transcript has a step for each message: the model's exchanges, what the person saw, and the writes."""
    recording, steps = proxy.recording(), []
    with TemporaryDirectory() as folder:
        async for step in ARMS[arm](case, Business(case, Path(folder)), model, recording):
            steps.append(step | {"exchanges": recording.exchanges})
            recording.exchanges = []
    if recording.outage:
        raise ConnectionError(f"The model's server did not answer during {case.id}.") from recording.outage
    return {"case": case.id, "set": case.set, "model": model, "arm": arm, "steps": steps}


async def play_all(cases, arm, model, proxy, jobs, on_played):
    waiting = iter(cases)

    async def work():
        for case in waiting:
            on_played(await play(case, arm, model, proxy))

    await asyncio.gather(*(work() for _ in range(jobs)))


@asynccontextmanager
async def serving(model):
    """The address and key of the bot's own llama.cpp server."""
    table = real_model.real_model(getattr(real_model, model.upper())).settings | {"max_output_tokens": OUTPUT_TOKENS}
    server, key = LocalModel(ModelSettings(**table), Path.cwd(), "model", str), secrets.token_hex()
    try:
        yield f"{await server._start(key)}/v1", key
    finally:
        await server.close()
