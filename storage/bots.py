"""Which bot the stored message ids belong to. Each bot numbers its messages on its own."""

from storage.database import Transaction
from storage.json_text import dump, load


async def replace(tx: Transaction, bot_id: int) -> bool:
    """Records the bot that is running. True when another one ran before it."""
    before = await tx.one("SELECT id FROM bot")
    if before and before[0] == bot_id:
        return False
    await tx.run("DELETE FROM bot")
    await tx.run("INSERT INTO bot (id) VALUES (:id)", id=bot_id)
    if before:
        return True
    # Format 4 named its bot only in the keys of the updates that it took.
    key = await tx.one(
        "SELECT name FROM expiring_keys WHERE name LIKE :name ORDER BY expires_at DESC LIMIT 1", name="update:%"
    )
    return bool(key and key[0].split(":")[1] != str(bot_id))


async def forget_message_ids(tx: Transaction) -> None:
    """Waiting work gets the id 0, which no message has, so it fails and is reported in the usual way."""
    await tx.run("DELETE FROM card_messages")
    await tx.run("DELETE FROM message_checksums")
    for table in ("outbox", "inbox"):
        for row_id, text in await tx.all(f"SELECT id, body FROM {table} WHERE body LIKE :key", key='%"message_id":%'):
            if (body := load(text)).get("message_id"):
                body["message_id"] = 0
                await tx.run(f"UPDATE {table} SET body = :body WHERE id = :id", id=row_id, body=dump(body))
