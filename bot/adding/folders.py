"""A tool for a folder of documents."""

import glob
import shlex
from pathlib import Path

from bot.adding.draft import Draft, slug
from bot.adding.questions import CannotAdd
from bot.adding.tables import plain
from tools.errors import Refused
from tools.kinds.documents import files
from tools.settings import EVERYONE

_MOST_NAMED = 8


def add(draft: Draft, folder: Path) -> None:
    known = [one for one in draft.tools_of_kind("documents") if draft.is_at(one.get("folder"), folder)]
    if any(EVERYONE in one.get("roles", ()) for one in known):
        return
    title = plain(draft.wishes.name or folder.resolve().name)
    is_open = draft.opens(f"May customers, which means anyone on Telegram, read everything in {title}?")
    if is_open and draft.folder.resolve().is_relative_to(folder.resolve()):
        raise CannotAdd("That folder holds the bot's own files. Put what customers may read in a folder of its own.")
    if known and not is_open:
        return
    settings = {
        "kind": "documents",
        "description": f"Browse what customers may read of {title}." if known else f"Search the documents on {title}.",
        "folder": draft.place(folder),
        "skip": _unreadable(draft, folder) or None,
        "roles": [EVERYONE] if is_open else None,
    }
    comment = f"{'Anyone' if is_open else 'Staff'} may read every file in this folder, and those that you add later."
    remark = "Say what they are about, such as delivery and returns, so that the model knows when to look."
    draft.add_tool(
        f"{'browse' if known else 'search'}_{slug(title, 'documents')}",
        comment,
        settings,
        description=remark,
        skip="These cannot be read. Take a name off the list once you have replaced its file.",
    )


def _unreadable(draft: Draft, folder: Path) -> list[str]:
    """Patterns for the files that cannot be searched, of which the operator is told once, here."""
    reasons = dict(files.left_out(str(folder)))
    patterns = [_pattern(name, reason) for name, reason in reasons.items()]
    for name, path, status in files.scan(str(folder)):
        try:
            files.read(path, status)
        except Refused as refusal:
            reasons[name] = refusal.message.rstrip(".")
            patterns.append(glob.escape(name))
    for reason in dict.fromkeys(reasons.values()):
        names = sorted(name for name in reasons if reasons[name] == reason)
        more = f" and {len(names) - _MOST_NAMED:,} more" if names[_MOST_NAMED:] else ""
        draft.notes.append(f"Left out {', '.join(names[:_MOST_NAMED])}{more}: {reason}.")
    if sheets := [str(folder / name) for name in reasons if name.lower().endswith((".csv", ".xlsx"))]:
        advice = f"A spreadsheet is added by itself, as in: nodbot add {shlex.quote(min(sheets))}"
        if not any(files.scan(str(folder))):
            raise CannotAdd(f"The folder has no documents. {advice}")
        draft.notes.append(advice)
    return sorted({*patterns})


def _pattern(name: str, reason: str) -> str:
    suffix = Path(name).suffix
    return f"*{glob.escape(suffix)}" if suffix and reason.startswith("only") else glob.escape(name)
