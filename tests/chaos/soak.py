"""Many turns and no faults: the bot's memory must stop growing once its bounded caches are full."""

import asyncio
import itertools
import statistics
import time
from collections import deque

import psutil
from aiohttp import web

from tests.chaos import script
from tests.support.world import a_world

USERS = 4000
AT_ONCE = 40
SAMPLES = 20
MOST_GROWTH = 0.05  # over the second half


async def run_soak(folder, turns):
    async with a_world(folder) as world:
        # The servers' own records would otherwise be what grows.
        world.model.requests = world.shop.requests = world.telegram.calls = deque(maxlen=0)
        world.model.script, world.shop.on_read, world.shop.on_write = script.reply, _order, _order
        world.configure(script.CONFIG.replace("retries = 1, silence_seconds = 2", "retries = 3"))
        process = psutil.Process((await world.launch()).pid)
        people = deque(world.telegram.person(script.FIRST_USER + n) for n in range(USERS))
        numbers, megabytes, started = itertools.count(1), [], time.monotonic()

        async def keep_talking():
            while (number := next(numbers)) <= turns:
                person = people.popleft()
                await _turn(person, number)
                people.append(person)
                if number % max(turns // SAMPLES, 1) == 0:
                    megabytes.append(process.memory_info().rss / 1e6)
                    seconds, cpu = time.monotonic() - started, sum(process.cpu_times()[:2])
                    print(f"{number:>7} turns  {megabytes[-1]:6.1f} MB  {seconds:5.0f} s  {cpu:5.0f} s of CPU")

        await asyncio.gather(*(keep_talking() for _ in range(AT_ONCE)))
    middle = len(megabytes) // 2
    growth = statistics.median(megabytes[-3:]) / statistics.median(megabytes[middle - 1 : middle + 2]) - 1
    print(f"Memory grew by {growth:.1%} over the second half.")
    return growth <= MOST_GROWTH


async def _order(_request):
    return web.json_response({"status": "delivered", "total": 400, "reference": "R"})


async def _turn(person, number):
    """Of ten turns, one is a write, four are lookups and five are talk."""
    tool = ("refund", *["get_order"] * 4, *["chat"] * 5)[number % 97 % 10]
    ticket = f"T{person.id}x{number}"
    person.chat.messages.clear()
    person.send(f"{tool} {ticket} 5")
    if tool == "refund":
        person.tap(await _told(person, ticket), "Confirm")
    await _told(person, script.ANSWER)


async def _told(person, words):
    async with asyncio.timeout(120):
        while not (found := [message for message in person.messages if words in message.text]):
            await asyncio.sleep(0.1)
    return found[0]
