"""A fixed program with fixed options. A value fills one argument: no shell reads it, and it is never an option."""

import asyncio
import os
import re
from asyncio.subprocess import PIPE, Process
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

from pydantic import Field, PositiveInt

from tools.answers.backpressure import wait_for_memory
from tools.answers.judge import Judge
from tools.answers.large import now_or_later
from tools.contract import Action, Invocation, Partial, ToolContext
from tools.errors import Broke, Refused
from tools.masking import masked
from tools.mistakes import ConfigError, Mistake
from tools.network import Network
from tools.processes import kill_group
from tools.programs import find_program
from tools.settings import Effect, ToolSettings
from tools.template import Template
from tools.values import as_text, json_or_text

_NOT_STARTED = "The command could not be started."
_INHERITED = ("PATH", "HOME", "TZ", "SYSTEMROOT")
_INTERPRETER = re.compile(r"(?:(?:ba|da|z|k|fi|pw)?sh|python[\d.]*|perl|ruby|node|php|cmd|powershell)(?:\.exe)?")
_CODE_FOLLOWS = re.compile(r"-[a-z]*[cer]|--eval|-command|/c", re.IGNORECASE)


class Settings(ToolSettings):
    argv: list[Template] = Field(min_length=1)
    stdin: Template | None = None
    env: dict[str, str] = {}
    exit_codes: list[int] = [0]
    max_output_bytes: PositiveInt = 1_000_000


class Command(Action):
    def __init__(self, settings: Settings, context: ToolContext) -> None:
        self._settings, self._context = settings, context
        fixed = [template.source for template in settings.argv]
        self._judge = Judge(settings, " ".join(fixed), fixed=fixed, secrets=settings.env.values())
        templates = [*settings.argv, *([settings.stdin] if settings.stdin else [])]
        self.reads = frozenset(name for template in templates for name in template.names)

    def check(self, values: Mapping[str, Any]) -> None:
        list(self._arguments(values))
        self._input(values)

    async def probe(self) -> None:
        self._program()

    async def run(self, invocation: Invocation) -> Any:
        settings, given = self._settings, self._input(invocation.values)
        starting = asyncio.create_task(self._start(list(self._arguments(invocation.values))))
        try:
            # Cancelled half way, asyncio would kill only the program, and then wait for its children.
            process = await asyncio.shield(starting)
        except asyncio.CancelledError:
            with suppress(Refused):
                await _stop(await starting)
            raise
        assert process.stdout and process.stderr
        # A write that prints too much is left to finish.
        stops_at_cap = settings.effect is Effect.READ
        try:
            (output, cut), (errors, _), _ = await asyncio.gather(
                _collect(process.stdout, settings.max_output_bytes, kill_at_cap=process if stops_at_cap else None),
                _collect(process.stderr, 4000),
                _feed(process, given),
            )
            code = await process.wait()
        except asyncio.CancelledError:
            await _stop(process)
            raise
        if code not in settings.exit_codes and not (cut and stops_at_cap):
            raise Broke(f"The command failed with exit code {code}.", masked(errors, settings.env.values()))
        note = f"Only the first {settings.max_output_bytes} bytes of the output are shown." if cut else ""
        return now_or_later(partial(_read, self._judge, output, note, invocation.values), len(output))

    async def _start(self, arguments: list[str]) -> Process:
        inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        inherited |= Network.of(self._context.environment).for_programs()
        try:
            return await asyncio.create_subprocess_exec(
                self._program(),
                *arguments,
                stdin=PIPE,
                stdout=PIPE,
                stderr=PIPE,
                cwd=self._context.folder,
                env={"LANG": "C.UTF-8", **inherited, **self._settings.env},
                start_new_session=True,  # so that its children can be stopped with it
            )
        except (OSError, ValueError) as error:
            raise Refused(_NOT_STARTED, str(error)) from None

    def _program(self) -> str:
        name = self._settings.argv[0].text({})
        if not (program := find_program(name, self._context)):
            raise Refused(_NOT_STARTED, f'There is no program "{name}", or it is not executable.')
        return program

    def _input(self, values: Mapping[str, Any]) -> bytes:
        return self._settings.stdin.text(values).encode() if self._settings.stdin else b""

    def _arguments(self, values: Mapping[str, Any]) -> Iterator[str]:
        templates, options_ended = self._settings.argv[1:], False
        for template in templates:
            is_option = template.source.startswith("-")
            options_ended |= template.source == "--"
            if is_option and any(one.find(values) is None for one in template.placeholders):
                continue
            if (value := template.value(values)) is None and template is templates[-1]:
                continue
            # Any other absent value is an empty argument, so that the later ones keep their places.
            for item in value if isinstance(value, list) else [value]:
                text, names = "" if item is None else as_text(item), ", ".join(sorted(template.names))
                if text.startswith("-") and not (is_option or options_ended):
                    raise Refused(f'{names} may not start with "-".')
                if "\0" in text:
                    raise Refused(f"{names} may not hold a NUL character.")
                yield text


def _read(judge: Judge, output: str, note: str, values: Mapping[str, Any]) -> Any:
    return judge.checked(Partial(output, note) if note else json_or_text(output), values)


async def _stop(process: Process) -> None:
    kill_group(process)
    with suppress(TimeoutError):
        async with asyncio.timeout(1):
            await process.communicate()


async def _collect(stream: asyncio.StreamReader, cap: int, kill_at_cap: Process | None = None) -> tuple[str, bool]:
    kept = bytearray()
    while chunk := await stream.read(65_536):
        if len(kept) <= cap:
            kept += chunk
            if len(kept) > cap and kill_at_cap:
                kill_group(kill_at_cap)
            await wait_for_memory(len(kept), cap)
    return kept[:cap].decode(errors="replace").rstrip(), len(kept) > cap


async def _feed(process: Process, given: bytes) -> None:
    assert process.stdin
    with suppress(ConnectionError, RuntimeError):  # it need not read its input; uvloop then raises RuntimeError
        if given:
            process.stdin.write(given)
            await process.stdin.drain()
    process.stdin.close()


def _mistakes(argv: list[Template]) -> Iterator[Mistake]:
    if argv[0].names:
        yield Mistake("argv[0]", "has a placeholder, but the program must be fixed.")
    interpreted = False
    for index, (before, template) in enumerate(pairwise(argv), start=1):
        interpreted |= bool(_INTERPRETER.fullmatch(Path(before.source).name))
        if re.match(r"-+\{(?!\{)", template.source):
            yield Mistake(f"argv[{index}]", 'lets a value choose the option; fix its name, as in "--name={value}".')
        if interpreted and template.names and _CODE_FOLLOWS.fullmatch(before.source):
            yield Mistake(f"argv[{index}]", 'puts a value into code; pass it as a later argument, and read "$1".')
        # Arguments after the script's name or code go to the script, not to the interpreter.
        interpreted &= template.source.startswith(("-", "/c")) or before.source == "-o"


def build(settings: Settings, context: ToolContext) -> Action:
    if found := list(_mistakes(settings.argv)):
        raise ConfigError(*found)
    return Command(settings, context)
