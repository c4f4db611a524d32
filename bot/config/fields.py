"""Types of setting that several tables use."""

from typing import Annotated
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

from pydantic import AfterValidator

from tools.mistakes import suggestion


def _zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        zones = available_timezones()
        close = suggestion(name, zones)
        fix = close if close.startswith("did") else 'use an IANA name, such as "Europe/Berlin".'
        raise ValueError(f'is "{name}"; {fix}') from None
    return name


def zone_label(zone: str) -> str:
    """The signs of IANA's Etc zones are the reverse of everyone else's."""
    return zone.replace("Etc/GMT-", "UTC+").replace("Etc/GMT+", "UTC-")


def _currency(code: str) -> str:
    from babel.numbers import is_currency

    if not is_currency(code.upper()):
        raise ValueError(f'is "{code}"; use a currency\'s three-letter code, such as "EUR".')
    return code.upper()


def _group(chat_id: int) -> int:
    if chat_id >= 0:
        raise ValueError(f"is {chat_id}, but a group's id is negative; send /id in the group to see it.")
    return chat_id


ZoneName = Annotated[str, AfterValidator(_zone)]
Currency = Annotated[str, AfterValidator(_currency)]
GroupId = Annotated[int, AfterValidator(_group)]
