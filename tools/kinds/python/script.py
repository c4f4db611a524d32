"""An operator's Python file, loaded once for all of its tools, with an event loop of its own."""

import asyncio
import hashlib
import sys
import threading
import traceback
import uuid
from collections.abc import Awaitable, Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from tools.masking import masked
from tools.mistakes import mistake


class Script:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._loop: asyncio.AbstractEventLoop | None = None
        self._closing = asyncio.Event()
        try:
            source = path.read_bytes()
        except OSError as error:
            raise mistake("function", f"names {path}, which cannot be read ({error.strerror}).") from None
        self.digest = hashlib.sha256(source).hexdigest()
        # Under a name of its own, so that tools.py or email.py hides no package, and a reload starts afresh.
        self.module = ModuleType(f"nodbot_script_{uuid.uuid4().hex}")
        self.module.__file__ = str(path)
        sys.modules[self.module.__name__] = self.module
        if str(path.parent) not in sys.path:
            sys.path.append(str(path.parent))
        try:
            exec(compile(source, path, "exec"), vars(self.module))
        except (Exception, SystemExit) as error:
            self.close()
            raise mistake("function", f"cannot be loaded: {self.explain(error)}") from None

    def explain(self, error: BaseException) -> str:
        lines = [
            frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(self.path)
        ]
        where = f" ({self.path.name}, line {lines[-1]})" if lines else ""
        return masked(f"{type(error).__name__}: {error}{where}")

    async def await_apart(self, start: Callable[[], Awaitable[Any]]) -> Any:
        """Run on the file's loop: blocking it cannot freeze the bot, and clients kept between calls stay usable."""
        if self._loop is None:
            self._loop = asyncio.new_event_loop()
            threading.Thread(target=self._serve, args=[self._loop], daemon=True).start()
        wanted = True

        async def unless_given_up() -> Any:
            return await start() if wanted else None

        try:
            return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(unless_given_up(), self._loop))
        finally:
            wanted = False

    def close(self) -> None:
        sys.modules.pop(self.module.__name__, None)
        if self._loop:
            self._loop.call_soon_threadsafe(self._closing.set)

    def _serve(self, loop: asyncio.AbstractEventLoop) -> None:
        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            runner.run(self._closing.wait())
