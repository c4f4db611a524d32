"""Opens the port of one table of the config."""

import logging
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from errno import EADDRINUSE

from aiohttp import web
from aiohttp.http import HttpProcessingError

from bot.config.web import Listener
from tools.mistakes import ConfigError, mistake

log = logging.getLogger(__name__)

_LAST_REQUESTS_SECONDS = 5


@asynccontextmanager
async def listening(table: str, settings: Listener, application: web.Application) -> AsyncIterator[None]:
    log.addFilter(_is_our_fault)
    # No access log, since a login token is in the query. No decompression, since a small body can unpack to a huge one.
    runner = web.AppRunner(
        application, logger=log, access_log=None, auto_decompress=False, shutdown_timeout=_LAST_REQUESTS_SECONDS
    )
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, settings.host, settings.port).start()
        except OSError as error:
            raise _explained(table, settings, error) from None
        log.info("%s listens on %s, port %s", table, settings.host, settings.port)
        yield
    finally:
        await runner.cleanup()


def _is_our_fault(record: logging.LogRecord) -> bool:
    """Keeps the malformed requests of port scanners out of the log."""
    return not (record.exc_info and isinstance(record.exc_info[1], HttpProcessingError | ConnectionError))


def _explained(table: str, settings: Listener, error: OSError) -> ConfigError:
    if error.errno == EADDRINUSE:
        fix = "choose another. Each table, and each replica on a machine, needs a port of its own."
        return mistake(f"{table}.port", f"is {settings.port}, which is already in use; {fix}")
    if isinstance(error, PermissionError):
        return mistake(f"{table}.port", f"is {settings.port}, which this user may not open; choose one above 1023.")
    reason = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address here"
    return mistake(f"{table}.host", f'is "{settings.host}", which cannot be listened on ({reason}); try "127.0.0.1".')
