"""The [webhook], [console] and [monitoring] tables."""

from tools.mistakes import Strict


class WebhookSettings(Strict):
    pass


class ConsoleSettings(Strict):
    pass


class MonitoringSettings(Strict):
    pass
