"""`api = "local"`: llama.cpp's server, started and stopped with the bot.

It gets a process of its own: loading holds the interpreter's lock, and a crash in native code must not take a running
write down with it.
"""

import asyncio
import os
import secrets
from collections.abc import Callable, Mapping
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from subprocess import PIPE

import orjson

from bot.models.address import Address
from bot.models.chat import ChatAdapter
from bot.models.endpoint import Endpoint
from bot.models.gguf_files import UnusableWeights, find_weights
from bot.models.protocol import Failure, ModelError, Reply, Request
from bot.models.remote import RemoteModel
from bot.models.settings import LOCAL_OUTPUT_TOKENS, ModelSettings
from nodbot_installation import how_to_add
from tools.mistakes import mistake
from tools.network import Network
from tools.programs import own_program

_DIED = "stopped llama.cpp as it loaded. If memory is short, choose a smaller model or lower context_tokens."


class LocalModel:
    def __init__(
        self,
        settings: ModelSettings,
        folder: Path,
        table: str,
        hide: Callable[[str], str],
        variables: Mapping[str, str] = {},
    ) -> None:
        if not (find_spec("xllamacpp") and find_spec("huggingface_hub")):
            raise mistake(f"{table}.api", f'is "local", which needs more packages; {how_to_add("local")}.')
        try:
            find_weights(settings.name, folder)
        except UnusableWeights as problem:
            raise mistake(f"{table}.name", str(problem)) from None
        self._settings = settings
        self._table = table
        self._hide = hide
        self._environment = os.environ | Network.of(variables).for_programs()  # for the download
        self._job = {
            "name": settings.name,
            "folder": str(folder),
            "template": _read_template(settings.chat_template, folder, table),
            "context_tokens": settings.context_tokens,
            "output_tokens": settings.max_output_tokens or LOCAL_OUTPUT_TOKENS,
        }
        self._process: asyncio.subprocess.Process | None = None
        self._model: RemoteModel | None = None
        # The server works on one request at a time. Queueing here keeps the wait out of silence_seconds.
        self._lock = asyncio.Lock()

    async def reply(self, request: Request) -> Reply:
        async with self._lock:
            return await (await self._running()).reply(request)

    async def check_key(self) -> None:
        """There is no key, but this is the moment to download and load."""
        async with self._lock:
            await self._running()

    async def close(self) -> None:
        process, model = self._process, self._model
        self._process = self._model = None
        if process:
            with suppress(ProcessLookupError):
                process.kill()
            await process.communicate(b"\n")  # also closes the pipes
        if model:
            await model.close()

    async def _running(self) -> RemoteModel:
        if not (self._model and self._process and self._process.returncode is None):
            await self.close()
            key = secrets.token_hex()  # any web page that the operator visits can reach a loopback port
            endpoint = Endpoint(Address(f"{await self._start(key)}/v1"), key, Network())
            adapter = ChatAdapter(self._settings, origin=f"local {Path(self._settings.name).name}")
            self._model = RemoteModel(self._settings, adapter, endpoint, self._table, f"{self._table}.api", self._hide)
        return self._model

    async def _start(self, key: str) -> str:
        command = own_program("bot.models.local_server")
        self._process = process = await asyncio.create_subprocess_exec(
            *command, stdin=PIPE, stdout=PIPE, env=self._environment
        )
        assert process.stdin and process.stdout
        process.stdin.write(orjson.dumps(self._job | {"key": key}) + b"\n")
        answer = orjson.loads(await process.stdout.readline() or b"{}")
        if "address" not in answer:
            await self.close()
            raise ModelError(Failure.REQUEST, self._hide(f"{self._table}.name {answer.get('problem', _DIED)}"))
        return str(answer["address"])


def _read_template(name: str | None, folder: Path, table: str) -> str:
    try:
        return (folder / name).read_text(encoding="utf-8-sig") if name else ""
    except (OSError, UnicodeError) as error:
        raise mistake(f"{table}.chat_template", f"cannot be read ({error}); name a Jinja file in UTF-8.") from None
