"""Recurring jobs on APScheduler. What is due is always read from the database, so a missed run loses nothing."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime, timedelta

from apscheduler.schedulers.asyncio import AsyncIOScheduler
from apscheduler.triggers.base import BaseTrigger

from storage.database import StorageError

log = logging.getLogger(__name__)


_LOOK_SECONDS = 0.5


class _Every(BaseTrigger):  # type: ignore[misc]
    """Counts from now. IntervalTrigger would list every run that a jump of the clock skipped."""

    def __init__(self, seconds: float) -> None:
        self.interval = timedelta(seconds=seconds)

    def get_next_fire_time(self, _previous: datetime | None, now: datetime) -> datetime:
        return now + self.interval


class Jobs:
    def __init__(self) -> None:
        self._scheduler = AsyncIOScheduler(timezone=UTC, job_defaults={"misfire_grace_time": None})
        self._running: set[asyncio.Task[object]] = set()

    def every(self, seconds: float, job: Callable[[], Awaitable[None]]) -> None:
        """The first run is at once. A run never overlaps the one before."""
        self._scheduler.add_job(self._run, _Every(seconds), args=[job], next_run_time=datetime.now(UTC))

    def start(self) -> None:
        self._scheduler.start()
        self._follow_clock()

    def _follow_clock(self) -> None:
        """APScheduler plans by the wall clock. The loop's timer is monotonic, so it goes on when that is set back."""
        self._timer = asyncio.get_running_loop().call_later(_LOOK_SECONDS, self._follow_clock)
        now = datetime.now(UTC)
        for job in self._scheduler.get_jobs():
            if job.next_run_time > now + job.trigger.interval:
                job.modify(next_run_time=now)

    async def stop(self) -> None:
        self._timer.cancel()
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
