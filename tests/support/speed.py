"""Cuts costs that every test would pay: a pytest plugin."""

import gc

from storage.migrate import open_database

_migrated = bytearray()


def pytest_configure():
    gc.set_threshold(50_000, 20)  # as the command does


def pytest_collection_finish():
    gc.freeze()  # the modules and the tests are never freed, so the collector can skip them


async def create_sqlite(path):
    """Migrates once in each process, and copies after that."""
    if _migrated:
        path.touch(mode=0o600)
        path.write_bytes(_migrated)
    else:
        await (await open_database(path)).close()
        _migrated.extend(path.read_bytes())
