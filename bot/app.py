"""Wires the bot together, starts it and stops it."""

import asyncio
import logging
import signal
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from functools import partial

from bot.config.load import Config
from bot.conversation.lease import RENEW_SECONDS, Lease
from bot.conversation.visit import Services
from bot.conversation.workers import Workers
from bot.features.all import FEATURES
from bot.logs import hide_in_logs
from bot.preparing import database_of, open_setup, sole_runner
from bot.reloading import Reloader
from bot.schedule.jobs import Jobs
from bot.telegram.client import Client, Unreachable
from bot.telegram.delivery import Delivery
from bot.telegram.intake import Intake
from bot.telegram.menus import publish_menus
from bot.telegram.outbox import TelegramOutbox
from bot.telegram.pacing import backoff
from bot.telegram.updates import Me
from storage.database import Database, StorageError

log = logging.getLogger(__name__)

_LAST_SENDS_SECONDS = 3


@dataclass(frozen=True)
class App:
    services: Services
    intake: Intake

    @property
    def database(self) -> Database:
        return self.services.database


@asynccontextmanager
async def running(config: Config, *, simulate_writes: bool = False) -> AsyncIterator[App]:
    """Things stop in the reverse of the order here: intake first, then writes finish, then their receipts go out."""
    hide_in_logs(config.secrets.hide)
    async with AsyncExitStack() as stack:
        client = Client(config.environment)
        stack.push_async_callback(client.close)
        stack.enter_context(sole_runner(config))
        database = await stack.enter_async_context(database_of(config))
        setup = await open_setup(config, simulate_writes=simulate_writes)
        services = Services(database, TelegramOutbox(client), Lease(database), setup, FEATURES)
        reloader = Reloader(services)
        stack.push_async_callback(reloader.close)
        me = await _identify(client)
        services.username = me.username
        await services.lease.start()
        stack.push_async_callback(_leave, services)
        intake, workers, delivery = Intake(services, client, me), Workers(services), Delivery(services, client)
        jobs = Jobs()
        jobs.every(RENEW_SECONDS, services.lease.renew)
        jobs.every(1, workers.sweep)
        jobs.every(1, delivery.sweep)
        jobs.every(0.5, reloader.look)
        for seconds, job in FEATURES.jobs:
            jobs.every(seconds, partial(_as_leader, services, job))
        jobs.start()
        stack.push_async_callback(jobs.stop)
        stack.push_async_callback(delivery.stop, _LAST_SENDS_SECONDS)
        stack.push_async_callback(workers.stop)
        stack.push_async_callback(_cancel, asyncio.create_task(intake.poll()))
        services.spawn(publish_menus(services, client))
        log.info("running as @%s", me.username)
        yield App(services, intake)


async def _identify(client: Client) -> Me:
    failures = 0
    while True:
        try:
            me = await client.identify()
            return Me(me["id"], me.get("username", ""))
        except Unreachable as error:
            failures += 1
            log.error("Telegram cannot be reached (%s); trying again", error)
            await asyncio.sleep(backoff(failures))


async def _as_leader(services: Services, job: Callable[[Services], Awaitable[None]]) -> None:
    if services.lease.leads:
        await job(services)


async def _cancel(*tasks: asyncio.Task[object]) -> None:
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)


async def _leave(services: Services) -> None:
    await _cancel(*services.tasks)
    with suppress(StorageError):
        await services.lease.end()


async def until_stopped() -> None:
    """Returns at SIGINT or SIGTERM. A second signal ends the process at once."""
    stopped = asyncio.Event()
    loop = asyncio.get_running_loop()

    def stop(*_signal: object) -> None:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.SIG_DFL)
        loop.call_soon_threadsafe(stopped.set)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, stop)
    await stopped.wait()
