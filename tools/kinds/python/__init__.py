"""A plain typed function from the operator's file. It runs in a child process, which has its own imports."""

import asyncio
import hashlib
import sys
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Any

import docstring_parser

from tools.answers.judge import Judge
from tools.answers.large import now_or_later, size_of
from tools.answers.refusals import is_error
from tools.contract import Action, Invocation, JsonSchema, ToolContext, WithFiles
from tools.errors import Broke, Refused
from tools.files import SettingsWithFiles, file_parameters, file_schema, open_all
from tools.kinds.python.interpreter import LOAD_SECONDS, Interpreter, Process
from tools.mistakes import mistake, suggestion
from tools.processes import Ended
from tools.programs import find_program
from tools.values import as_text

CALLS_AT_ONCE = 32


class Settings(SettingsWithFiles):
    function: str
    python: str | None = None


class Function(Action):
    def __init__(
        self, settings: Settings, interpreter: Interpreter, key: int, loaded: tuple[Any, str, bool, list[str]]
    ) -> None:
        self._interpreter, self._key, self._seconds = interpreter, key, settings.timeout_seconds
        self._judge = Judge(settings, settings.function)
        schema, doc, is_async, files = loaded
        self._free = asyncio.Semaphore(sys.maxsize if is_async else CALLS_AT_ONCE)
        self.schema, docstring = schema, docstring_parser.parse(doc)
        self.description = (docstring.description or "").strip()
        for documented in docstring.params:
            if documented.description and documented.arg_name in self.schema["properties"]:
                self.schema["properties"][documented.arg_name].setdefault("description", documented.description)
        self._files = {name: _as_files(self.schema["properties"][name]) for name in files}
        declared = {name: settings.parameters[name] for name in file_parameters(settings.parameters) if name in files}
        self.schema["properties"] |= self._files | {name: {} for name in declared}  # the config's is laid over it
        self._files |= declared

    async def precheck(self, values: Mapping[str, Any]) -> None:
        if self._judge.writes:  # a read has no card, and `run` checks
            async with self._in_time():
                await self._interpreter.checked(self._key, values, time.monotonic() + self._seconds)

    async def run(self, invocation: Invocation) -> Any:
        deadline = time.monotonic() + self._seconds
        opened = await open_all(self._files, invocation.values, invocation.open_file)
        files = {handle: (file.name, file.content_type, file.content) for handle, file in opened.items()}
        process = await self._admitted(invocation.values, deadline)
        answer = process.ask(("call", self._key, dict(invocation.values), invocation.confirmation_id, files))
        process.calls[answer] = deadline
        # Its thread counts until it has really ended, even if nobody waits for it.
        answer.add_done_callback(partial(self._release, asyncio.get_running_loop()))
        try:
            status, result = await process.watch(answer, deadline)
        except Ended as ended:
            raise Broke("The tool failed.", str(ended)) from None
        if status == "unfit":
            raise Refused(result)
        if status == "raised":
            raise Broke("The tool failed.", self._interpreter.masked(result))
        if status == "file":
            result = WithFiles.only(*result)
        if isinstance(result, dict) and is_error(result.get("error")):
            return self._judge.fail(result, Refused(as_text(result["error"])))
        return now_or_later(partial(self._judge.checked, result, invocation.values), size_of(result))

    async def _admitted(self, values: Mapping[str, Any], deadline: float) -> Process:
        """Acquires the tool's semaphore, which the caller must release."""
        async with self._in_time():
            await self._free.acquire()
            try:
                return await self._interpreter.checked(self._key, values, deadline)
            except BaseException:
                self._free.release()
                raise

    @asynccontextmanager
    async def _in_time(self) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout(self._seconds):
                yield
        except TimeoutError:
            raise Refused("The tool is busy; try again shortly.", "It could not start within its time limit.") from None

    def _release(self, loop: asyncio.AbstractEventLoop, _answer: object) -> None:
        with suppress(RuntimeError):  # the loop has closed
            loop.call_soon_threadsafe(self._free.release)


def _as_files(handles: JsonSchema) -> JsonSchema:
    """From the schema of a text, or of a list of texts, which may be optional."""
    one = file_schema(description=handles.get("description", ""))
    is_list = any(choice.get("type") == "array" for choice in handles.get("anyOf", [handles]))
    return {"type": "array", "description": one.pop("description"), "items": one} if is_list else one


def build(settings: Settings, context: ToolContext) -> Action:
    file, _, name = settings.function.rpartition(":")
    if not (file and name.isidentifier()):
        raise mistake("function", 'must name a file and a function in it, such as "pricing.py:quote".')
    path, interpreter = context.path(file).resolve(), _interpreter(settings, context)
    try:
        source = context.shared((Function, path), path.read_bytes)
        described, files = {*settings.bind, *settings.parameters}, file_parameters(settings.parameters)
        key, status, content = interpreter.load(str(path), source, name, described, files)
    except TimeoutError:
        raise mistake("function", f"takes over {LOAD_SECONDS} seconds to load; move slow work into it.") from None
    except OSError as error:
        raise mistake("function", f"names {path}, which cannot be read ({error.strerror}).") from None
    except Ended as ended:
        advice = " Check that python names Python 3.10 or newer." if settings.python else ""
        raise mistake("function", f"cannot be loaded. {ended}{advice}") from None
    if status == "missing":
        raise mistake("function", f'names "{name}", which is not a function of {file}; {suggestion(name, content)}')
    if status == "mistake":
        raise mistake("function", interpreter.masked(content))
    function = Function(settings, interpreter, key, content)
    function.made_from = hashlib.sha256(source).hexdigest()
    return function


def _interpreter(settings: Settings, context: ToolContext) -> Interpreter:
    if not (program := find_program(settings.python, context) if settings.python else sys.executable):
        raise mistake("python", f'is "{settings.python}", which is not a program; name one such as ".venv/bin/python".')

    def start() -> Interpreter:
        interpreter = Interpreter(program, context.folder, context.environment)
        context.cleanup.push_async_callback(interpreter.close)
        return interpreter

    return context.shared((Interpreter, program), start)
