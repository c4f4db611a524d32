"""Moves time on for a world, by changing what its database says is due."""

import time

import orjson

from storage.migrate import open_database


async def change(world, sql, **parameters):
    """Also while the bot is stopped."""
    database = world.app.database if world.app else await open_database(world.database)
    try:
        async with database.transaction() as tx:
            return await tx.run(sql, **parameters)
    finally:
        if not world.app:
            await database.close()


async def make_due(world, table, seconds_ago=1):
    assert await change(
        world, f"UPDATE {table} SET due_at = :at WHERE due_at IS NOT NULL", at=time.time() - seconds_ago
    )


async def run_due(world, table, job):
    """Runs the job now, so that the test need not wait for its next second."""
    await make_due(world, table)
    await job(world.app.services)

    async def none_is_due():
        return not await world.rows(f"SELECT 1 FROM {table} WHERE due_at <= :now", now=time.time())

    await world.until(none_is_due)
    await world.quiet()


async def said_to(world, person, text, **fields):
    """Sends a message, and returns all the bot's messages that follow."""
    before = len(person.messages)
    person.send(text, **fields)
    await world.quiet()
    return person.messages[before:]


async def called(world, person, tool, /, **arguments):
    world.model.will_call(tool, **arguments)
    return await said_to(world, person, "Please")


async def exported(world, person):
    (message,) = await said_to(world, person, "/export")
    return orjson.loads(message.file.content)


async def forget(world, person):
    await world.decide(person, (await said_to(world, person, "/forget"))[-1])
