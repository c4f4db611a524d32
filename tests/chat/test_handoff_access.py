"""The staff group gets nothing that took a role to see, and nothing that has been withdrawn."""

import pytest

from tests.chat.test_access import PAYROLL, a_manager, link, with_accounts
from tests.support.due import called, said_to
from tests.support.world import CLERK, GROUP

ON = f"handoff.group = {GROUP}\n"


def told_to(staff):
    return "\n".join(message.text for message in staff.messages)


@pytest.mark.parametrize("by_model", [True, False])
async def test_a_roles_results_do_not_reach_the_staff_group(sqlite_world, by_model):
    world = sqlite_world
    staff = world.telegram.person(CLERK, chat=GROUP)
    person = await a_manager(world, ON + PAYROLL)
    await said_to(world, person, "Good morning")
    (answer,) = await called(world, person, "payroll")
    await said_to(world, person, "Is that right?", reply_to=answer)
    if by_model:
        await called(world, person, "call_human", reason="Bob earns 77000")
    else:
        await said_to(world, person, "/human")
    told = told_to(staff)
    assert ("77000" in told, "Heard: Good morning" in told, "Is that right?" in told) == (False, True, True)


async def test_a_former_accounts_results_do_not_reach_the_staff_group(sqlite_world):
    world = sqlite_world
    staff = world.telegram.person(CLERK, chat=GROUP)
    await with_accounts(world, ON)
    for account in ("one", "two"):
        await link(world, account)
        await called(world, world.customer, "my_orders")
    await said_to(world, world.customer, "/human")
    assert ("orders-of-one" in told_to(staff), "orders-of-two" in told_to(staff)) == (False, True)
