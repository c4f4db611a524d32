"""Tells what the operator has named, and drafts its tools."""

import os
import re
import shlex
from importlib import import_module
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, unquote, urljoin, urlsplit

import aiohttp

from bot.adding import folders, recipes
from bot.adding.draft import Draft
from bot.adding.questions import CannotAdd
from tools.kinds.table.grid import MAX_BYTES
from tools.network import Network
from tools.network.sessions import failure_reason, http_session
from tools.programs import find_program

_SHEETS = (".csv", ".tsv", ".tab", ".xlsx", ".xlsm", ".xls")
_SPECS = (".json", ".yaml", ".yml")
_DOCUMENTS = (".md", ".txt", ".pdf", ".docx", ".html")
_RUNNERS = {".py": "python", ".js": "node", ".mjs": "node"}
_SPEC = re.compile(rb"""(^|[{,])\s*["']?(openapi|swagger)["']?\s*:\s*["']?\d""", re.MULTILINE)
_GOOGLE_SHEET = re.compile(r"(https://docs\.google\.com/spreadsheets)(?:/u/\d+)?(/d/(e/)?[\w-]+)")
_SPEC_LINK = re.compile(rb"""url["']?\s*[:=]\s*["']((?!//)[\w./-]+\.(?:json|ya?ml))["']""")  # on the same server
_LOCKED = (401, 403)
_SECONDS = 25


def _kind(name: str) -> Any:
    """Late, since each brings a large library."""
    return import_module(f"bot.adding.{name}")


async def draft_tools(draft: Draft, words: list[str]) -> None:
    source = " ".join(words).strip()
    path = Path(os.path.expanduser(source))  # noqa: PTH111 - Path's raises for an unknown user
    if words[1:] and not os.path.exists(path):  # noqa: PTH110 - Path's raises for a long command
        await _from_command(draft, words)
    elif re.match(r"https?://", source, re.IGNORECASE):
        await _from_url(draft, source)
    elif re.match(r"[\w+]+://", source):
        _kind("databases").add(draft, source)
    elif source in recipes.names() and not _is_their_own(draft, source):
        recipes.add(draft, source)
    elif source and os.path.isdir(path):  # noqa: PTH112
        folders.add(draft, path)
    elif os.path.isfile(path):  # noqa: PTH113
        await _from_file(draft, path)
    else:
        try:
            await _from_command(draft, shlex.split(source) or [""])
        except ValueError as error:
            raise CannotAdd(f"There is no such file, and it cannot be read as a command: {error}.") from None


def _is_their_own(draft: Draft, name: str) -> bool:
    """A folder of a recipe's name, unless the recipe made it."""
    return Path(name).is_dir() and not recipes.is_in(draft, name)


async def _from_command(draft: Draft, words: list[str]) -> None:
    start = next((index for index, word in enumerate(words) if not re.match(r"\w+=", word)), None)
    if start is None or re.search(r":.*@", program := words[start]):  # it may hold a password, so it is not repeated
        raise CannotAdd("That is no command or address. A database's is written postgresql://user:password@host/name.")
    is_found = find_program(program, draft.context) or ("/" in program and os.access(program, os.X_OK))
    if not is_found and Path(program).suffix in _RUNNERS and os.access(program, os.R_OK):
        await _from_command(draft, [*words[:start], _RUNNERS[Path(program).suffix], *words[start:]])
        return
    # "sort order.csv" is a file that is not there, and must not run sort.
    is_a_sheet = len(words) < 4 and words[-1].lower().endswith(_SHEETS) and not os.access(words[-1], os.F_OK)
    if is_a_sheet or not is_found:
        raise CannotAdd(
            f'There is no file, folder, program or recipe "{" ".join(words[start:]) if is_a_sheet else program}". '
            f"The recipes are {', '.join(recipes.names())}."
        )
    await _kind("servers").add_command(draft, words)


