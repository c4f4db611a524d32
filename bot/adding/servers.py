"""Tools for an MCP server, at an address or started by a command."""

import re
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from bot.adding import meanings
from bot.adding.draft import Draft, slug
from bot.adding.questions import CannotAdd, named
from bot.adding.services import STAFF_ONLY, address, card, own_name, source_name
from bot.adding.tables import Table, WithVariables, plain
from bot.config.variables import expanded
from tools.contract import Tool
from tools.errors import ToolError
from tools.kinds import mcp
from tools.masking import SECRET_NAME
from tools.mistakes import ConfigError, parse_table
from tools.settings import Effect

_MOST_READS, _MOST_TOOLS = 8, 12
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)
_RUNNERS = re.compile(r"python[\d.]*|node|npx|uvx?|pipx|bunx?|deno|docker|run|exec|tool")
_HOLDS_A_KEY = re.compile(
    r"://[^/\s]*@|://.*\?|(authorization|key|token|secret|password)\s*[:=]|^bearer "
    r"|^(?=[^-])(?=.*\d)(?=.*[a-z0-9]{16})[\w-]+$",  # a key that stands by itself
    re.IGNORECASE,
)
_MAKING = meanings.Words("create add new insert register write")


async def add_url(draft: Draft, url: str) -> None:
    host = urlsplit(url).hostname or ""
    title = "" if host == "localhost" or ":" in host else " ".join(host.split(".")[:-1])
    name = draft.free_name("mcp_servers", source_name(draft, title))
    settings: dict[str, Any] = {"url": address(draft, name, url)}
    question = "Its token, if it needs one. It is hidden:"
    if key := draft.wishes.key or draft.questions.text(question, hidden=True):
        settings["headers"] = {"Authorization": WithVariables(f"Bearer {draft.secret(f'{name}_token', key)}")}
    await _add(draft, name, settings, lambda one: one.get("url") == url)


async def add_command(draft: Draft, words: list[str]) -> None:
    if draft.wishes.key:
        raise CannotAdd('A command gets its key from a variable. Write that before it, as in "API_KEY=… command".')
    given = {}
    while words[1:] and (assignment := _ASSIGNMENT.fullmatch(words[0])):
        given[assignment[1]], words = assignment[2], words[1:]
    # The server is started in the config's folder, which need not be this one.
    command, *arguments = [_from_config(draft, word, is_program=not index) for index, word in enumerate(words)]
    # The name goes into the config, so it is never taken from a key or a variable.
    stems = (
        Path(re.sub(r"(?<=.)@[^/]*$", "", word)).stem
        for before, word in pairwise(["", *words])
        if not (word.startswith("-") or "=" in word or word.isupper() or _is_a_key(before, word))
    )
    title = next((stem for stem in stems if not _RUNNERS.fullmatch(stem)), "")
    name = draft.free_name("mcp_servers", source_name(draft, title))
    settings = {
        "command": command,
        "args": [_without_key(draft, name, before, word) for before, word in pairwise(["", *arguments])] or None,
        "env": {key: draft.secret(f"{name}_{key}", value) if value else "" for key, value in given.items()},
    }
    await _add(draft, name, settings, lambda one: [one.get("command"), *one.get("args", ())] == [command, *arguments])


def _from_config(draft: Draft, word: str, *, is_program: bool) -> str:
    path = Path(word)
    try:
        is_path = "/" in word if is_program else "/" in word or "." in word or path.is_dir()
        if path.is_absolute() or not (is_path and path.exists()) or Path.cwd() == draft.folder.resolve():
            return word
    except OSError:  # too long to be a path
        return word
    return str(path.absolute())


def _without_key(draft: Draft, name: str, before: str, word: str) -> str:
    option, _, value = word.partition("=")
    if word.startswith("-") and value and _names_a_key(option):
        return WithVariables(f"{option}={draft.secret(f'{name}_{slug(option)}', value)}")
    return draft.secret(f"{name}_secret", word) if _is_a_key(before, word) else word


def _is_a_key(before: str, word: str) -> bool:
    follows = before.startswith("-") and "=" not in before and _names_a_key(before) and not word.startswith("--")
    return follows or bool(_HOLDS_A_KEY.search(word))


def _names_a_key(option: str) -> bool:
    return bool(SECRET_NAME.search(option) or option.lower().endswith("key"))


