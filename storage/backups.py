"""A backup is flagged as one, because by the time it is restored, anything that was open in it may have happened."""

import sqlite3

from storage import flags
from storage.clock import NEVER
from storage.database import Queries, Transaction
from storage.flags import Flag


def seal(copy: sqlite3.Connection) -> None:
    """Makes a copy safe to start from. It works on every format, since a copy is also made before a migration."""
    tables = {row[0] for row in copy.execute("SELECT name FROM sqlite_master")}
    if "confirmations" not in tables:
        return
    copy.execute(
        "UPDATE confirmations SET state = 'unknown', expires_at = NULL, outcome = json_object('restored', json('true'),"
        " 'progress', json(CASE WHEN json_valid(outcome)"
        " THEN json_set(json_extract(outcome, '$.progress'), '$.is_restored', json('true')) END))"
        " WHERE state IN ('pending', 'confirmed', 'awaiting approval', 'approved', 'running')"
    )
    # What works only once may have been used since.
    if "marks" in tables:  # format 4
        for prefix in ("invitation:", "console ", "code:", "forget:"):
            copy.execute("DELETE FROM marks WHERE name LIKE ? || '%'", (prefix,))
        copy.execute("INSERT OR REPLACE INTO marks VALUES (?, '', ?)", (Flag.BACKUP, NEVER))
    else:
        for rows in ("invitations", "console_tokens", "email_codes", "expiring_keys WHERE name LIKE 'forget:%'"):
            copy.execute(f"DELETE FROM {rows}")
        copy.execute("INSERT OR REPLACE INTO flags VALUES (?, '', 0)", (Flag.BACKUP,))
    if "outreach_queue" in tables:
        # Since then, a message from staff may have gone out, and a notice may have fired.
        for rows in ("outreach_queue WHERE is_bulk = 1", "outbox WHERE card LIKE 'told:tools.%'", "notices"):
            copy.execute(f"DELETE FROM {rows}")
        copy.execute("DELETE FROM outbox WHERE card LIKE 'told:notices.%'")
    copy.execute("PRAGMA user_version = 0")  # a backup of a file that was moved may be run


async def is_unannounced(db: Queries) -> bool:
    return bool(await flags.get(db, Flag.BACKUP))


async def note_restore(tx: Transaction) -> bool:
    """True once for each restore."""
    if is_first := await flags.clear(tx, Flag.BACKUP):
        await flags.put(tx, Flag.RESTORED)
    return is_first


async def restored_at(db: Queries) -> float:
    """0 for a database that was never restored."""
    if await is_unannounced(db):
        return db.now()
    restored = await flags.get(db, Flag.RESTORED)
    return restored.at if restored else 0