async def _from_file(draft: Draft, path: Path) -> None:
    with path.open("rb") as file:
        start = file.read(4096)
    suffix = path.suffix.lower()
    if start.startswith(b"SQLite format 3\0"):
        _kind("databases").add(draft, str(path))
    elif _SPEC.search(path.read_bytes() if suffix in _SPECS else start):
        _kind("apis").add_file(draft, path)
    elif suffix in _SHEETS or (suffix in ("", ".txt") and _is_delimited(start)):
        if path.stat().st_size > MAX_BYTES:
            raise CannotAdd(f"It is larger than {MAX_BYTES // 2**20} MB.")
        await _kind("sheets").add_file(draft, path)
    elif suffix in _RUNNERS:
        await _from_command(draft, [_RUNNERS[suffix], str(path)])
    elif suffix in _DOCUMENTS:
        raise CannotAdd("Documents are added by the folder. Put it in one, such as policies, and add that.")
    elif start.startswith((b"#!", b"\x7fELF")) and os.access(path, os.X_OK):
        await _from_command(draft, [str(path.absolute())])
    else:
        raise CannotAdd(
            f"{path.name} is no CSV or xlsx file, SQLite database or OpenAPI spec. Save it as one of those."
        )


def _is_delimited(start: bytes) -> bool:
    lines = start.replace(b"\0", b"").splitlines()[:3]
    is_markup = start.lstrip().startswith((b"<", b"{", b"[", b"#!"))
    return len(lines) > 1 and not is_markup and any(all(mark in line for line in lines) for mark in b",;\t|")


def as_download(url: str) -> str:
    """People copy the address of a Google Sheet's page, and not that of its CSV."""
    if not (found := _GOOGLE_SHEET.match(url)) or re.search(r"output=(csv|tsv|xlsx)|/export\?|/gviz/", url):
        return url
    parts = urlsplit(url)
    tab = "".join(f"&gid={one}" for one in parse_qs(f"{parts.query}&{parts.fragment}").get("gid", [])[:1])
    return f"{found[1]}{found[2]}/{'pub?output=csv' if found[3] else 'export?format=csv'}{tab}"


async def _from_url(draft: Draft, url: str) -> None:
    url = as_download(url)
    status, media, name, content = await _download(draft, url)
    if status in _LOCKED and draft.wishes.key and not name.lower().endswith(_SHEETS):
        status, media, name, content = await _download(draft, url, {"Authorization": f"Bearer {draft.wishes.key}"})
    if media == "text/html" and (link := _SPEC_LINK.search(content)):  # a page that shows a spec, such as /docs
        url = urljoin(url, link[1].decode())
        status, media, name, content = await _download(draft, url)
    is_named_sheet = name.lower().endswith(_SHEETS)
    is_sheet = "csv" in media or content.startswith(b"PK\x03\x04") or is_named_sheet or _is_delimited(content[:4096])
    if _SPEC.search(content):
        _kind("apis").add_downloaded(draft, url, content)
    elif content and is_sheet and not content.lstrip().startswith(b"<"):
        await _kind("sheets").add_published(draft, url, content, Path(name).stem if is_named_sheet else "sheet")
    elif _GOOGLE_SHEET.match(url) or "output=csv" in url:
        raise CannotAdd(
            "The sheet is not published. In Google Sheets, choose File, Share, Publish to web, and add that link."
        )
    elif name.lower().endswith((*_SHEETS, *_SPECS)):
        advice = " If the spec needs a token, give it with --key." if status in _LOCKED else ""
        raise CannotAdd(f"Its server answered {status}, and not with a spreadsheet or an OpenAPI spec.{advice}")
    else:
        await _kind("servers").add_url(draft, url)


async def _download(draft: Draft, url: str, headers: dict[str, str] | None = None) -> tuple[int, str, str, bytes]:
    """Its status, media type, file name and content."""
    network, timeout = Network.of(draft.config.environment), aiohttp.ClientTimeout(total=_SECONDS)
    content = bytearray()
    try:
        async with http_session(network, timeout=timeout) as session, session.get(url, headers=headers) as response:
            if response.status == 200 and response.content_type != "text/event-stream":
                async for chunk in response.content.iter_any():
                    content += chunk
                    if len(content) > MAX_BYTES:
                        raise CannotAdd(f"It is larger than {MAX_BYTES // 2**20} MB.")
            given = response.content_disposition and response.content_disposition.filename
            name = given or unquote(urlsplit(url).path.rpartition("/")[2])
            return response.status, response.content_type, name, bytes(content)
    except (aiohttp.ClientError, TimeoutError, ValueError) as error:
        raise CannotAdd(f"That address cannot be reached: {failure_reason(error)}") from None
