"""Recurring jobs on APScheduler. What is due is always read from the database, so a missed run loses nothing."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime

from apscheduler.schedulers.asyncio import AsyncIOScheduler
from apscheduler.triggers.interval import IntervalTrigger

from storage.database import StorageError

log = logging.getLogger(__name__)


class Jobs:
    def __init__(self) -> None:
        self._scheduler = AsyncIOScheduler(timezone=UTC, job_defaults={"misfire_grace_time": None})
        self._running: set[asyncio.Task[object]] = set()

    def every(self, seconds: float, job: Callable[[], Awaitable[None]]) -> None:
        """The first run is at once. A run never overlaps the one before."""
        trigger = IntervalTrigger(seconds=seconds, timezone=UTC)
        self._scheduler.add_job(self._run, trigger, args=[job], next_run_time=datetime.now(UTC))

    def start(self) -> None:
        self._scheduler.start()

    async def stop(self) -> None:
        self._scheduler.shutdown()
        await asyncio.sleep(0)  # the shutdown is itself a callback, and cancels what is running
        if self._running:
            await asyncio.wait(self._running)

    async def _run(self, job: Callable[[], Awaitable[None]]) -> None:
        task = asyncio.current_task()
        assert task
        self._running.add(task)
        try:
            await job()
        except asyncio.CancelledError:
            pass  # the scheduler would log it as the job's failure
        except StorageError as error:
            log.warning("a job waits for the database: %s", error)
        except Exception:
            log.exception("a job failed")
        finally:
            self._running.discard(task)
