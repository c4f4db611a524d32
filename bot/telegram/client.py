"""python-telegram-bot's Bot over one aiohttp session, taking and giving plain JSON."""

import asyncio
import logging
import re
import warnings
from collections.abc import Mapping
from typing import Any, cast
from urllib.parse import urlencode, urlsplit

import aiohttp
import orjson
from telegram import Bot, InputFile
from telegram.error import InvalidToken, NetworkError, TelegramError, TimedOut
from telegram.request import BaseRequest, RequestData

from bot.telegram.server_files import API_DIR, ServerFiles, read_first
from tools.mistakes import mistake
from tools.network import Network, is_loopback
from tools.network.sessions import failure_reason, http_session

log = logging.getLogger(__name__)

TOKEN, API_URL = "TELEGRAM_BOT_TOKEN", "TELEGRAM_API_URL"
_SECONDS = 20.0
_DOWNLOAD_SECONDS = 60.0
_OWN_SERVER_FIX = (
    "A Bot API server of your own keeps files on its disk. Let the bot read that server's --dir, and name that folder "
    f"in {API_DIR}."
)
_FORM = {"Content-Type": "application/x-www-form-urlencoded"}

# The first is about the type of `retry_after`, and both types are handled. For the second, see `Client.call`.
_IGNORED_WARNINGS = r"Deprecated since version v22\.2|Please use 'Bot\."


class TokenRejected(TelegramError):
    """A 401. The library raises InvalidToken both for that and for a 404, which can mean an unknown method."""


class Unreachable(Exception):
    """Telegram gave no clear answer."""


class _Transport(BaseRequest):
    """A third of the CPU of the default httpx transport."""

    def __init__(self, network: Network) -> None:
        self.session = http_session(network, dns_seconds=300)

    @property
    def read_timeout(self) -> float:
        return _SECONDS

    async def initialize(self) -> None:
        pass

    async def shutdown(self) -> None:
        await self.session.close()

    async def do_request(
        self,
        url: str,
        method: str,
        request_data: RequestData | None = None,
        read_timeout: Any = None,
        write_timeout: Any = None,
        connect_timeout: Any = None,
        pool_timeout: Any = None,
    ) -> tuple[int, bytes]:
        timeout = aiohttp.ClientTimeout(total=read_timeout if isinstance(read_timeout, float) else _SECONDS)
        body, headers = _encode(request_data)
        try:
            async with self.session.request(method, url, data=body, headers=headers, timeout=timeout) as response:
                if response.status == 401:
                    raise TokenRejected("Unauthorized")
                return response.status, await response.read()
        except TimeoutError:
            raise TimedOut from None
        except aiohttp.ClientError as error:
            raise NetworkError(_reason(error)) from None


def _encode(data: RequestData | None) -> tuple[Any, dict[str, str] | None]:
    if data is None:
        return None, None
    if not data.contains_files:
        return urlencode(data.json_parameters).encode(), _FORM
    form = aiohttp.FormData(data.json_parameters)
    for field, (name, content, content_type) in data.multipart_data.items():
        form.add_field(field, content, filename=name, content_type=content_type)
    return form, None


class Client:
    """`call` raises python-telegram-bot's errors."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        token = environment.get(TOKEN, "").strip()
        if not token:
            raise mistake(TOKEN, "is not set; get a token from @BotFather and put it in .env beside the config.")
        if not re.fullmatch(r"[\w:-]+", token, re.ASCII):
            raise mistake(TOKEN, "holds a character that no token has; copy it from @BotFather again.")
        root = environment.get(API_URL, "https://api.telegram.org").strip().rstrip("/")
        if not root.startswith(("http://", "https://")):
            raise mistake(API_URL, "must be the root of a Bot API server, such as http://127.0.0.1:8081.")
        warnings.filterwarnings("ignore", _IGNORED_WARNINGS)
        self._has_own_server = API_URL in environment
        is_here = is_loopback(urlsplit(root).hostname or "")
        self._server_files = ServerFiles(token, environment.get(API_DIR), is_here) if self._has_own_server else None
        self._transport = _Transport(Network.of(environment))
        self._bot = Bot(token, f"{root}/bot", f"{root}/file/bot", self._transport, self._transport)

    async def call(self, method: str, parameters: Mapping[str, Any] = {}, seconds: float = _SECONDS) -> Any:
        """Plain JSON in and out: the typed methods would build objects that we would only take apart again."""
        # Nested values are turned into JSON here, since the library would walk them in Python.
        flat = {name: _flat(name, value) for name, value in parameters.items() if value is not None}
        return await self._bot.do_api_request(method, flat, read_timeout=seconds)

    async def download(self, file_id: str, most_bytes: int) -> bytes:
        try:
            # A server of the operator's own fetches the whole file before it answers.
            path = (await self.call("getFile", {"file_id": file_id}, _DOWNLOAD_SECONDS)).get("file_path", "")
            content = await self._read_from_disk(path, most_bytes)
            return await self._fetch(path, most_bytes) if content is None else content
        except TelegramError as error:
            log.warning("a file could not be downloaded: %s", error.message)
            raise

    async def _read_from_disk(self, path: str, most_bytes: int) -> bytes | None:
        places = self._server_files.places(path) if self._server_files else []
        try:
            return await asyncio.to_thread(read_first, places, most_bytes) if places else None
        except OSError as error:
            raise NetworkError(f"{error.strerror}. {_OWN_SERVER_FIX}") from None

    async def _fetch(self, path: str, most_bytes: int) -> bytes:
        url, content = f"{self._bot.base_file_url}/{path}", bytearray()
        timeout = aiohttp.ClientTimeout(total=_DOWNLOAD_SECONDS)
        try:
            async with self._transport.session.get(url, timeout=timeout, raise_for_status=True) as got:
                while len(content) <= most_bytes and (chunk := await got.content.readany()):
                    content += chunk
        except (aiohttp.ClientError, TimeoutError) as error:
            is_not_served = self._has_own_server and isinstance(error, aiohttp.ClientResponseError)
            raise NetworkError(f"{_reason(error)}. {_OWN_SERVER_FIX}" if is_not_served else _reason(error)) from None
        return bytes(content)

    async def identify(self) -> dict[str, Any]:
        """The bot's own user. Raises ConfigError for a rejected token, and otherwise Unreachable."""
        try:
            return cast(dict[str, Any], await self.call("getMe"))
        except (TokenRejected, InvalidToken):
            fix = "copy it from @BotFather again" + (f", and check {API_URL}" if self._has_own_server else "")
            raise mistake(TOKEN, f"was rejected by Telegram; {fix}.") from None
        except TelegramError as error:
            raise Unreachable(error.message) from None

    async def close(self) -> None:
        await self._transport.shutdown()


def _reason(error: Exception) -> str:
    """Never with the URL, which holds the token."""
    if isinstance(error, aiohttp.ClientConnectorError):
        return f"Cannot connect to {error.host}:{error.port}: {failure_reason(error)}"
    return f"HTTP {error.status}" if isinstance(error, aiohttp.ClientResponseError) else type(error).__name__


def _flat(name: str, value: Any) -> Any:
    """The library takes an album's `media` only as its own objects."""
    return value if isinstance(value, str | InputFile) or name == "media" else orjson.dumps(value).decode()
