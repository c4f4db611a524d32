"""The [notices.*] tables, and the checks of a message tool that need the rest of the config."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

from pydantic import AfterValidator

from bot.config.cron import checked_cron
from bot.config.fields import ZoneName
from bot.config.messages import MessageSettings, message_mistakes
from tools.assembly.paths import result_shape, scope_of
from tools.contract import Tool
from tools.kinds import message
from tools.kinds.steps import Steps
from tools.mistakes import Mistake, suggestion
from tools.registry import Toolbox
from tools.rules.shapes import Shape
from tools.settings import Effect

if TYPE_CHECKING:
    from bot.config.schema import Settings


class NoticeSettings(MessageSettings):
    cron: Annotated[str, AfterValidator(checked_cron)]
    timezone: ZoneName | None = None
    rows: str  # a read tool
    pages: str | None = None  # its parameter that counts pages from 1


def message_of(tool: message.Settings) -> MessageSettings:
    """What a message tool shares with events and notices."""
    shared = {name: getattr(tool, name) for name in ("when", "to", "text", "title", "can_mute", "urgent")}
    given = {name: value for name, value in shared.items() if value is not None}
    return MessageSettings.model_construct(None, **given, offers=tool.reader_offers)


def notice_mistakes(settings: "Settings", toolbox: Toolbox) -> Iterator[Mistake]:
    for name, notice in settings.notices.items():
        kind, read = f"notices.{name}", toolbox.tools.get(notice.rows)
        yield from _rows_mistakes(kind, notice.rows, notice.pages, settings, toolbox)
        if read and read.effect is Effect.READ:
            yield from _caller_mistakes(kind, notice, read)
        yield from message_mistakes(kind, notice, {"item": result_shape(read) if read else None}, settings, toolbox)
    for tool in toolbox.tools.values():
        if isinstance(tool.action, message.Message):
            yield from _tool_mistakes(tool, tool.action.settings, settings, toolbox)
        elif isinstance(tool.action, Steps):
            for step in tool.action.tools.values():
                if isinstance(step.action, message.Message):
                    yield Mistake(f"{tool.key}.steps", f"names {step.name}, a message, which needs a card of its own.")


def _tool_mistakes(tool: Tool, own: message.Settings, settings: "Settings", toolbox: Toolbox) -> Iterator[Mistake]:
    known = scope_of(tool, toolbox.tools)
    arguments = (known["args"] or Shape({})).fields
    scope = {**arguments, **{name: one for name, one in known.items() if name not in ("user", message.RECIPIENTS)}}
    if own.rows:
        read = toolbox.tools.get(own.rows)
        scope["item"] = result_shape(read) if read else None
        yield from _rows_mistakes(tool.key, own.rows, own.pages, settings, toolbox)
        for name in _needed(read, own.pages) if read else ():
            if name not in arguments:
                fix = "give this tool a parameter of that name"
                yield Mistake(f"{tool.key}.rows", f'is "{own.rows}", which needs "{name}"; {fix}.')
    for one in message_mistakes(tool.key, message_of(own), scope, settings, toolbox):
        yield Mistake(one.key.replace(f"{tool.key}.offers", f"{tool.key}.reader_offers"), one.problem)


def _needed(read: Tool, pages: str | None) -> list[str]:
    return [
        name for name in read.schema["required"] if name != pages and (name, read.settings.kind) != ("query", "table")
    ]


def _rows_mistakes(
    kind: str, rows: str, pages: str | None, settings: "Settings", toolbox: Toolbox
) -> Iterator[Mistake]:
    reads = {name: tool for name, tool in toolbox.tools.items() if tool.effect is Effect.READ}
    if rows not in reads and (rows in toolbox.tools or not settings.mcp_servers):  # a server may yet list it
        yield Mistake(f"{kind}.rows", f'is "{rows}", which is not a read tool; {suggestion(rows, reads)}')
    elif rows in reads and pages and pages not in (known := reads[rows].schema["properties"]):
        yield Mistake(f"{kind}.pages", f'is "{pages}", which is not a parameter of {rows}; {suggestion(pages, known)}')


def _caller_mistakes(kind: str, notice: NoticeSettings, read: Tool) -> Iterator[Mistake]:
    """Nobody is there to give an argument, or to be the user."""
    for name in _needed(read, notice.pages):
        fix = f"give that parameter a default in {read.key}"
        yield Mistake(f"{kind}.rows", f'is "{notice.rows}", which needs "{name}"; {fix}.')
    if any(path[0] == "user" for path in read.dependencies.derived_paths):
        fix = "use a read that lists everybody's rows, with roles = []"
        yield Mistake(f"{kind}.rows", f'is "{notice.rows}", which reads one user\'s records; {fix}.')