async def _listed(draft: Draft, name: str, settings: dict[str, Any]) -> dict[str, Tool]:
    """By the server's own names. A tool is a read here if the server says so."""
    given = {key: value for key, value in settings.items() if value}
    raw = expanded(given, {**draft.config.environment, **draft.variables}, [])
    server = mcp.build(name, parse_table(mcp.Settings, raw | {"trust_hints": True}), draft.context)
    try:
        await server.start()
        await server.probe()
    except ToolError as error:
        what = "a spreadsheet, an OpenAPI spec or an MCP server" if "url" in settings else "an MCP server"
        raise CannotAdd(f"It does not answer as {what}. {error.detail}") from None
    except ConfigError as error:
        draft.notes += [f"Left out {one}" for one in error.mistakes]
    finally:
        await draft.context.cleanup.aclose()
    if not server.tools:
        raise CannotAdd("The server offers no tools.")
    return {own_name(tool): tool for tool in server.tools.values()}


async def _add(draft: Draft, name: str, settings: dict[str, Any], is_same: Callable[[dict[str, Any]], bool]) -> None:
    known = [one for one in draft.existing("mcp_servers").values() if is_same(one)]
    if known and not (draft.wishes.only and all("include" in one for one in known)):
        draft.notes.append("To add more of its tools, run the same command with --only and their names.")
        return
    tools = await _listed(draft, name, settings)
    reads = _reads(draft, tools)
    ranked = sorted(tools, key=lambda one: (one not in reads, -meanings.importance(one)))
    writes = [one for one in ranked if one not in reads and one not in meanings.REMOVAL and not draft.wishes.read_only]
    usual = [one for one in ranked if one in reads][: _MOST_READS if writes else _MOST_TOOLS]
    chosen = draft.choose("tools", ranked, [*usual, *writes][:_MOST_TOOLS])
    taken = {one for source in known for one in source["include"]}
    chosen = [one for one in chosen if one not in taken]
    if not chosen:
        if known:
            return
        raise CannotAdd("No tool was chosen. Name some with --only, and those that change nothing with --reads.")
    readers = {one: tools[one] for one in reads if one not in taken}
    previews = {one: found for one in chosen if one not in reads and (found := _preview(one, tools[one], readers))}
    chosen = sorted(dict.fromkeys([*chosen, *previews.values()]), key=lambda one: one not in reads)
    settings |= {"include": chosen, "read": [one for one in chosen if one in reads]}
    remarks = {"read": "These run at once. Each of the others waits for a tap on a card."}
    draft.tables.append(Table(("mcp_servers", name), settings, "An MCP server, for staff.", remarks))
    writers = {} if {*chosen} <= reads else draft.writers
    for one in chosen:
        reader = tools.get(previews.get(one, ""))
        own = {} if one in reads else writers | {"preview": reader and reader.name, "card": card(tools[one], reader)}
        draft.tables.append(Table(("mcp_servers", name, "tools", one), own, plain(tools[one].description)[:110]))
    if draft.wishes.customers:
        draft.notes.append(STAFF_ONLY)


def _reads(draft: Draft, tools: dict[str, Tool]) -> set[str]:
    """A name alone never makes a read: get_refund may well pay one. The operator or the server must say so."""
    verbs = {one: " ".join(meanings.words_of(one)[:1]) for one in tools}
    reads = {one for one, tool in tools.items() if tool.effect is Effect.READ and verbs[one] not in meanings.CHANGE}
    reads |= {*named(draft.wishes.reads, list(tools))}
    if likely := [one for one in tools if one not in reads and verbs[one] in meanings.LOOKING]:
        question = "The server does not say that these only read. Which of them change nothing, and need no tap?"
        reads |= {*draft.questions.pick(question, likely, [])}
        if not draft.questions.ask:
            draft.notes.append(
                f"These wait for a tap, since the server does not say that they only read: {', '.join(likely[:5])}. "
                "If they change nothing, list them in `read` in the config, and remove their `card`."
            )
    return reads


def _preview(name: str, write: Tool, readers: dict[str, Tool]) -> str | None:
    """A read of the same record: the write has each of its arguments, and they are about the same thing."""
    own = {word.removesuffix("s") for word in meanings.words_of(name)}
    fitting = {}
    for other, reader in readers.items():
        needs = {*reader.schema["required"]}
        words = {word.removesuffix("s") for word in meanings.words_of(other)}
        is_specific = all(len(meanings.words_of(one)) > 1 for one in needs)  # order_id, unlike id
        shared = len((own & words) - {"get"})
        is_not_there_yet = name in _MAKING and not is_specific
        if needs and needs <= {*write.schema["required"]} and (shared or is_specific) and not is_not_there_yet:
            fitting[other] = (other in meanings.STATUS or "get" in words, shared, len(needs), -len(words))
    return max(fitting, key=fitting.__getitem__, default=None)
