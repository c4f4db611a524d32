"""python-telegram-bot's Bot over one aiohttp session, taking and giving plain JSON."""

import re
import warnings
from collections.abc import Mapping
from typing import Any, cast
from urllib.parse import urlencode

import aiohttp
import orjson
from telegram import Bot, InputFile
from telegram.error import InvalidToken, NetworkError, TelegramError, TimedOut
from telegram.request import BaseRequest, RequestData

from tools.mistakes import mistake
from tools.network import Network
from tools.network.sessions import failure_reason, http_session

TOKEN, API_URL = "TELEGRAM_BOT_TOKEN", "TELEGRAM_API_URL"
_SECONDS = 20.0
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
        self._transport = _Transport(Network.of(environment))
        self._bot = Bot(token, f"{root}/bot", f"{root}/file/bot", self._transport, self._transport)

    async def call(self, method: str, parameters: Mapping[str, Any] = {}, seconds: float = _SECONDS) -> Any:
        """Plain JSON in and out: the typed methods would build objects that we would only take apart again."""
        # Nested values are turned into JSON here, since the library would walk them in Python.
        flat = {name: _flat(value) for name, value in parameters.items() if value is not None}
        return await self._bot.do_api_request(method, flat, read_timeout=seconds)

    async def download(self, file_id: str, most_bytes: int) -> bytes:
        file = await self.call("getFile", {"file_id": file_id})
        url, content = f"{self._bot.base_file_url}/{file.get('file_path')}", bytearray()
        timeout, transport = aiohttp.ClientTimeout(total=60), self._transport
        try:
            async with transport.session.get(url, timeout=timeout, raise_for_status=True) as got:
                while len(content) <= most_bytes and (chunk := await got.content.readany()):
                    content += chunk
        except (aiohttp.ClientError, TimeoutError) as error:
            raise NetworkError(type(error).__name__) from None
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


def _flat(value: Any) -> Any:
    return value if isinstance(value, str | InputFile) else orjson.dumps(value).decode()
