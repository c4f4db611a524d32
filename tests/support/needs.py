"""Tests that need a server, a browser or a download skip where it is missing, but never in CI."""

import os

import pytest


def need(found, reason):
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    return found
