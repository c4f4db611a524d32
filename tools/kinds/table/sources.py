"""Where a table comes from. It is read again when it changes, in a thread, once for all who wait."""

import asyncio
import time
from abc import ABC, abstractmethod
from pathlib import Path

import aiohttp

from tools.freshness import Loader, Version, version_of
from tools.kinds.table.grid import MAX_BYTES, Unreadable
from tools.kinds.table.settings import Layout
from tools.kinds.table.sheet import Sheet

_TOO_LARGE = f"it is larger than {MAX_BYTES // 2**20} MB."
_DOWNLOAD_SECONDS = 25


class TableSource(ABC):
    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self._sheet: Sheet | None = None
        self.loader = Loader(self._load)

    async def current(self) -> Sheet:
        return await self.loader.result()

    @abstractmethod
    async def _load(self) -> Sheet: ...

    def _parse(self, content: bytes) -> Sheet:
        sheet = self._sheet
        if sheet is None or sheet.content != content:
            sheet = self._sheet = Sheet(content, self.layout)
        return sheet


class LocalFile(TableSource):
    def __init__(self, path: Path, layout: Layout) -> None:
        super().__init__(layout)
        self.path = path
        self.writing = asyncio.Lock()
        self._settled: tuple[Version, Sheet] | None = None

    async def _load(self) -> Sheet:
        return await asyncio.to_thread(self._read_if_changed)

    def _read_if_changed(self) -> Sheet:
        try:
            version = version_of(self.path.stat())
        except OSError as error:
            raise _cannot_open(error) from None
        settled = self._settled
        if settled and settled[0] == version:
            return settled[1]
        sheet = self.read()
        self._settled = (version, sheet) if version else None
        return sheet

    def read(self) -> Sheet:
        return self._parse(self.content())

    def content(self) -> bytes:
        try:
            if self.path.stat().st_size > MAX_BYTES:
                raise Unreadable(_TOO_LARGE)
            return self.path.read_bytes()
        except OSError as error:
            raise _cannot_open(error) from None

    def remember(self, sheet: Sheet) -> None:
        """What was just written need not be parsed again."""
        self._sheet, self._settled = sheet, None


class PublishedFile(TableSource):
    def __init__(self, url: str, layout: Layout, refresh_seconds: float) -> None:
        super().__init__(layout)
        self._url = url
        self._refresh_seconds = refresh_seconds
        self._fresh_until = 0.0

    async def _load(self) -> Sheet:
        if self._sheet and time.monotonic() < self._fresh_until:
            return self._sheet
        try:
            content = await self._download()
        except (aiohttp.ClientError, TimeoutError) as error:
            # The error's own text holds the URL, and a published sheet's URL is its only secret.
            raise Unreadable("it could not be downloaded.", type(error).__name__) from None
        sheet = await asyncio.to_thread(self._parse, content)
        self._fresh_until = time.monotonic() + self._refresh_seconds
        return sheet

    async def _download(self) -> bytes:
        timeout = aiohttp.ClientTimeout(total=_DOWNLOAD_SECONDS)
        # Redirects are followed: Google serves a published sheet from another host.
        async with aiohttp.ClientSession(timeout=timeout) as session, session.get(self._url) as response:
            if response.status != 200:
                raise Unreadable(f"its server answered {response.status}.", "Check that the sheet is published.")
            content = bytearray()
            async for chunk in response.content.iter_any():
                content += chunk
                if len(content) > MAX_BYTES:
                    raise Unreadable(_TOO_LARGE)
            return bytes(content)


def _cannot_open(error: OSError) -> Unreadable:
    return Unreadable(f"its file cannot be opened ({error.strerror}).", str(error.filename))
