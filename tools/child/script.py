"""An operator's Python file, and a function in it."""

import asyncio
import inspect
import sys
import threading
import traceback
import typing
from collections.abc import Collection, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

from .hints import Fields, default_of
from .uploads import Files, as_handles, takes_bytes, with_files

try:
    from .hints_pydantic import read_fields
except ImportError:
    from .hints import read_fields

CONFIRMATION_ID = "confirmation_id"


class Mistake(Exception):
    """Its message is shown after the config key `function`, so it starts with a verb."""


class Script:
    """Loaded once for all of its tools, with an event loop of its own."""

    def __init__(self, path: Path, source: bytes) -> None:
        self.path = path
        # Under a name of its own, so that a file called stripe.py can still import stripe.
        self.module = ModuleType(f"nodbot_script_{id(self)}")
        self.module.__file__ = str(path)
        sys.modules[self.module.__name__] = self.module
        try:
            exec(compile(source, path, "exec"), vars(self.module))
        except BaseException as error:
            raise Mistake(f"cannot be loaded: {self.explain(error)}") from None
        self.loop = asyncio.new_event_loop()
        threading.Thread(target=self.loop.run_forever, daemon=True).start()

    def explain(self, error: BaseException) -> str:
        lines = [
            frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(self.path)
        ]
        where = f" ({self.path.name}, line {lines[-1]})" if lines else ""
        return f"{type(error).__name__}: {error}{where}"


class Function:
    def __init__(self, script: Script, name: str, described_elsewhere: Collection[str], files: Collection[str]) -> None:
        self.script, self.call = script, getattr(script.module, name)
        self.is_async = inspect.iscoroutinefunction(self.call)
        if inspect.isasyncgenfunction(self.call):
            raise Mistake(f'names "{name}", which yields; make it return its result.')
        try:
            parameters = dict(inspect.signature(self.call).parameters)
            self._wants_confirmation_id = parameters.pop(CONFIRMATION_ID, None) is not None
            hints = typing.get_type_hints(self.call, include_extras=True)
            fields = {
                one.name: (_hint_of(one, hints, described_elsewhere), default_of(one))
                for one in parameters.values()
                if one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD)
            }
            self.schema, self._convert = read_fields(self._with_handles(fields, files))
        except Mistake:
            raise
        except Exception as error:
            reason = str(error).partition("\n")[0].split(". ")[0]
            raise Mistake(f"has a type hint that JSON cannot fill ({reason}); use simpler types.") from None

    def _with_handles(self, fields: Fields, declared: Collection[str]) -> Fields:
        """A file is a handle until the call. `declared` are the parameters that the config calls files."""
        self.files: dict[str, bool] = {}  # for each, whether it takes bytes and not an open file
        changed = dict(fields)
        for name, (hint, default) in fields.items():
            if (handles := as_handles(hint, is_declared=name in declared)) is not None:
                changed[name], self.files[name] = (handles, default), takes_bytes(hint)
            elif name in declared:
                raise Mistake(f"has a type hint for {name} that a file does not fit; use BinaryIO or bytes.")
        return changed

    def arguments(self, values: Mapping[str, Any], confirmation_id: str | None, files: Files) -> dict[str, Any]:
        arguments = self._convert(values)
        for name in self.files.keys() & arguments.keys():
            arguments[name] = with_files(arguments[name], files, as_bytes=self.files[name])
        return {**arguments, **({CONFIRMATION_ID: confirmation_id} if self._wants_confirmation_id else {})}


def _hint_of(parameter: inspect.Parameter, hints: Mapping[str, Any], described_elsewhere: Collection[str]) -> Any:
    name = parameter.name
    if parameter.kind is parameter.POSITIONAL_ONLY:
        raise Mistake(f"takes {name} only by position; remove the / from its parameters.")
    if name not in hints and name not in described_elsewhere:
        raise Mistake(f"has no type hint for {name}; add one, such as {name}: str.")
    return hints.get(name, Any)
