"""Loads a table from a file or a URL into a worker, and reloads it when it changes."""

import asyncio
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from pathlib import Path

import aiohttp

from tools.kinds.freshness import Loader, Version, version_of
from tools.kinds.table.grid import MAX_BYTES, Unreadable
from tools.kinds.table.settings import Layout
from tools.kinds.table.sheet import Sheet, read_sheet
from tools.network import Network
from tools.network.sessions import http_session
from tools.worker import Result, Work, Worker

_TOO_LARGE = f"it is larger than {MAX_BYTES // 2**20} MB."
_DOWNLOAD_SECONDS = 25

Edit = Callable[[Sheet], tuple[Sheet, Result]]


class _Cache:
    """What the worker holds."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._sheet: Sheet | None = None
        self._edited: Sheet | None = None  # what is about to be saved need not be parsed again
        self._version: Version | None = None
        self._loading = threading.Lock()

    def is_loaded(self, _stop: threading.Event) -> bool:
        return self._sheet is not None

    def load(self, _stop: threading.Event, content: bytes) -> None:
        with self._loading:
            self._parse(content)

    def load_file(self, _stop: threading.Event, path: Path) -> None:
        with self._loading:
            self._read(path, trust_version=True)

    def look(self, stop: threading.Event, work: Work[Sheet, Result]) -> Result:
        if self._sheet is None:
            raise Unreadable("it is being loaded again. Try again in a moment.")
        return work(self._sheet, stop)

    def edit(self, _stop: threading.Event, path: Path, edit: Edit[Result]) -> tuple[bytes, bytes, Result]:
        with self._loading:
            sheet = self._read(path, trust_version=False)
        changed, result = edit(sheet)
        self._edited = changed
        return sheet.content, changed.content, result

    def _read(self, path: Path, *, trust_version: bool) -> Sheet:
        try:
            status = path.stat()
            version = version_of(status)
            if trust_version and self._sheet and version and version == self._version:
                return self._sheet
            if status.st_size > MAX_BYTES:
                raise Unreadable(_TOO_LARGE)
            content = path.read_bytes()
        except OSError as error:
            raise Unreadable(f"its file cannot be opened ({error.strerror}).", str(error.filename)) from None
        sheet, self._version = self._parse(content), version
        return sheet

    def _parse(self, content: bytes) -> Sheet:
        known = (sheet for sheet in (self._sheet, self._edited) if sheet and sheet.content == content)
        self._sheet = next(known, None) or read_sheet(content, self._layout)
        return self._sheet


class TableSource(ABC):
    def __init__(self, layout: Layout) -> None:
        self.worker = Worker(partial(_Cache, layout))
        self.loader = Loader(self._load)

    async def look(self, work: Work[Sheet, Result]) -> Result:
        """Runs the work in the worker, on the table's current version."""
        await self.loader.result()
        return await self.worker.run(partial(_Cache.look, work=work))

    @abstractmethod
    async def _load(self) -> None: ...


class LocalFile(TableSource):
    def __init__(self, path: Path, layout: Layout) -> None:
        super().__init__(layout)
        self.path = path
        self.writing = asyncio.Lock()

    async def _load(self) -> None:
        await self.worker.run(partial(_Cache.load_file, path=self.path))

    async def edited(self, edit: Edit[Result]) -> tuple[bytes, bytes, Result]:
        """The file's bytes as they are and as they would be, and the edit's result. Nothing is saved."""
        return await self.worker.run(partial(_Cache.edit, path=self.path, edit=edit))


class PublishedFile(TableSource):
    def __init__(self, url: str, layout: Layout, refresh_seconds: float, network: Network) -> None:
        super().__init__(layout)
        self._url, self._network = url, network
        self._refresh_seconds = refresh_seconds
        self._fresh_until = 0.0

    async def _load(self) -> None:
        if time.monotonic() < self._fresh_until and await self.worker.run(_Cache.is_loaded):
            return
        try:
            content = await self._download()
        except (aiohttp.ClientError, TimeoutError) as error:
            # The error's own text holds the URL, and a published sheet's URL is its only secret.
            raise Unreadable("it could not be downloaded.", type(error).__name__) from None
        await self.worker.run(partial(_Cache.load, content=content))
        self._fresh_until = time.monotonic() + self._refresh_seconds

    async def _download(self) -> bytes:
        timeout = aiohttp.ClientTimeout(total=_DOWNLOAD_SECONDS)
        # Redirects are followed: Google serves a published sheet from another host.
        async with http_session(self._network, timeout=timeout) as session, session.get(self._url) as response:
            if response.status != 200:
                raise Unreadable(f"its server answered {response.status}.", "Check that the sheet is published.")
            content = bytearray()
            async for chunk in response.content.iter_any():
                content += chunk
                if len(content) > MAX_BYTES:
                    raise Unreadable(_TOO_LARGE)
            return bytes(content)
