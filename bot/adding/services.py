"""What an API and an MCP server have in common."""

import re
from urllib.parse import urlsplit

from bot.adding.draft import Draft, slug
from bot.adding.meanings import words_of
from bot.adding.questions import CannotAdd
from bot.adding.tables import literal, plain, without_tags
from bot.checking.review import is_vague
from tools.contract import Tool

STAFF_ONLY = (
    "It stays closed to customers, since nothing in it says which records are whose. "
    'The section "Strangers" of docs/tools.md shows how to open one tool.'
)
_LONGEST_TITLE = 60
_FILLERS = {
    "api",
    "apis",
    "rest",
    "openapi",
    "swagger",
    "mcp",
    "server",
    "servers",
    "the",
    "www",
    "none",
    "main",
    "index",
}


def source_name(draft: Draft, title: str) -> str:
    """It starts the name of each tool, so it is short."""
    words = [word for word in slug(title).split("_") if word not in _FILLERS and not re.fullmatch(r"v?\d*", word)]
    name = slug(draft.wishes.name) or "_".join(words[:2])[:20]
    return name if (draft.wishes.name and name) or not is_vague(name) else "service"


def address(draft: Draft, name: str, url: str) -> str:
    """Into .env, if any part of it could be a key."""
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise CannotAdd("The address must start with https:// or http://.")
    is_secret = "@" in parts.netloc or parts.query or re.search(r"[\w=-]{16,}", parts.path)
    return draft.secret(f"{name}_url", url) if is_secret else url


def own_name(tool: Tool) -> str:
    """What its spec or server calls it."""
    return tool.key.split(".tools.", 1)[1]


def card(tool: Tool, preview: Tool | None) -> str:
    """The arguments that it does not name are printed below it."""
    required = preview.schema["required"] if preview else []
    keys = [f"{{{name}}}" for name in required if name in tool.schema["required"] and name.isidentifier()]
    title = tool.settings.title or " ".join(words_of(own_name(tool))).capitalize() or tool.title
    if not tool.settings.title and len(summary := plain(without_tags(tool.description))) <= _LONGEST_TITLE:
        title = summary.rstrip(".")
    return ": ".join(filter(None, [literal(title), ", ".join(keys)]))
