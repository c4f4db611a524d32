"""What --since and --until mean."""

import re
from argparse import Namespace
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from bot.cli.terminal import CommandError
from storage.clock import system_clock

_SECONDS = {"m": 60, "h": 3600, "d": 86_400, "w": 7 * 86_400}


def period(arguments: Namespace, zone: ZoneInfo) -> tuple[float | None, float | None]:
    since = _moment("--since", arguments.since, zone) if arguments.since else None
    until = _moment("--until", arguments.until, zone) if arguments.until else None
    if since is not None and until is not None and since >= until:
        raise CommandError(
            f"--until {arguments.until} is not after --since {arguments.since}; give an earlier --since."
        )
    return since, until


def _moment(option: str, text: str, zone: ZoneInfo) -> float:
    if ago := re.fullmatch(r"(\d{1,4})([mhdw])", text):
        return system_clock() - int(ago[1]) * _SECONDS[ago[2]]
    try:
        moment = datetime.fromisoformat(text)
        if option == "--until" and len(text) <= len("2027-01-31"):
            moment += timedelta(days=1)
        return moment.replace(tzinfo=moment.tzinfo or zone).timestamp()
    except (ValueError, OverflowError):
        raise CommandError(f'{option} is "{text}"; write it like 2027-01-31, "2027-01-31 14:00", 24h or 7d.') from None
