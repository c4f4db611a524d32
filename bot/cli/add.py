"""`nodbot add`. It only ever appends to the config, and changes nothing unless all is well."""

import logging
import shlex
from argparse import Namespace
from dataclasses import fields
from pathlib import Path
from typing import Any

from bot.adding.draft import Draft
from bot.adding.questions import CannotAdd, Questions, Wishes
from bot.adding.saving import Changes
from bot.adding.sources import draft_tools
from bot.adding.tables import plain, without_tags
from bot.adding.trial import load_text, settle
from bot.cli import terminal
from bot.cli.init import config_option, first_answers, save_variables, steps_to_start
from bot.cli.loading import config_without_key
from bot.cli.operator import config_without_model
from bot.cli.starter import Answers
from bot.cli.terminal import CommandError, shortened, show
from bot.config.load import read_sources, read_variables
from bot.config.secrets import remember_secrets
from bot.runtime.config import ActiveConfig
from tools.contract import Tool
from tools.settings import EVERYONE, Effect
from tools.values import to_json


async def add(arguments: Namespace) -> int:
    if not (arguments.yes or terminal.is_interactive()):
        raise CommandError("There is no terminal to ask questions at. Add --yes to take the defaults.")
    remember_secrets({"source": arguments.source, "token": arguments.key})
    # What the tools would log while they are tried is said once, in plain words.
    logger = logging.getLogger("tools")
    level = logger.level
    logger.setLevel(level if arguments.log_level else logging.ERROR)
    try:
        with Changes() as changes:
            await _add(arguments, changes)
    except CannotAdd as error:
        raise CommandError(f"{error}\nNothing was changed.") from None
    except EOFError:
        raise CommandError("\nStopped. Nothing was changed.") from None
    except OSError as error:
        raise CommandError(f"{error.filename or arguments.config}: {error.strerror}.\nNothing was changed.") from None
    finally:
        logger.setLevel(level)
    return 0


def _load(path: Path, variables: dict[str, str]) -> ActiveConfig:
    return config_without_model(config_without_key(path, environment=variables))


def _text_of(path: Path) -> str | None:
    return path.read_text(encoding="utf-8-sig") if path.exists() else None


async def _add(arguments: Namespace, changes: Changes) -> None:
    path: Path = arguments.config
    has_settings = path.exists() and read_sources(path, {}, {})[0]  # which says why a file cannot be read
    start = None if has_settings else await first_answers(path, asking=not arguments.yes)
    old_text = _text_of(path)
    text = start.config if start else old_text or ""
    changes.make_folder(path.parent)
    before = load_text(_load, path.parent, text, {})
    wishes = Wishes(**{one.name: getattr(arguments, one.name) for one in fields(Wishes)})
    draft = Draft(before, wishes, Questions(None if arguments.yes else terminal.ask, show), text)
    try:
        await draft_tools(draft, arguments.source)
        if not draft.text:
            show("\n".join([f"There is nothing new to add, so {path} was left as it is.", *draft.notes]))
            return
        for file, content in draft.files.items():
            changes.create(file, content)
        tools = await settle(draft, before, _load)
    finally:
        await before.toolbox.close()
    if _text_of(path) != old_text:
        raise CannotAdd(f"{path} was edited meanwhile. Run the command again.")
    is_public = before.settings.bot.public
    if start and any(map(_is_open, tools)):
        text, is_public = text.replace("public = false", "public = true ", 1), True
    # First, so that a running bot never sees tools without their variables.
    save_variables(changes, path, (start.variables if start else {}) | draft.variables)
    changes.append(path, f"{text if start else ''}\n{draft.text}")
    changes.keep()
    _report(path, draft, tools, start, is_public=is_public)


def _is_open(tool: Tool) -> bool:
    return EVERYONE in (tool.settings.roles or ())


def _report(path: Path, draft: Draft, tools: list[Tool], start: Answers | None, *, is_public: bool) -> None:
    offered = sorted((one for one in tools if one.settings.roles != []), key=lambda one: one.effect is Effect.WRITE)
    rows = [
        [
            f"  {one.name}",
            "reads" if one.effect is Effect.READ else "changes, after a tap",
            "for " + ", ".join(one.settings.roles or ["staff"]),
            shortened(without_tags(plain(one.description)), 70),
        ]
        for one in offered
    ]
    show(f"{'Wrote' if start else 'Added to'} {path}:\n{terminal.table(rows)}")
    dotenv, option = path.with_name(".env"), config_option(path)
    if kept := [name for name in draft.variables if name not in draft.missing]:
        show(f"\nKept in {dotenv}, which only you can read: {', '.join(kept)}.")
    for note in dict.fromkeys(draft.notes):
        show(f"\n{note}")
    steps = [f"In {dotenv}, set {name} to {what}." for name, what in draft.missing.items()]
    if any(map(_is_open, tools)) and not is_public:
        steps.append(f"Customers cannot chat yet. To let them, set public = true under [bot] in {path}.")
    steps += steps_to_start(path, start, read_variables(path, strict=False)) if start else []
    if offered:
        first = min(
            offered, key=lambda one: (one.effect is Effect.WRITE, bool(one.identities), len(_sample(one, blank=False)))
        )
        own = ", with values of your own" if _sample(first, blank=False) else ""
        steps.append(f"Try it{own}: nodbot call {first.name} {shlex.quote(to_json(_sample(first)))}{option}")
    show("\nNext:\n" + "\n".join(f"  {step}" for step in steps))


def _sample(tool: Tool, *, blank: bool = True) -> dict[str, Any]:
    """A value for each argument that it needs. An empty `query` lists rows, and counts only if `blank`."""
    sample: dict[str, Any] = {}
    for name in tool.schema["required"]:
        schema = tool.schema["properties"].get(name, {})
        if name == "query" and tool.settings.kind == "table":
            sample |= {name: ""} if blank else {}
        else:
            usual = {"integer": 1, "number": 1, "boolean": True, "array": [], "object": {}}.get(str(schema.get("type")))
            sample[name] = [*schema.get("enum", ()), *schema.get("examples", ()), "..." if usual is None else usual][0]
    return sample
