"""An admin who does what `nodbot check --live` asks of them in the chat."""

PRIVATE = b"the admin's own words"


async def card_in(world, admin):
    return await world.until(lambda: next((one for one in admin.messages if one.buttons), None))


async def follow(world, admin):
    """Returns the tap."""
    tap = admin.tap(await card_in(world, admin), "Confirm")
    await world.told(admin, "send me a file")
    admin.send_file("document", PRIVATE, name="passport.txt", caption="my caption")
    return tap


def outcomes(report):
    """Each step's outcome, by its name."""
    lines = [line for line in report.splitlines() if line.startswith(("ok ", "failed ", "skipped "))]
    return {line[9:23].strip(): line[:8].strip() for line in lines}
