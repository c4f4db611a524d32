from storage import outbox
from storage.migrate import open_database
from storage.outbox import OutboxBody


async def test_a_message_cannot_be_read_for_sending_until_it_is_committed(tmp_path):
    database = await open_database(tmp_path / "nodbot.db")
    try:
        async with database.transaction() as tx:
            await outbox.add(tx, 7, "sendMessage", OutboxBody("Hello"))
            assert await outbox.next_for(database, 7) is None
        assert (await outbox.next_for(database, 7)).body.text == "Hello"
    finally:
        await database.close()
