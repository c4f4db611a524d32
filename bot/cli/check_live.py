"""`nodbot check --live`. The report goes to stdout, and what the operator should do next to stderr."""

import platform
from collections import Counter
from importlib.metadata import version

from bot.checking.live_chat import try_chat
from bot.checking.live_model import try_tool_calls
from bot.checking.live_report import Report, Step
from bot.cli.terminal import one_line, show, tell
from bot.runtime.config import ActiveConfig
from bot.telegram.client import API_URL

_WAIT_SECONDS = 120


async def check_live(config: ActiveConfig, admin: int | None, wait_seconds: int | None) -> int:
    server = "a Bot API server of your own" if API_URL in config.environment else "Telegram's Bot API server"
    show(f"nodbot {version('nodbot')}, Python {platform.python_version()} on {platform.system()}, {server}\n")
    report = Report(_show_step, lambda text: tell(f">>> {text}"))
    ending = "Interrupted: "
    try:
        await try_chat(report, config, admin, wait_seconds or _WAIT_SECONDS)
        await try_tool_calls(report, config)
        ending = ""
    finally:
        count = Counter(step.outcome for step in report.steps)
        show(f"\n{ending}{count['ok']} passed, {count['failed']} failed, {count['skipped']} skipped.")
        await config.toolbox.close()
    tell("The report holds no secret, personal data or message text, so you can attach it to a bug.")
    return 0 if count["ok"] == len(report.steps) else 1


def _show_step(step: Step) -> None:
    show(f"{step.outcome:8} {step.name:14} {step.seconds:5.1f} s  {one_line(step.text)}")
