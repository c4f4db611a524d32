"""`nodbot check`."""

from argparse import Namespace
from collections import Counter
from pathlib import Path

from bot.checking.advice import advice
from bot.checking.findings import Finding, Level, error, ok
from bot.checking.probes import probe_all, try_telegram
from bot.checking.review import review
from bot.cli.loading import config_without_key
from bot.cli.operator import config_without_model
from bot.cli.terminal import counted, indented, show, tell
from bot.config.load import Config, load_config, read_variables
from bot.config.secrets import hide
from bot.models.connect import open_model
from tools.mistakes import ConfigError, Mistake, collecting


async def check(arguments: Namespace) -> int:
    path, offline = arguments.config, arguments.offline
    if not arguments.live and (arguments.admin or arguments.wait):
        tell("--admin and --wait need --live.")
        return 2
    try:
        config = config_without_key(path) if offline else load_config(path)
    except ConfigError as invalid:
        findings = [error(one) for one in invalid.mistakes]
        findings += [] if offline or not path.exists() else await try_telegram(read_variables(path, strict=False))
        return _report(path, findings, "The rest is checked once the config loads.")
    config = config_without_model(config)
    if arguments.live:
        from bot.cli.check_live import check_live  # late: it loads all that sends

        return await check_live(config, arguments.admin, arguments.wait)
    try:
        findings = [ok(path.name, "loads."), *(await _local_errors(config) if offline else await probe_all(config))]
        findings += [*review(config), *advice(config)]
    finally:
        await config.toolbox.close()
    untried = "The token, the model, the database and the tools' sources were not tried."
    return _report(path, findings, untried if offline else "")


async def _local_errors(config: Config) -> list[Finding]:
    found: list[Mistake] = []
    with collecting(found):
        _ = config.database
    with collecting(found):
        any_keys = dict.fromkeys(("OPENAI_API_KEY", "ANTHROPIC_API_KEY"), "unset")
        await open_model(config.settings.model, any_keys | dict(config.environment), config.path.parent, hide).close()
    return [error(one) for one in found if not (one.key.endswith("api_key") and one.problem.startswith("is not set"))]


def _report(path: Path, findings: list[Finding], note: str) -> int:
    for finding in sorted(findings, key=lambda one: list(Level).index(one.level)):
        show(f"{finding.level:8} {indented(finding.text, 9).lstrip()}")
    count = Counter(finding.level for finding in findings)
    totals = f"{counted(count[Level.ERROR], 'error')}, {counted(count[Level.WARNING], 'warning')}"
    show(f"\n{path}: {totals}. {note}".rstrip())
    return 1 if count[Level.ERROR] else 0
