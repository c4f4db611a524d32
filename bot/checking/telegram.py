"""Asks Telegram whose token this is."""

from collections.abc import Mapping
from typing import Any

from bot.telegram.client import TOKEN, Client, Unreachable
from tools.mistakes import mistake


async def identify(environment: Mapping[str, str]) -> dict[str, Any]:
    """Raises ConfigError."""
    client = Client(environment)
    try:
        return await client.identify()
    except Unreachable as error:
        fix = "check the network, HTTPS_PROXY and TELEGRAM_API_URL"
        raise mistake(TOKEN, f"cannot be tried: Telegram cannot be reached ({error}); {fix}.") from None
    finally:
        await client.close()
