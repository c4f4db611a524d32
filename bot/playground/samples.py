"""Fires an event's `sample` as if the shop had sent it."""

from bot.features.events import intake
from bot.features.events.intake import Fate
from bot.runtime.services import Services
from tools.values import to_json

_FATES = {
    Fate.ACCEPTED: "Sent. It is in the chat of whoever it is for.",
    Fate.WAITING: "It waits for the end of quiet hours, or for its account to be looked up.",
    Fate.DUPLICATE: "Not sent again: its once_per has had this value.",
    Fate.IGNORED: "Not sent: its `when` does not hold for the sample.",
    Fate.INCOMPLETE: "Not sent: the sample lacks {lacking}.",
    Fate.MUTED: "Not sent: its reader has muted it.",
    Fate.UNREACHABLE: "Not sent: nobody that it is for has written to the bot yet.",
}


class SampleEvents:
    def __init__(self, services: Services) -> None:
        self._services = services

    def names(self) -> list[str]:
        return [name for name, event in self._services.config.settings.events.items() if event.sample is not None]

    async def fire(self, name: str) -> str:
        # Through JSON, as a real one comes: TOML also has dates.
        body = intake.parse(to_json(self._services.config.settings.events[name].sample).encode())
        fate = await intake.accept(self._services, name, body)
        return _FATES[fate].format(lacking=intake.lacking(self._services, name, body))
