"""A second model, for when the first one fails."""

import logging
import time

from bot.models.protocol import Failure, Model, ModelError, Reply, Request

log = logging.getLogger(__name__)

REST_SECONDS = 30  # so that during an outage not every request waits out the first model's retries


class WithFallback:
    def __init__(self, first: Model, second: Model) -> None:
        self.first = first
        self.second = second
        self._resting_until = 0.0

    async def reply(self, request: Request) -> Reply:
        resting = time.monotonic() < self._resting_until
        usual, other = (self.second, self.first) if resting else (self.first, self.second)
        try:
            return await usual.reply(request)
        except ModelError as error:
            if error.failure is Failure.OVERFLOW:  # the cure is a shorter history
                raise
            failed = error
        log.warning("%s Asking the other model.", failed)
        if failed.failure is not Failure.REQUEST:  # which may be about this one conversation
            self._resting_until = 0 if resting else time.monotonic() + REST_SECONDS
        try:
            return await other.reply(request)
        except ModelError as again:
            failure = Failure.OVERFLOW if again.failure is Failure.OVERFLOW else failed.failure
            raise ModelError(failure, f"{failed} {again}", room=again.room) from None

    async def check_key(self) -> None:
        await self.first.check_key()
        await self.second.check_key()

    async def close(self) -> None:
        await self.first.close()
        await self.second.close()
