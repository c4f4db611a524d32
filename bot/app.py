"""Wires the bot together, starts it and stops it."""

import asyncio
import importlib
import logging
import signal
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from threading import current_thread, main_thread

from bot.bootstrap import activate, database_of, sole_runner
from bot.config.load import Config
from bot.config.secrets import hide
from bot.conversation.loop import TurnLoop
from bot.features.all import FEATURES
from bot.features.changing_bots import take_over
from bot.reloading import Reloader
from bot.runtime.clock_changes import ClockWatch
from bot.runtime.jobs import Jobs
from bot.runtime.lease import RENEW_SECONDS, Lease
from bot.runtime.services import Services
from bot.runtime.workers import Workers
from bot.telegram.client import Client, Unreachable
from bot.telegram.delivery import Delivery
from bot.telegram.intake import Intake
from bot.telegram.menus import publish_menus
from bot.telegram.outbox import TelegramOutbox
from bot.telegram.pacing import backoff
from bot.telegram.polling import Polling
from bot.telegram.receiver import Receiver, UpdateSource
from bot.telegram.registration import Registration, webhook_secret
from bot.telegram.updates import Me
from bot.web.ports import Ports
from storage.database import Database, StorageError

log = logging.getLogger(__name__)

_LAST_SENDS_SECONDS = 3
_OPEN_FILES = 65_536


@dataclass(frozen=True)
class App:
    services: Services
    intake: Intake

    @property
    def database(self) -> Database:
        return self.services.database


@asynccontextmanager
async def running(config: Config, *, simulate_writes: bool = False) -> AsyncIterator[App]:
    raise_open_file_limit()
    async with AsyncExitStack() as stack:
        with _exiting_on_sigterm():
            app = await _start(config, stack, simulate_writes=simulate_writes)
        yield app


async def _start(config: Config, stack: AsyncExitStack, *, simulate_writes: bool) -> App:
    """Things stop in the reverse of the order here: intake first, then writes finish, then their receipts go out."""
    client = Client(config.environment)
    stack.push_async_callback(client.close)
    stack.enter_context(sole_runner(config))
    database = await stack.enter_async_context(database_of(config))
    config = await activate(config, simulate_writes=simulate_writes)
    outbox = TelegramOutbox(client, hide)
    services = Services(database, outbox, Lease(database), config, FEATURES)
    reloader = Reloader(services)
    stack.push_async_callback(reloader.close)
    receiver = Receiver(services.lease)
    ports = Ports(services, receiver)
    stack.push_async_callback(ports.close)
    await ports.open_monitoring()  # early, so that it can say why a start is taking long
    me = await _identify(client, receiver)
    services.username = me.username
    intake = Intake(services, client, me)
    # The ports come before the lease, so that a replica which cannot open one never takes any work.
    new_source = await _open_intake(config, client, intake, ports)
    await ports.open_events()
    await ports.open_console()
    await services.lease.start(partial(take_over, me.id, hide, zone=services.config.zone))
    stack.push_async_callback(_end_tasks_and_lease, services)
    workers, delivery = Workers(services, TurnLoop(services)), Delivery(services, client, outbox.activity_sender)
    jobs = Jobs()
    jobs.every(RENEW_SECONDS, services.lease.renew)
    jobs.every(1, workers.sweep)
    jobs.every(1, delivery.sweep)
    jobs.every(0.5, reloader.check)
    jobs.every(1, ClockWatch(services).look)
    for job in FEATURES.jobs:
        jobs.every(job.every_seconds, partial(_as_leader, services, job.run))
    ports.add_jobs(jobs)
    jobs.start()
    stack.push_async_callback(jobs.stop)
    stack.push_async_callback(delivery.stop, _LAST_SENDS_SECONDS)
    stack.push_async_callback(_finish_work, services.lease, workers, delivery)
    stack.push_async_callback(ports.close_intakes)
    receiver.start(new_source)
    stack.push_async_callback(receiver.stop)
    services.spawn(publish_menus(services, client))
    # Imported in the background, so that neither the start nor the first answer waits for it.
    services.spawn(asyncio.to_thread(importlib.import_module, "bot.telegram.markdown"))
    log.info("running as @%s", me.username)
    return App(services, intake)


async def _open_intake(config: Config, client: Client, intake: Intake, ports: Ports) -> Callable[[], UpdateSource]:
    if not (webhook := config.settings.webhook):
        return partial(Polling, client, intake)
    secret = webhook_secret(webhook, config.environment)
    await ports.open_webhook(webhook, intake, secret)
    return partial(Registration, client, intake, webhook.url, secret)


async def _identify(client: Client, receiver: Receiver) -> Me:
    failures = 0
    while True:
        try:
            me = await client.identify()
            return Me(me["id"], me.get("username", ""))
        except Unreachable as error:
            failures += 1
            receiver.fail(f"Telegram cannot be reached ({error}); trying again")
            await asyncio.sleep(backoff(failures))


def raise_open_file_limit() -> None:
    """A busy user holds connections to Telegram, the model and a tool, and the usual limit is 1,024."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _OPEN_FILES)
        if 0 <= soft < wanted:
            with suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


@contextmanager
def _exiting_on_sigterm() -> Iterator[None]:
    """Unwinds what has started, such as MCP servers, and exits with 0. A caller's own handler is left in place."""
    task = asyncio.current_task()
    if not task or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL or current_thread() is not main_thread():
        yield
        return
    signalled, starting = False, True

    def interrupt() -> None:
        if starting:
            task.cancel()

    def stop(*_signal: object) -> None:
        nonlocal signalled
        signalled = True
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        task.get_loop().call_soon_threadsafe(interrupt)

    signal.signal(signal.SIGTERM, stop)
    try:
        yield
    finally:
        starting = False
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        if signalled:
            task.uncancel()
            raise SystemExit(0)


async def _as_leader(services: Services, job: Callable[[Services], Awaitable[None]]) -> None:
    if services.lease.leads:
        await job(services)


async def _finish_work(lease: Lease, workers: Workers, delivery: Delivery) -> None:
    """Waits for running writes. That can take a while, so another replica, if there is one, takes the lead first."""
    stopping = asyncio.create_task(workers.stop())
    with suppress(StorageError):
        if await lease.has_successor():
            await delivery.stop(_LAST_SENDS_SECONDS)
            await lease.step_down()
    await stopping


async def _end_tasks_and_lease(services: Services) -> None:
    for task in services.background:
        task.cancel()
    await asyncio.gather(*services.background, return_exceptions=True)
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
