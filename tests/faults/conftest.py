import asyncio

import pytest

from tests.support.world import echo


class Gate:
    """Holds the first request that reaches it until it is opened, and lets later ones by."""

    def __init__(self):
        self.reached = False
        self._opened = asyncio.Event()

    async def hold(self, *_request):
        if not self.reached:
            self.reached = True
            await self._opened.wait()

    async def hold_model(self, seen):
        await self.hold()
        return echo(seen)

    def open(self):
        self._opened.set()


@pytest.fixture
def gate():
    """Makes gates."""
    return Gate


@pytest.fixture
def idempotent_refund():
    return "tools.refund = { idempotent = true, timeout_seconds = 60 }\ntools.cancel_order.timeout_seconds = 60"
