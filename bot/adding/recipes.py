"""One of the configs in examples/, fitted into the operator's own."""

import re
import secrets
import sqlite3
from collections.abc import Iterator, MutableMapping
from contextlib import closing
from pathlib import Path
from typing import Any

import tomlkit

from bot.adding.draft import Draft, free
from bot.adding.questions import CannotAdd
from bot.config.schema import ADMIN
from tools.masking import SECRET_NAME
from tools.settings import EVERYONE

_ROOT = Path(__file__).parents[2]
# An installation has them under another name than a clone does.
_FOLDER = _ROOT / ("nodbot_recipes" if (_ROOT / "nodbot_recipes").is_dir() else "examples")
_HEADING = "# The recipe {}."
_REFERENCES = {
    "tool": "tools",
    "preview": "tools",
    "create": "tools",
    "rows": "tools",
    "connection": "connections",
    "smtp": "connections",
}


def names() -> list[str]:
    return sorted(path.parent.name for path in _FOLDER.glob("*/nodbot.toml"))


def is_in(draft: Draft, name: str) -> bool:
    return _HEADING.format(name) in draft.old_text


def add(draft: Draft, name: str) -> None:
    text = (_FOLDER / name / "nodbot.toml").read_text(encoding="utf-8")
    if is_in(draft, name):
        return
    if draft.wishes.read_only or draft.wishes.only:
        raise CannotAdd('A recipe comes whole. To turn every write off, say writes = "off" under [bot].')
    recipe: Any = tomlkit.parse(text[text.index("\n[bot]") :])
    _rename(draft, recipe, name)
    bot = recipe["bot"].unwrap()
    for table in ("bot", "model", "roles", *{"event_server"}.intersection(draft.written)):
        recipe.pop(table, None)
    if "identity" in recipe and "identity" in draft.written:
        raise CannotAdd(
            "The recipe finds customers in its own way, and the config already has [identity]. "
            f"Merge it by hand from {_FOLDER / name}."
        )
    is_open = bot.get("public") and draft.opens(
        "May customers, which means anyone on Telegram, use its tools for customers?"
    )
    _fit_roles(draft, recipe, is_open=is_open)
    _copy_files(draft, recipe, name)
    introduction = [line for line in text[: text.index("\n[bot]")].splitlines() if not re.match(r"#(   |$)|$", line)]
    body = tomlkit.dumps(recipe).strip()
    if "${" in body:
        draft.questions.show("\n".join(line.removeprefix("# ") for line in introduction) + "\n")
    signing = {str(event["auth"]["secret"]) for event in recipe.get("events", {}).values()}
    for variable in dict.fromkeys(re.findall(r"\$\{([A-Z_][A-Z0-9_]*)\}", body)):
        # One that the config already uses names another service, which must not get this one's keys.
        if variable not in draft.config.environment or f"${{{variable}}}" in draft.old_text:
            hidden = bool(SECRET_NAME.search(variable)) or variable.endswith(("DATABASE", "SMTP_URL"))
            typed = draft.questions.text(f"{variable} (Enter leaves it for later):", hidden=hidden)
            if not typed and f"${{{variable}}}" in signing:  # with a placeholder, anyone could send the event
                reference = draft.secret(variable, secrets.token_urlsafe())
                draft.missing[reference[2:-1]] = "the secret that the event's sender has, or give the sender this one"
            else:
                reference = draft.needed(variable, typed, "your own value")
            body = body.replace(f"${{{variable}}}", reference)
    draft.recipe = "\n".join([_HEADING.format(name), *introduction, "", body, ""])
    if (currency := bot.get("currency")) and currency != draft.config.settings.bot.currency:
        draft.notes.append(
            f'The recipe counts in {currency}. To show amounts so, add currency = "{currency}" under [bot].'
        )
    draft.notes.append(f"The recipe's own settings, for you to use under [bot]:\n{_bot_settings(bot)}")


def _bot_settings(bot: dict[str, Any]) -> str:
    """One line for each, so that they can be pasted into the middle of a table."""
    lines = []
    for key in ("instructions", "greeting", "starters", "context", "quiet_hours"):
        if key in bot:
            (holder := tomlkit.array()).append(bot[key])  # inside an array, tables are written inline
            lines.append(f"  {key} = {holder[0].as_string()}")
    return "\n".join(lines)


def _tables(value: Any) -> Iterator[MutableMapping[str, Any]]:
    """At any depth."""
    if isinstance(value, MutableMapping):
        yield value
        for name in list(value):
            if name != "parameters":
                yield from _tables(value[name])
    elif isinstance(value, list):
        for one in value:
            yield from _tables(one)


def _rename(draft: Draft, recipe: Any, title: str) -> None:
    for group in ("tools", "connections", "mcp_servers", "events", "notices"):
        for name in [name for name in recipe.get(group, ()) if name in draft.existing(group)]:
            table = recipe[group].pop(name)
            if group == "tools" and table.unwrap() == {"kind": draft.existing(group)[name].get("kind")}:
                continue
            new = draft.free_name(group, name)
            if group == "tools" and "description" in table:
                table["description"] = f"{table['description']} Unlike {name}, it is from the recipe {title}."
            recipe[group][new] = table
            table.invalidate_display_name()
            if group == "tools" and name in (context := recipe["bot"].get("context", ())):
                context[context.index(name)] = new
            for one in _tables(recipe):
                one.update({key: new for key, its in _REFERENCES.items() if its == group and one.get(key) == name})


def _fit_roles(draft: Draft, recipe: Any, *, is_open: bool) -> None:
    """Admins stand in for the roles that nobody holds here."""
    held = {role for role, holders in draft.config.roles.items() if holders}
    for table in _tables(recipe):
        if roles := table.get("roles"):
            if EVERYONE not in roles:
                table["roles"] = list(dict.fromkeys(str(role) if role in held else ADMIN for role in roles))
            elif not is_open:
                del table["roles"]
                table.pop("unscoped", None)
        if (to := table.get("to")) and "role" in to and to["role"] not in held:
            to["role"] = ADMIN
        if approval := table.get("approval"):
            approval["role"] = role = str(approval["role"]) if approval["role"] in held else ADMIN
            if len(draft.config.roles.get(role, ())) < 2:  # nobody approves their own request
                approval["exempt"] = True
    if create := recipe.get("identity", {}).get("account", {}).get("create"):
        recipe["tools"][create].setdefault("roles", [ADMIN])  # it must name some


def _copy_files(draft: Draft, recipe: Any, name: str) -> None:
    """Into a folder of their own, so that none of the operator's is replaced or mistaken for one."""
    source, folder = _FOLDER / name, free(name, lambda one: (draft.folder / one).exists())
    for path in source.rglob("*"):
        if path.is_file() and path.suffix in (".csv", ".js", ".md", ".py", ".sql"):
            draft.files[draft.folder / folder / path.relative_to(source)] = path.read_bytes()
    for table in _tables(recipe):
        for key in ("file", "folder"):
            if isinstance(table.get(key), str) and (source / table[key]).exists():
                table[key] = f"{folder}/{table[key]}"
        if "command" in table:
            table["args"] = [f"{folder}/{one}" if (source / one).is_file() else str(one) for one in table["args"]]
        if str(table.get("database")).endswith(".db"):
            table["database"] = f"{folder}/{table['database']}"
            with closing(sqlite3.connect(":memory:")) as sample:
                sample.executescript((source / "schema.sql").read_text(encoding="utf-8"))
                draft.files[draft.folder / str(table["database"])] = sample.serialize()
    if draft.files:
        draft.notes.append(f"Its sample data and other files are in {draft.folder / folder}.")
