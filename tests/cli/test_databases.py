import shutil
import sqlite3
import time
from contextlib import closing

import pytest

from bot.features.account_links import make_payload
from storage.migrate import open_database
from storage.moving import format_of


async def execute(location, *statements):
    database = await open_database(location)
    try:
        async with database.transaction() as tx:
            return [[tuple(row) for row in await tx.all(statement)] for statement in statements]
    finally:
        await database.close()


async def everything(location):
    database = await open_database(location)
    tables = sorted(await database.table_names() - {"sqlite_sequence"})
    await database.close()
    rows = await execute(location, *(f"SELECT * FROM {table}" for table in tables))
    return {table: sorted(found, key=repr) for table, found in zip(tables, rows, strict=True)}


async def talk_up_to_a_card(world):
    await world.start()
    await world.ask(world.clerk, "Remember the 茉莉花茶")
    card = await world.card(world.clerk)
    await world.quiet()
    return card


async def carry_on(world, location, card):
    world.database = location
    await world.start("")
    await world.decide(world.clerk, card)
    assert world.shop.written == ["/orders/A1"]
    await world.ask(world.clerk, "And now?")
    assert "茉莉花茶" in world.model.requests[-1].messages[0].text


async def test_a_backup_of_a_running_bot_can_be_restored(nodbot, world):
    await talk_up_to_a_card(world)
    backup = world.folder / "backup.db"
    for _ in range(2):  # the second replaces the first
        assert (await nodbot(world, "backup", backup)).code == 0
    assert backup.stat().st_mode & 0o777 == 0o600 and [one.name for one in world.folder.glob("*backup*")] == [
        backup.name
    ]
    await world.stop()
    await restore(world, shutil.copy(backup, world.folder / "restored.db"))
    await world.ask(world.clerk, "And now?")
    assert "茉莉花茶" in world.model.requests[-1].messages[0].text


async def restore(world, backup, config=""):
    await world.stop()
    world.database = backup
    await world.start(config)
    await world.told(world.admin, "restored from a backup")
    await world.quiet()


async def test_a_card_that_was_open_in_a_backup_is_unknown_after_the_restore(nodbot, world):
    card, backup = await talk_up_to_a_card(world), world.folder / "backup.db"
    confirm = card.buttons[0]["callback_data"]
    await nodbot(world, "backup", backup)
    await world.decide(world.clerk, card)
    await restore(world, backup)
    assert "Outcome unknown" in card.text and "Nothing was changed" not in card.text
    assert "Do not repeat it" in world.last_results[-1]
    assert "unknown" in await world.clerk.tap_data(card, confirm).answered()
    assert "its outcome is unknown" in (await world.card(world.clerk)).text
    await world.decide(world.admin, await world.told(world.admin, "Did it take effect?"), "It was done")
    assert "Done" in card.text and world.shop.written == ["/orders/A1"]


async def test_a_card_made_soon_after_a_restore_says_that_it_may_be_a_repeat(nodbot, sqlite_world):
    world = sqlite_world
    await world.start()
    await nodbot(world, "backup", world.folder / "backup.db")
    await world.decide(world.clerk, first := await world.card(world.clerk))
    await restore(world, world.folder / "backup.db")
    assert "not done already" in (await world.card(world.clerk)).text and "already" not in first.text


async def test_invitations_and_links_that_were_used_stay_used_after_a_restore(nodbot, sqlite_world):
    world, secret = sqlite_world, "s" * 32
    await world.start(config := f'identity.link_secret = "{secret}"')
    used = [(await world.ask(world.admin, "/invite manager")).text.rpartition("=")[2]]
    used += [make_payload(secret, "7", int(time.time()) + seconds) for seconds in (600, 3600, 86_400)]
    await nodbot(world, "backup", world.folder / "backup.db")
    for payload in used:
        assert "not valid" not in (await world.ask(world.customer, f"/start {payload}")).text
    await restore(world, world.folder / "backup.db", config)
    for payload in used:
        assert "not valid" in (await world.ask(world.other_customer, f"/start {payload}")).text
    fresh = make_payload(secret, "7", int(time.time()) + 3601)
    assert "now linked" in (await world.ask(world.customer, f"/start {fresh}")).text
    await world.restart(f'identity.link_secret = "{"t" * 32}"')
    long_lived = make_payload("t" * 32, "7", int(time.time()) + 86_400)
    assert "now linked" in (await world.ask(world.customer, f"/start {long_lived}")).text


async def test_a_write_that_was_about_to_start_does_not_run_again_after_a_restore(nodbot, sqlite_world):
    world = sqlite_world
    await talk_up_to_a_card(world)
    await world.stop()
    await execute(world.database, "UPDATE confirmations SET state = 'confirmed'", "UPDATE conversations SET due_at = 1")
    await nodbot(world, "backup", world.folder / "backup.db")
    world.database = world.folder / "backup.db"
    await world.start("")
    await world.quiet()
    assert not world.shop.writes and "unknown" in (await world.ask(world.admin, "/pending")).text


@pytest.mark.parametrize("name", ["nodbot.db", "nodbot.db-wal", "alias.db", "nodbot.toml", "shop.db", ".", "no/b.db"])
async def test_a_backup_destroys_nothing(nodbot, sqlite_world, name):
    folder = sqlite_world.folder
    await execute(sqlite_world.database)
    (folder / "alias.db").symlink_to("nodbot.db")
    with closing(sqlite3.connect(folder / "shop.db")) as shop:
        shop.execute("CREATE TABLE orders (id)")
    before = {file: file.read_bytes() for file in folder.iterdir()}
    assert (await nodbot(sqlite_world, "backup", folder / name)).code == 1
    assert {file: file.read_bytes() for file in folder.iterdir() if file.name != ".env"} == before


async def test_a_moved_database_is_whole_and_its_open_card_still_works(nodbot, sqlite_world, postgres_url):
    world = sqlite_world
    card = await talk_up_to_a_card(world)
    assert "already running" in (await nodbot(world, "move-database", postgres_url)).err
    assert await format_of(postgres_url) == 0
    await world.stop()
    await execute(world.database, "INSERT INTO turns VALUES (500, 1, 0)", "DELETE FROM turns WHERE id = 500")
    ran = await nodbot(world, "move-database", postgres_url)
    assert ran.code == 0, ran.err
    assert await everything(postgres_url) == await everything(world.database)
    assert "not empty" in (await nodbot(world, "move-database", postgres_url)).err
    assert "was moved" in (await nodbot(world, "call", "get_order", '{"order_id": "A1"}')).err
    code, _, said = await world.command("run")
    assert code == 1 and "was moved" in said
    await carry_on(world, postgres_url, card)
    assert await world.rows("SELECT MAX(id) FROM turns") == [(501,)]


async def test_a_move_that_fails_leaves_no_rows_and_can_be_repeated(nodbot, sqlite_world, postgres_url):
    await execute(sqlite_world.database, "INSERT INTO users (id) VALUES (1)", "INSERT INTO turns VALUES (1, 'bad', 0)")
    assert "Nothing was moved" in (await nodbot(sqlite_world, "move-database", postgres_url)).err
    assert await execute(postgres_url, "SELECT * FROM users") == [[]]
    await execute(sqlite_world.database, "DELETE FROM turns")
    assert (await nodbot(sqlite_world, "move-database", postgres_url)).code == 0
