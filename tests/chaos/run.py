"""One chaos run: people keep the bot busy while it is struck, then everything settles and is counted."""

import asyncio
import itertools
import random
import statistics
import time
from contextlib import AsyncExitStack
from dataclasses import dataclass

from tests.chaos import outreach, script
from tests.chaos.blows import LONGEST_TAKEOVER_SECONDS, Replica, Striker
from tests.chaos.outside import Outside, Telegram
from tests.chaos.people import People
from tests.chaos.verdict import judge
from tests.support.databases import PrivatePostgres
from tests.support.model_server import ModelServer
from tests.support.shop import serving_shop
from tests.support.world import World

_TELEGRAMS_RATES = "limits = { sends_per_second = 30, chat_sends_per_second = 1,"
_GIVE_UP_SECONDS = 20  # of silence, while something is still owed


@dataclass(frozen=True)
class Plan:
    """The seed fixes the dice, but not the timing, so no two runs are quite alike."""

    users: int
    kills: int
    replicas: int = 1
    seed: int = 1
    without_commit: bool = False
    with_notices: bool = False  # they run once a minute, which a short run cannot wait for


async def run_chaos(folder, plan):
    chance, is_shared, started = random.Random(plan.seed), plan.replicas > 1, time.monotonic()
    async with AsyncExitStack() as stack:
        postgres = stack.enter_context(PrivatePostgres()) if is_shared else None
        # Replicas must keep the rates together. One process is struck too often to get much done within them.
        servers = (Telegram(enforce_rates=is_shared, record_calls=False), ModelServer(), serving_shop())
        entered = [await stack.enter_async_context(server) for server in servers]
        world = World(folder, postgres.url if postgres else folder / "nodbot.db", *entered)
        config = script.CONFIG + outreach.CONFIG
        world.configure(config.replace("limits = {", _TELEGRAMS_RATES) if is_shared else config)
        outside = Outside(world, chance)
        replicas = [await _replica(stack, world, f"replica-number-{n}", plan) for n in range(plan.replicas)]
        stack.push_async_callback(world.kill)
        people, striker = People(world, outside, chance), Striker(replicas, outside, chance)
        told = outreach.Outreach(world, outside, people, chance, plan.users // 2, with_notices=plan.with_notices)
        busy = [
            *map(people.user, range(plan.users)),
            *told.customers(),
            told.shop([one.event_port for one in replicas]),
        ]
        users = list(map(asyncio.create_task, busy))
        staff = [
            people.approver(world.manager, 1),
            people.approver(world.other_manager, 0.5),
            people.admin(world.admin),
        ]
        tasks = [*users, *map(asyncio.create_task, staff)]
        stack.callback(lambda: [task.cancel() for task in tasks])

        await _strike(plan, striker, postgres, chance, people)
        people.are_leaving, outside.faults_are_on = True, False
        await told.until_told()
        await _settle(outside, users, lambda: judge(world, outside, people, striker.blows), 8 if is_shared else 1.5)
        for task in filter(asyncio.Task.done, tasks):
            task.result()
        verdict = judge(world, outside, people, striker.blows)
        told.add_to(verdict)
        _add_health(verdict, replicas, striker.blows)
        verdict.totals["seconds"] = round(time.monotonic() - started)
        if verdict.broken:
            (folder / "sends.txt").write_text("\n".join(map(str, [*striker.blows, *outside.writes, *outside.sends])))
        return verdict


async def _replica(stack, world, name, plan):
    door = await stack.enter_async_context(world.telegram.door_for(name))
    replica = Replica(name, world, door, without_commit=plan.without_commit)
    await replica.launch()
    return replica


async def _strike(plan, striker, postgres, chance, people):
    on_replicas = itertools.cycle(
        (
            striker.kill_one,
            striker.freeze_one,
            lambda: striker.restart(postgres),
            striker.freeze_one,
            striker.kill_one,
            lambda: striker.freeze_one(chance.uniform(2, 7)),  # it thaws at about the time that its lease lapses
            striker.freeze_one,
        )
    )
    for count in range(1, plan.kills + 1):
        if postgres:
            await next(on_replicas)()
            await asyncio.sleep(chance.uniform(2, 4))
        else:
            await striker.kill_and_restart()
        if count % max(plan.kills // 10, 5) == 0:
            print(f"{count} of {plan.kills} blows, {len(people.asked)} messages")


async def _settle(outside, users, verdict_now, quiet_seconds):
    """Until Telegram hears nothing more. A bot that still owes something is given longer."""
    began = time.monotonic()
    while True:
        await asyncio.sleep(0.25)
        silence = time.monotonic() - max(began, outside.sends[-1].at if outside.sends else 0)
        if silence > _GIVE_UP_SECONDS:
            return
        if silence > quiet_seconds and all(user.done() for user in users):
            broken = verdict_now().broken
            if "repeated writes" in broken or "cards showing a false state" not in broken:
                return


def _add_health(verdict, replicas, blows):
    verdict.breaches["processes that ended by themselves"] = [
        (one.name, one.process.returncode) for one in replicas if one.process.returncode is not None
    ]
    verdict.totals["tracebacks in the logs"] = sum(one.log.read_text().count("Traceback") for one in replicas)
    if timed := [blow for blow in blows if blow.takeover_seconds is not None]:
        seconds = [blow.takeover_seconds for blow in timed]
        verdict.totals["seconds to take over, median"] = round(statistics.median(seconds), 1)
        verdict.totals["seconds to take over, longest"] = max(seconds)
        verdict.breaches[f"takeovers that took over {LONGEST_TAKEOVER_SECONDS} s"] = [
            blow for blow in timed if blow.takeover_seconds > LONGEST_TAKEOVER_SECONDS
        ]
