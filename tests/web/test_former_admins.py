"""A session or a link does not come back with the role."""

import pytest

from tests.support.ports import login_token
from tests.support.world import ADMIN, CLERK


@pytest.mark.parametrize("how", ["reload", "restart"])
async def test_removal_from_the_config_ends_sessions_and_links_for_good(world, ports, how):
    console = ports.tables("console")
    both = f"{console}roles.admin = [{ADMIN}, {CLERK}]"
    await world.start(both)
    await ports.log_in(world, world.clerk)
    links = [await login_token(world, person) for person in (world.clerk, world.admin)]
    await getattr(world, how)(console)
    await world.ask(world.clerk, "Hi")
    await world.restart(both)
    assert (await ports.console.get("/")).status == 403
    assert [(await ports.console.post("/login", data={"token": link})).status for link in links] == [403, 200]


@pytest.mark.parametrize("commands", [("/revoke {} admin", "/grant {} admin"), ("/block {}", "/unblock {}")])
async def test_a_command_ends_sessions_and_links_for_good(sqlite_world, ports, commands):
    world = sqlite_world
    await world.start(ports.tables("console"))
    await world.ask(world.admin, f"/grant {CLERK} admin")
    await ports.log_in(world, world.clerk)
    link = await login_token(world, world.clerk)
    for command in commands:
        await world.ask(world.admin, command.format(CLERK))
    assert (await ports.console.get("/")).status == 403
    assert (await ports.console.post("/login", data={"token": link})).status == 403
    await ports.log_in(world, world.clerk)
