"""Downloads a tool's photos. Every address, and every redirect, must be on a host that the config names."""

import asyncio
import re
from collections.abc import AsyncIterator, Iterable
from contextlib import AsyncExitStack, asynccontextmanager

import aiohttp
from yarl import URL

from tools.contract import Tool, ToolContext
from tools.errors import Refused
from tools.kinds.http import HttpAction
from tools.kinds.http.connection import Connection
from tools.kinds.http.transport import is_same_origin
from tools.network import Network
from tools.network.sessions import failure_reason, http_session
from tools.pictures.hosts import Hosts, literal_origin

MOST_BYTES = 10 * 2**20
_LARGE_BYTES, _LARGE_AT_ONCE = 2**20, 4
_REDIRECTS, _MOST_REDIRECTS = (301, 302, 303, 307, 308), 5
_FOLDER = re.compile(r"(https?://[^/]+)?/[^/]", re.IGNORECASE)
_HEADERS = {"user-agent": "nodbot", "accept": "image/jpeg,image/png,image/*;q=0.8,*/*;q=0.5"}


class Downloads:
    """What the tools of one config share."""

    def __init__(self, context: ToolContext) -> None:
        self.session = http_session(Network.of(context.environment), timeout=aiohttp.ClientTimeout())
        self.large = asyncio.Semaphore(_LARGE_AT_ONCE)  # bounds the memory that photos take; small ones never wait
        context.cleanup.push_async_callback(self.session.close)


def own_connection(tool: Tool) -> Connection:
    return tool.action.connection if isinstance(tool.action, HttpAction) else Connection()


def hosts_for(tool: Tool, tools: Iterable[Tool], context: ToolContext) -> Hosts:
    photos = tool.settings.photos
    assert photos
    addresses = [photos.url.source, *(connection.get("url") for connection in context.connections.values())]
    for one in (tool, *tools):
        addresses += [getattr(one.settings, "url", None), str(own_connection(one).url)]
    return Hosts(addresses, photos.hosts)


def _names_a_folder(tool: Tool) -> bool:
    """Otherwise an address that a customer typed into a record could fetch any private picture with the shop's key."""
    first = next(iter(tool.settings.photos.url.pieces), None) if tool.settings.photos else None
    return isinstance(first, str) and bool(_FOLDER.match(first))


class PhotoSource:
    def __init__(self, tool: Tool, tools: Iterable[Tool], context: ToolContext) -> None:
        self._hosts = hosts_for(tool, tools, context)
        self._connection = own_connection(tool)
        self._base = self._connection.url or literal_origin(getattr(tool.settings, "url", None))
        self._may_sign = _names_a_folder(tool)
        self._downloads = context.shared(Downloads, lambda: Downloads(context))

    @asynccontextmanager
    async def download(self, address: str) -> AsyncIterator[bytes]:
        """Raises Refused, with the reason for the operator. A large photo makes others wait until the block ends."""
        async with AsyncExitStack() as held:
            yield await self._follow(self._joined(self._base and self._base.with_user(None), address), held)

    async def _follow(self, url: URL, held: AsyncExitStack) -> bytes:
        for _ in range(_MOST_REDIRECTS + 1):
            signed, headers = await self._with_credentials(url)
            try:
                async with self._downloads.session.get(signed, headers=headers, allow_redirects=False) as response:
                    if response.status not in _REDIRECTS or "Location" not in response.headers:
                        return await self._read(response, held)
                    url = self._joined(url, response.headers["Location"])
            except (aiohttp.ClientError, OSError) as error:
                raise Refused(f"{url.host_port_subcomponent} cannot be reached: {failure_reason(error)}") from None
        raise Refused(f"{url.host_port_subcomponent} redirects in a loop")

    def _joined(self, base: URL | None, address: str) -> URL:
        """No reason quotes a whole address, since it may hold a key."""
        try:
            url = URL(address)
            # A signed address must go out exactly as it came, and yarl would change some of its escapes.
            if address.isascii() and url.raw_query_string and " " not in address and address.isprintable():
                url = url.with_query(None).with_fragment(None)
                url = URL(f"{url}?{address.partition('#')[0].partition('?')[2]}", encoded=True)
            url = url if url.scheme else (base or URL("https:")).join(url)
            is_web = url.scheme in ("http", "https") and url.host and url.port
        except ValueError:
            is_web = False
        if not is_web or url.user is not None or url.password is not None:
            raise Refused("its address is not a plain http or https one")
        if url not in self._hosts:
            raise Refused(
                f"the config does not name {url.host_port_subcomponent}; if it is yours, add it to photos.hosts"
            )
        return url

    async def _with_credentials(self, url: URL) -> tuple[URL, dict[str, str]]:
        connection = self._connection
        if not (self._may_sign and self._base and is_same_origin(self._base, url)):
            return url, _HEADERS
        headers = connection.headers | _HEADERS
        if connection.oauth:
            headers |= connection.oauth.header(await connection.oauth.token())
        if keys := {name: value for name, value in self._base.query.items() if name not in url.query}:
            url = url.extend_query(keys)
        return url.with_user(self._base.user).with_password(self._base.password), headers

    async def _read(self, response: aiohttp.ClientResponse, held: AsyncExitStack) -> bytes:
        if response.status != 200:
            raise Refused(f"{response.url.host_port_subcomponent} answered HTTP {response.status}")
        content = bytearray()
        while max(len(content), response.content_length or 0) <= MOST_BYTES:
            if not (chunk := await response.content.read(65_536)):
                return bytes(content)
            if len(content) <= _LARGE_BYTES < len(content) + len(chunk):
                await held.enter_async_context(self._downloads.large)
            content += chunk
        raise Refused(f"it is larger than {MOST_BYTES >> 20} MB")
