"""The [webhook], [console] and [monitoring] tables. Each has a port of its own, as [event_server] has."""

import re
from typing import Annotated
from urllib.parse import SplitResult, urlsplit

from pydantic import AfterValidator, Field, field_validator

from tools.mistakes import Strict

LOOPBACK_HOSTS = ("127.0.0.1", "localhost", "::1")
_EVERY_ADDRESS = ("0.0.0.0", "::")


def _host(host: str) -> str:
    if not re.fullmatch(r"[\w-]{1,63}(\.[\w-]{1,63})*|[\da-fA-F]*:[\da-fA-F]*:[\da-fA-F:.]*", host, re.ASCII):
        raise ValueError('must be an address of this machine with no port, such as "127.0.0.1" or "0.0.0.0".')
    return host.lower()


def _parts(url: str, example: str) -> SplitResult:
    try:
        parts = urlsplit(url)
        whole = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        whole = False
    if not whole or not re.fullmatch(r"[\w.~:/\[\]-]+", url, re.ASCII):
        raise ValueError(f'must be a whole address in ASCII, with no "?", "#", "%" or "@", such as "{example}".')
    return parts


Port = Annotated[int, Field(ge=1, le=65_535)]


class Listener(Strict):
    host: Annotated[str, AfterValidator(_host)] = "127.0.0.1"
    port: Port


class WebhookSettings(Listener):
    url: str  # where Telegram sends updates: a proxy that ends TLS, and passes the path on to `port`
    port: Port = 8080
    secret: str | None = Field(default=None, repr=False)  # default: derived from the bot's token

    @field_validator("url")
    @classmethod
    def _is_an_address(cls, url: str) -> str:
        _parts(url, "https://bot.example.com/telegram")
        return url

    @field_validator("secret")
    @classmethod
    def _suits_telegram(cls, secret: str) -> str:
        if not re.fullmatch(r"[\w-]{16,256}", secret, re.ASCII):
            raise ValueError("must be 16 to 256 of A-Z, a-z, 0-9, _ and -; or remove it, and one is derived.")
        return secret

    @property
    def path(self) -> str:
        return urlsplit(self.url).path or "/"


class ConsoleSettings(Listener):
    port: Port = 8090
    url: str | None = None  # where a browser finds it, behind a proxy or a forwarded port

    @field_validator("url")
    @classmethod
    def _is_a_root(cls, url: str) -> str:
        parts = _parts(url, "https://console.example.com")
        if parts.path.strip("/"):
            raise ValueError('has a path; give the console a host name of its own, like "https://console.example.com".')
        return f"{parts.scheme}://{parts.netloc}"

    @property
    def root(self) -> str:
        host = "127.0.0.1" if self.host in _EVERY_ADDRESS else self.host
        return self.url or (f"http://[{host}]:{self.port}" if ":" in host else f"http://{host}:{self.port}")

    @property
    def host_names(self) -> set[str]:
        return {*LOOPBACK_HOSTS, urlsplit(self.root).hostname or ""}


class MonitoringSettings(Listener):
    port: Port = 9464
