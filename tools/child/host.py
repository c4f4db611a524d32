"""The process that holds an operator's Python. `tools.kinds.python.interpreter` starts it and talks to it.

A request is ("load", key, …), ("check", key, …) or ("call", key, …). An answer is (status, content).
"""

import asyncio
import inspect
import os
import sys
import threading
from collections.abc import Awaitable, Mapping
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import Any

from .hints import Unfit
from .pipes import Pipes
from .plain import plain
from .script import Function, Mistake, Script
from .uploads import Files

_EXIT_SECONDS = 2


class _TheirsFirst:
    """Lets the operator's own `bot`, `tools` and `storage` win over the bot's, which may be installed here too."""

    def __init__(self) -> None:
        self._folders: list[str] = []

    def add(self, *folders: Path) -> None:
        self._folders += map(str, folders)
        sys.path += [folder for folder in dict.fromkeys(self._folders) if folder not in sys.path]

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name not in ("bot", "tools", "storage"):
            return None
        others = [folder for folder in sys.path if not Path(folder, "tools/kinds/python").is_dir()]
        return PathFinder.find_spec(name, self._folders + others)


class _Host:
    def __init__(self, folder: Path, most_file_bytes: int) -> None:
        self._folder, self._most_file_bytes = folder, most_file_bytes
        self._pipes, self._finder = Pipes(), _TheirsFirst()
        self._scripts: dict[str, Script] = {}
        self._functions: dict[int, Function] = {}
        self._wanted: dict[int, asyncio.Task[Any] | None] = {}  # the calls that the bot waits for
        self._lock = threading.Lock()
        sys.meta_path.insert(0, self._finder)

    def serve(self) -> None:
        for number, request in self._pipes.requests():
            if request is None:
                with self._lock:
                    if task := self._wanted.pop(number, None):
                        task.get_loop().call_soon_threadsafe(task.cancel)
            elif request[0] == "load":
                self._pipes.answer(number, self._load(*request[1:]))
            else:
                self._wanted[number] = None
                threading.Thread(target=self._run, args=(number, *request), daemon=True).start()

    def _load(
        self, key: int, path: str, source: bytes, name: str, described_elsewhere: set[str], files: list[str]
    ) -> tuple[str, Any]:
        try:
            if path not in self._scripts:
                self._finder.add(Path(path).parent, self._folder)
                self._scripts[path] = Script(Path(path), source)
            module = self._scripts[path].module
            if not callable(found := getattr(module, name, None)) or inspect.isclass(found):
                return "missing", [key for key, value in vars(module).items() if inspect.isfunction(value)]
            function = self._functions[key] = Function(self._scripts[path], name, described_elsewhere, files)
        except Mistake as mistake:
            return "mistake", str(mistake)
        return "loaded", (function.schema, inspect.getdoc(found) or "", function.is_async, list(function.files))

    def _run(
        self, number: int, verb: str, key: int, values: Mapping[str, Any], confirmation_id: str | None, files: Files
    ) -> None:
        function, result = self._functions[key], None
        try:
            arguments = function.arguments(values, confirmation_id, files)
            if verb == "call" and number in self._wanted:
                result = function.call(**arguments)
            elif function.is_async:
                result = asyncio.sleep(0)  # a check also waits until the file's loop is free
            if inspect.isawaitable(result):
                asyncio.run_coroutine_threadsafe(self._await(number, function, result), function.script.loop)
            else:
                self._answer(number, self._returned(result))
        except Unfit as unfit:
            self._answer(number, ("unfit", str(unfit)))
        except BaseException as error:  # sys.exit() too
            self._answer(number, ("raised", function.script.explain(error)))

    async def _await(self, number: int, function: Function, pending: Awaitable[Any]) -> None:
        try:
            with self._lock:
                if number not in self._wanted:
                    raise asyncio.CancelledError
                self._wanted[number] = asyncio.current_task()
            self._answer(number, self._returned(await pending))
        except BaseException as error:
            self._answer(number, ("raised", function.script.explain(error)))

    def _returned(self, result: Any) -> tuple[str, Any]:
        if not isinstance(result, Path):
            return "value", plain(result)
        with (self._folder / result).open("rb") as file:
            return "file", (result.name, file.read(self._most_file_bytes + 1))

    def _answer(self, number: int, answer: tuple[str, Any]) -> None:
        self._wanted.pop(number, None)
        self._pipes.answer(number, answer)


def main(folder: str, most_file_bytes: int) -> None:
    _Host(Path(folder), most_file_bytes).serve()
    # An ordinary exit flushes the operator's files and runs atexit, but a thread of theirs could hold it up for ever.
    limit = threading.Timer(_EXIT_SECONDS, os._exit, [0])
    limit.daemon = True
    limit.start()
