from tests.chat.test_access import grow_old, with_accounts


async def test_an_account_found_at_the_terminal_is_looked_up_again(nodbot, types, sqlite_world):
    world = sqlite_world
    shop = await with_accounts(world)
    await world.stop()
    types("yes")
    assert (await nodbot(world, "call", "close_account", "--as", 1)).code == 0
    assert shop["lookups"] == 2
    await grow_old(world)
    shop["customers"] = []
    assert "No account matches" in (await nodbot(world, "call", "my_orders", "--as", 1)).err
    assert await world.rows("SELECT account FROM users WHERE id = 1") == [(None,)]
