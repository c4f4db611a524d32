"""A plain typed function from the operator's file. However it behaves, it runs outside the bot's event loop."""

import asyncio
import inspect
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from tools.answers.judge import Judge
from tools.answers.large import now_or_later, size_of
from tools.answers.refusals import is_error
from tools.contract import MAX_FILE_BYTES, Action, Invocation, Site, WithFiles
from tools.errors import Broke, Refused
from tools.kinds.python.script import Script
from tools.kinds.python.signature import Signature
from tools.mistakes import mistake, suggestion
from tools.plain import plain
from tools.settings import ToolSettings
from tools.threads import Threads
from tools.values import as_text

CALLS_AT_ONCE = 32


class Settings(ToolSettings):
    function: str


class Function(Action):
    def __init__(self, settings: Settings, script: Script, function: Callable[..., Any], folder: Path) -> None:
        self._folder, self._judge = folder, Judge(settings, settings.function)
        self._script, self._function, self._seconds = script, function, settings.timeout_seconds
        self._signature = Signature(function, {*settings.bind, *settings.parameters})
        self._threads = Threads(CALLS_AT_ONCE)
        self.schema, self.description = self._signature.schema, self._signature.description
        self.made_from = script.digest

    def check(self, values: Mapping[str, Any]) -> None:
        self._signature.arguments(values)

    async def run(self, invocation: Invocation) -> Any:
        arguments = self._signature.arguments(invocation.values, invocation.confirmation_id)
        if inspect.iscoroutinefunction(self._function):
            result = await self._script.await_apart(lambda: self._await(lambda: self._function(**arguments)))
        else:
            result = await self._threads.run(lambda: self._call(arguments), start_within=self._seconds)
        if inspect.isawaitable(pending := result):  # an async function behind a plain decorator
            result = await self._script.await_apart(lambda: self._await(lambda: pending))
        if isinstance(result, dict) and is_error(result.get("error")):
            return self._judge.fail(result, Refused(as_text(result["error"])))
        return now_or_later(partial(self._judge.checked, result, invocation.values), size_of(result))

    def _call(self, arguments: Mapping[str, Any]) -> Any:
        with self._contained():
            result = self._function(**arguments)
            return result if inspect.isawaitable(result) else _returned(result, self._folder)

    async def _await(self, start: Callable[[], Any]) -> Any:
        with self._contained():
            return _returned(await start(), self._folder)

    @contextmanager
    def _contained(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:  # sys.exit() too
            if isinstance(error, asyncio.CancelledError) and _being_cancelled():
                raise
            raise Broke("The tool failed.", self._script.explain(error)) from None


def _returned(result: Any, folder: Path) -> Any:
    if not isinstance(result, Path):
        return plain(result)
    with (folder / result).open("rb") as file:
        return WithFiles.only(result.name, file.read(MAX_FILE_BYTES + 1))


def _being_cancelled() -> bool:
    """False when the function only let out the cancellation of some task of its own."""
    try:
        task = asyncio.current_task()
    except RuntimeError:
        return False
    return bool(task and task.cancelling())


def build(settings: Settings, site: Site) -> Action:
    file, _, name = settings.function.rpartition(":")
    if not (file and name.isidentifier()):
        raise mistake("function", 'must name a file and a function in it, such as "pricing.py:quote".')
    path = site.path(file).resolve()

    def load() -> Script:
        script = Script(path)
        site.cleanup.callback(script.close)
        return script

    script = site.shared((Script, path), load)
    if not callable(function := getattr(script.module, name, None)) or inspect.isclass(function):
        names = [key for key, value in vars(script.module).items() if inspect.isfunction(value)]
        raise mistake("function", f'names "{name}", which is not a function of {file}; {suggestion(name, names)}')
    if inspect.isasyncgenfunction(function):
        raise mistake("function", f'names "{name}", which yields; make it return its result.')
    return Function(settings, script, function, site.folder)
