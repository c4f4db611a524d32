"""A spreadsheet as a tool: search it, query it with SQL, or change one row."""

from collections.abc import Callable, Hashable

from tools.contract import Action, ToolContext
from tools.kinds.table.lookups import Query, Search
from tools.kinds.table.settings import Settings
from tools.kinds.table.sources import LocalFile, PublishedFile, TableSource
from tools.kinds.table.writes import Write
from tools.mistakes import mistake
from tools.network import Network

__all__ = ["Settings", "build"]


def build(settings: Settings, context: ToolContext) -> Action:
    layout = settings.layout
    if address := settings.address:
        seconds, network = settings.refresh_seconds, Network.of(context.environment)
        key = ("table", address, layout, seconds)
        source = _shared(context, key, lambda: PublishedFile(address, layout, seconds, network))
    else:
        path = context.path(settings.file or "")
        if not path.is_file():
            raise mistake("file", f'is "{settings.file}", but there is no file at {path}.')
        source = _shared(context, ("table", path, layout), lambda: LocalFile(path, layout))
    if not settings.changes:
        return Query(settings, source) if settings.sql else Search(settings, source)
    if not isinstance(source, LocalFile):
        raise mistake("url" if settings.url else "file", "is a URL, which can only be read; a write needs a file.")
    return Write(settings, source)


def _shared(context: ToolContext, key: Hashable, make: Callable[[], TableSource]) -> TableSource:
    source = context.shared(key, make)
    context.cleanup.callback(source.worker.close)
    return source
