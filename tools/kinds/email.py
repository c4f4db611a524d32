"""Sends mail, always as a write, and only to those whom the operator lists."""

import re
from collections.abc import Mapping
from typing import Any

from pydantic import Field

from tools.contract import Action, Invocation, JsonSchema, ToolContext
from tools.errors import Refused
from tools.files import SettingsWithFiles, open_all, replacing_files
from tools.mistakes import ConfigError, mistake
from tools.settings import Effect
from tools.smtp import Mailer, check_subject, is_address
from tools.template import Template

MAX_RECIPIENTS = 20
ANYONE = "*"
_PARAMETERS: dict[str, JsonSchema] = {
    "to": {"type": "string", "description": "The recipient's email address; separate several with commas."},
    "subject": {"type": "string", "description": "One line.", "maxLength": 200},
    "body": {"type": "string", "description": "The whole message, as plain text.", "maxLength": 20_000},
}


class Settings(SettingsWithFiles):
    connection: str
    sender: str | None = Field(default=None, alias="from")
    allowed: list[str] = Field(min_length=1)
    to: Template = Template("{to}")
    subject: Template = Template("{subject}")
    body: Template = Template("{body}")


class Email(Action):
    effect = Effect.WRITE
    description = "Send an email."

    def __init__(self, settings: Settings, mailer: Mailer) -> None:
        self._settings, self._mailer = settings, mailer
        self._allowed = {entry.lower().removeprefix("@") for entry in settings.allowed}
        templates = (settings.to, settings.subject, settings.body)
        used = [one.name.split(".")[0] for template in templates for one in template.placeholders]
        for name in used:
            if name not in {*_PARAMETERS, *settings.parameters, *settings.bind}:
                raise mistake("parameters", f'lacks "{name}", which the mail uses; declare it, or bind.{name}.')
        properties = {name: _PARAMETERS.get(name, {}) for name in [*used, *settings.parameters]}
        self.schema = {"properties": properties, "required": list(properties)}
        self.made_from = mailer.sender

    def check(self, values: Mapping[str, Any]) -> None:
        self.recipients(values)
        check_subject(self._settings.subject.text(values))
        self._settings.body.text(values)

    async def run(self, invocation: Invocation) -> Any:
        settings, values = self._settings, invocation.values
        to = self.recipients(values)
        files = await open_all(settings.parameters, values, invocation.open_file)
        values = replacing_files({"properties": settings.parameters}, values, lambda handle: files[handle].name)
        await self._mailer.send(
            to,
            settings.subject.text(values),
            settings.body.text(values),
            files=list(files.values()),
            message_id=invocation.confirmation_id,
            seconds=settings.timeout_seconds,
        )
        return {"sent_to": to}

    async def probe(self) -> None:
        await self._mailer.probe()

    def recipients(self, values: Mapping[str, Any]) -> list[str]:
        given = self._settings.to.value(values) or ""
        parts = given if isinstance(given, list) else re.split("[,;]", str(given))
        addresses = list(dict.fromkeys(filter(None, (str(part).strip() for part in parts))))
        if not 0 < len(addresses) <= MAX_RECIPIENTS:
            raise Refused(f"Give from 1 to {MAX_RECIPIENTS} recipients.")
        for address in addresses:
            if not is_address(address):
                raise Refused(f"{address!r} is not a bare email address, such as name@example.com.")
            if not self._allowed & {ANYONE, address.lower(), address.lower().partition("@")[2]}:
                raise Refused(f"Mail to {address} is not allowed.")
        return addresses


def _check_allowed(settings: Settings) -> None:
    chosen = any(name not in settings.bind for name in settings.to.names)
    for entry in settings.allowed:
        if entry == ANYONE and chosen:
            raise mistake("allowed", 'has "*", which needs a recipient that no one chooses: bind.to = "user.email".')
        if entry != ANYONE and not (is_address(entry) or is_address(f"a@{entry.removeprefix('@')}")):
            raise mistake("allowed", f'has "{entry}"; list addresses (sales@example.com) or domains (example.com).')


def _mailer(settings: Settings, context: ToolContext) -> Mailer:
    connection = {**context.connection(settings.connection), **({"from": settings.sender} if settings.sender else {})}
    try:
        return Mailer.from_connection(connection, context)
    except ConfigError as error:
        raise mistake("connection", f'is "{settings.connection}", whose {error}') from None


def build(settings: Settings, context: ToolContext) -> Action:
    _check_allowed(settings)
    action = Email(settings, _mailer(settings, context))
    if not settings.to.names:
        try:
            action.recipients({})
        except Refused as refused:
            raise mistake("to", f"can never be used; change it, or allowed. {refused.message}") from None
    return action
