"""What the console makes of secrets and of a declined card."""

from tests.support.ports import login_token


async def log_in(world, ports):
    await ports.console.post("/login", data={"token": await login_token(world)})


async def test_no_page_shows_a_secret_or_its_start_even_after_it_is_replaced(sqlite_world, ports):
    world, secret = sqlite_world, "Zq9x<&>" + "k" * 40
    await world.start(f'tools.get_order.headers.X-Api-Key = "{secret}"\n{ports.tables("console")}')
    await world.ask(world.customer, "." * 125 + secret)
    await world.card(world.clerk, order_id="." * 135 + secret)
    await world.reload(ports.tables("console"))
    await log_in(world, ports)
    for path in ("/turns/1", "/turns/2", "/audit", "/writes"):
        page = (await ports.console.get(path)).text
        assert "[secret]" in page and "Zq9x" not in page, path


async def test_an_alert_about_a_broken_edit_hides_the_edits_own_secret(sqlite_world):
    world = sqlite_world
    await world.start()
    world.configure('tools.get_order.headers.X-Api-Key = "only-in-the-edit"\nbot.timezone = "only-in-the-edit"')
    assert 'is "[secret]"' in (await world.told(world.admin, "was not loaded")).text


async def test_a_declined_card_never_reads_as_cancelled(sqlite_world, ports):
    world = sqlite_world
    await world.start(ports.tables("console"))
    await world.decide(world.clerk, await world.card(world.clerk), "Decline")
    await log_in(world, ports)
    ((card_id, state),) = await world.rows("SELECT id, state FROM confirmations")
    assert state == "cancelled"
    for path in ("/audit?outcome=declined", "/audit?outcome=cancelled", f"/writes/{card_id}"):
        page = (await ports.console.get(path)).text
        assert ">declined</span>" in page and "cancelled" not in page.lower(), path
    assert "Declined: cancel_order" in (await ports.console.get("/turns/1")).text
