"""Intake, outbox and rendering: the only package that speaks to Telegram."""

import importlib
import sys

# python-telegram-bot loads `cryptography` wherever it is installed, as it is with the MCP SDK. That takes 8 MB, and
# serves only Telegram Passport. None makes an import fail, and the library then does without.
if "cryptography" not in sys.modules:
    sys.modules["cryptography"] = None  # type: ignore[assignment]
    try:
        importlib.import_module("telegram")
    finally:
        del sys.modules["cryptography"]
