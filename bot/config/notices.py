"""The [notices.*] tables."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

from pydantic import AfterValidator

from bot.config.cron import checked_cron
from bot.config.fields import ZoneName
from bot.config.messages import MessageSettings, message_mistakes
from tools.assembly.paths import result_shape
from tools.contract import Tool
from tools.mistakes import Mistake, suggestion
from tools.registry import Toolbox
from tools.settings import Effect

if TYPE_CHECKING:
    from bot.config.schema import Settings


class NoticeSettings(MessageSettings):
    cron: Annotated[str, AfterValidator(checked_cron)]
    timezone: ZoneName | None = None
    rows: str  # a read tool
    pages: str | None = None  # its parameter that counts pages from 1


def notice_mistakes(settings: "Settings", toolbox: Toolbox) -> Iterator[Mistake]:
    for name, notice in settings.notices.items():
        kind, read = f"notices.{name}", toolbox.tools.get(notice.rows)
        yield from _rows_mistakes(kind, notice.rows, notice.pages, settings, toolbox)
        if read and read.effect is Effect.READ:
            yield from _caller_mistakes(kind, notice, read)
        yield from message_mistakes(kind, notice, {"item": read and result_shape(read)}, settings, toolbox)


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
    for name in read.schema["required"]:
        if name != notice.pages and not (name == "query" and read.settings.kind == "table"):
            fix = f"give that parameter a default in {read.key}"
            yield Mistake(f"{kind}.rows", f'is "{notice.rows}", which needs "{name}"; {fix}.')
    if any(path[0] == "user" for path in read.dependencies.derived_paths):
        fix = "use a read that lists everybody's rows, with roles = []"
        yield Mistake(f"{kind}.rows", f'is "{notice.rows}", which reads one user\'s records; {fix}.')
