"""A second model, for when the first one fails."""

import logging
import time

from bot.models.protocol import Failure, Model, ModelError, Reply, Request

log = logging.getLogger(__name__)

COOLDOWN_SECONDS = 30  # so that during an outage not every request waits out the first model's retries


class WithFallback:
    def __init__(self, first: Model, second: Model) -> None:
        self.first = first
        self.second = second
        self._skip_first_until = 0.0

    async def reply(self, request: Request) -> Reply:
        skips_first = time.monotonic() < self._skip_first_until
        usual, other = (self.second, self.first) if skips_first else (self.first, self.second)
        try:
            return await usual.reply(request)
        except ModelError as error:
            if error.failure is Failure.OVERFLOW:  # the caller must shorten the history
                raise
            failed = error
        log.warning("%s Asking the other model.", failed)
        if failed.failure is not Failure.REQUEST:  # a refused request may be specific to one conversation
            self._skip_first_until = 0 if skips_first else time.monotonic() + COOLDOWN_SECONDS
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
