"""What format 4 kept in `marks` and the frozen database lacks, written here as commit 362e3b7 wrote it."""

import json
import time

from storage import console_tokens, email_codes
from storage.migrate import migrate, migrations, open_database
from storage.postgres import Postgres
from storage.sqlite import Sqlite
from tests.support.due import said_to
from tests.upgrade import surroundings as the


async def in_format_4(location, *statements):
    database = await (Postgres if isinstance(location, str) else Sqlite).open(location)
    await migrate(database, migrations()[:4])
    async with database.transaction() as tx:
        for sql, values in statements:
            await tx.run(sql, **values)
    await database.close()


def mark(name, value=""):
    values = {"name": name, "value": value, "at": time.time() + 600}
    return "INSERT INTO marks (name, value, expires_at) VALUES (:name, :value, :at)", values


async def test_a_pause_a_mailed_code_and_a_console_session_survive(sqlite_world, database_location):
    code = {"code": "012345", "address": "o'hara@example.com", "tries": 2, "until": 1.5e9}
    marks = mark("writes paused"), mark("code:7", json.dumps(code)), mark("console session:abc", "100")
    await in_format_4(database_location, *marks)
    database = await open_database(database_location)
    found = await email_codes.get(database, 7), await console_tokens.owner(database, "session:abc")
    await database.close()
    assert found == (email_codes.SentCode(*code.values()), 100)
    sqlite_world.database = database_location
    await sqlite_world.start("")
    assert "paused" in (await sqlite_world.lookup(sqlite_world.clerk, "cancel_order", order_id="A1")).text


async def test_a_card_that_was_open_in_a_format_4_backup_is_unknown(frozen):
    flag = """REPLACE(proposal, '"restored"' || :colon || 'false}', '"restored"' || :colon || 'true}')"""
    update = f"UPDATE confirmations SET proposal = {flag} WHERE user_id = :id AND state = 'pending'"
    await in_format_4(frozen.database, (update, {"colon": ":", "id": the.OPEN_CARD}))
    await frozen.start()
    person = frozen.telegram.person(the.OPEN_CARD)
    await frozen.told(frozen.admin, "restored from a backup")
    await said_to(frozen, person, "Well?")
    assert any("Outcome unknown" in one.text for one in person.messages) and not any(
        one.buttons for one in person.messages
    )
