"""`nodbot init`. It never replaces a file."""

import io
import shlex
from argparse import Namespace
from collections.abc import Iterator, Mapping
from pathlib import Path

from dotenv import dotenv_values

from bot.adding.saving import Changes
from bot.cli import terminal
from bot.cli.starter import ANTHROPIC, DOTENV_HEADING, OPENAI, Answers
from bot.cli.terminal import CommandError, show
from bot.config.load import read_variables
from nodbot_installation import how_to_add


async def init(arguments: Namespace) -> int:
    path: Path = arguments.config
    if path.exists():
        raise CommandError(f"{path} already exists, and was left as it is. `nodbot check` reviews it.")
    try:
        answers = await first_answers(path, asking=terminal.is_interactive())
    except EOFError:
        raise CommandError("\nStopped. Nothing was written.") from None
    dotenv = path.with_name(".env")
    try:
        with Changes() as changes:
            verb = "Added to" if dotenv.exists() else "Wrote"
            is_changed = save_variables(changes, path, answers.variables)
            changes.create(path, answers.config.encode())
            changes.keep()
    except OSError as error:
        raise CommandError(f"{error.filename or path} cannot be written: {error.strerror}.") from None
    show(f"{verb} {dotenv}, which only you can read." if is_changed else f"Kept {dotenv} as it is.")
    show(f"Wrote {path}.\n\nNext:")
    sources = "a spreadsheet, a folder of documents, a database, an API or an MCP server"
    adding = f"Give it {sources}, as in `nodbot add stock.csv{config_option(path)}`."
    for number, step in enumerate([*steps_to_start(path, answers, read_variables(path, strict=False)), adding], 1):
        show(f"  {number}. {step}")
    return 0


async def first_answers(path: Path, *, asking: bool) -> Answers:
    known = read_variables(path, strict=False)
    if not asking:
        return _defaults(known)
    from bot.cli.interview import interview

    return await interview(known, path.parent)


def config_option(path: Path) -> str:
    return "" if path == Path("nodbot.toml") else f" --config {shlex.quote(str(path))}"


def _defaults(known: Mapping[str, str]) -> Answers:
    has_openai = "OPENAI_API_KEY" in known or "OPENAI_BASE_URL" in known
    provider = ANTHROPIC if "ANTHROPIC_API_KEY" in known and not has_openai else OPENAI
    return Answers(provider.model, dict.fromkeys(filter(None, ("TELEGRAM_BOT_TOKEN", provider.key_variable)), ""))


def save_variables(changes: Changes, path: Path, variables: dict[str, str]) -> bool:
    """Whether .env has changed. One that exists gains only the values that it lacks."""
    dotenv = path.with_name(".env")
    if dotenv.exists():
        saved = dotenv_values(stream=io.StringIO(dotenv.read_text("utf-8-sig", "replace")), interpolate=False)
        variables = {name: value for name, value in variables.items() if value and saved.get(name) != value}
    if text := Answers({}, variables).dotenv:
        changes.append(dotenv, text if dotenv.exists() else DOTENV_HEADING + text, private=True)
    return bool(text)


def steps_to_start(path: Path, answers: Answers, known: Mapping[str, str]) -> Iterator[str]:
    option = config_option(path)
    dotenv = path.with_name(".env")
    if answers.model.get("api") == "local":
        yield f"To add the packages for a local model, {how_to_add('local')}."
    for name in answers.variables:
        if name == "TELEGRAM_BOT_TOKEN" and name not in known:
            yield f"In Telegram, send /newbot to @BotFather, and put the token in {dotenv} as {name}."
        elif name not in known:
            yield f"Put your key in {dotenv} as {name}. For another provider, change [model] in {path}."
    if answers.admin:
        yield f"Start the bot with `nodbot run{option}`. It answers what you have sent it, and all that follows."
    else:
        yield f"Start the bot with `nodbot run{option}`, and send it a message. It tells you your Telegram id."
        yield f"Write that id into admin = [] in {path}, save, and ask again."
