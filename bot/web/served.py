"""Which of the web tables are in force."""

from dataclasses import dataclass

from bot.config.load import Config
from bot.web.settings import ConsoleSettings, MonitoringSettings, WebhookSettings


@dataclass(frozen=True)
class Served:
    webhook: WebhookSettings | None = None
    console: ConsoleSettings | None = None
    monitoring: MonitoringSettings | None = None


def served(config: Config) -> Served:
    # A config with overrides is on trial, as in `nodbot try`. It must neither take the live bot's ports, nor have
    # the playground's made-up people delivered to the live bot's webhook.
    if config.overrides:
        return Served()
    return Served(config.settings.webhook, config.settings.console, config.settings.monitoring)
