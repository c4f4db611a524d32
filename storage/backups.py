"""A backup knows that it is one: by the time it is restored, anything that was open in it may have happened."""

import sqlite3
import time

from storage import marks
from storage.database import Queries, Transaction

_UNANNOUNCED, _RESTORED = "backup", "restored at"
_SINGLE_USE = ("invitation:", "console ", "code:", "forget:")


def seal(copy: sqlite3.Connection) -> None:
    """Makes a copy safe to start from. It works on every format, since a copy is also made before a migration."""
    if not copy.execute("SELECT 1 FROM sqlite_master WHERE name = 'confirmations'").fetchall():
        return
    copy.execute(
        """UPDATE confirmations SET state = 'unknown', expires_at = NULL, outcome = '{"restored":true}'"""
        " WHERE state IN ('pending', 'confirmed', 'awaiting approval', 'approved', 'running')"
    )
    copy.executemany("DELETE FROM marks WHERE name LIKE ? || '%'", [(prefix,) for prefix in _SINGLE_USE])
    copy.execute("INSERT OR REPLACE INTO marks VALUES (?, '', ?)", (_UNANNOUNCED, marks.FOR_EVER))
    copy.execute("PRAGMA user_version = 0")  # a backup of a file that was moved may be run


async def is_unannounced(db: Queries) -> bool:
    return await marks.read(db, _UNANNOUNCED) is not None


async def note_restore(tx: Transaction) -> bool:
    """True once for each restore."""
    if await marks.take(tx, _UNANNOUNCED) is None:
        return False
    await marks.take(tx, _RESTORED)
    return await marks.place(tx, _RESTORED, marks.FOR_EVER, str(time.time()))


async def restored_at(db: Queries) -> float:
    """0 for a database that was never restored."""
    return time.time() if await is_unannounced(db) else float(await marks.read(db, _RESTORED) or 0)
