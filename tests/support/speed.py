"""Cuts costs that every test would pay: a pytest plugin."""

import gc


def pytest_configure():
    gc.set_threshold(50_000, 20)  # as the command does


def pytest_collection_finish():
    gc.freeze()  # the modules and the tests are never freed, so the collector can skip them
