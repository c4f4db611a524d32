"""The one rule for reaching other machines: which proxy to use, and which certificates to trust.

It is read from the config's variables, which include .env. HTTP libraries must not read `os.environ` themselves.
"""

import ssl
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from ipaddress import ip_address, ip_network
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from yarl import URL

from tools.mistakes import mistake

if TYPE_CHECKING:
    from socket import socket

CERTIFICATE_VARIABLES = ("SSL_CERT_FILE", "SSL_CERT_DIR")
_PROXY_VARIABLES = {"https": "HTTPS_PROXY", "http": "HTTP_PROXY", "all": "ALL_PROXY"}
_NO_PROXY = "NO_PROXY"
VARIABLES = (
    *CERTIFICATE_VARIABLES,
    *(spelling for name in (*_PROXY_VARIABLES.values(), _NO_PROXY) for spelling in (name, name.lower())),
)
_SOCKS = ("socks5", "socks5h", "socks")


@dataclass(frozen=True)
class Network:
    proxies: Mapping[str, URL] = field(default_factory=dict, repr=False)  # by scheme, or "all"
    exempt: tuple[str, ...] = ()
    ca_file: str | None = None
    ca_folder: str | None = None

    @classmethod
    def of(cls, environment: Mapping[str, str]) -> Self:
        """Raises ConfigError for a proxy that cannot be used."""

        def read(name: str) -> str:
            return (environment.get(name) or environment.get(name.lower()) or "").strip()

        proxies = {scheme: _proxy_url(name, read(name)) for scheme, name in _PROXY_VARIABLES.items() if read(name)}
        exempt = tuple(read(_NO_PROXY).lower().replace(",", " ").replace(";", " ").split())
        return cls(proxies, exempt, *(environment.get(name) or None for name in CERTIFICATE_VARIABLES))

    def proxy_for(self, address: URL | str) -> URL | None:
        if not self.proxies:
            return None
        url = URL(address)
        # Unencrypted traffic to this machine must not leave it.
        if url.scheme in ("http", "smtp") and is_loopback(url.host or ""):
            return None
        if any(_exempts(entry, url) for entry in self.exempt):
            return None
        return self.proxies.get(url.scheme) or self.proxies.get("all")

    @property
    def has_own_certificates(self) -> bool:
        return bool(self.ca_file or self.ca_folder)

    def certificates(self) -> ssl.SSLContext:
        """The system's authorities and the operator's. Raises ConfigError."""
        try:
            changed_at = Path(self.ca_file).stat().st_mtime_ns if self.ca_file else 0
            return _ssl_context(self.ca_file, self.ca_folder, changed_at)
        except OSError as error:
            problem = "holds no certificate in PEM format" if isinstance(error, ssl.SSLError) else "cannot be read"
            raise mistake("SSL_CERT_FILE", f"is {self.ca_file}, which {problem}.") from None

    def httpx_options(self, url: str) -> dict[str, Any]:
        """For an httpx2 client that talks only to this URL's server."""
        import httpx2

        trusted = self.certificates() if self.has_own_certificates else _httpx_context()
        options = {"verify": trusted, "trust_env": False}
        if not (proxy := self.proxy_for(url)):
            return options
        tls = trusted if proxy.scheme == "https" else None
        return options | {"proxy": httpx2.Proxy(str(proxy), ssl_context=tls)}

    async def tunnel(self, url: URL, seconds: float) -> "socket | None":
        """A socket to this host through its proxy, or None if it has no proxy. Raises OSError."""
        if not (proxy := self.proxy_for(url)):
            return None
        from python_socks import ProxyError, ProxyType
        from python_socks.async_.asyncio import Proxy

        if proxy.scheme == "https":
            raise OSError(f"{name_of(proxy)} can carry only web requests; name {url.host} in NO_PROXY")
        kind = ProxyType.HTTP if proxy.scheme == "http" else ProxyType.SOCKS5
        through = Proxy(kind, proxy.raw_host or "", proxy.port or 0, proxy.user, proxy.password, rdns=True)
        try:
            return await through.connect(url.raw_host or "", url.port or 0, seconds)
        except ProxyError as error:
            raise OSError(f"{name_of(proxy)} failed: {error}") from None

    def for_programs(self) -> dict[str, str]:
        """The same rule as variables for a child process. Programs differ in which case they read."""
        variables = {_PROXY_VARIABLES[scheme]: _for_a_program(proxy) for scheme, proxy in self.proxies.items()}
        if variables:
            variables[_NO_PROXY] = "*" if "*" in self.exempt else ",".join((*self.exempt, "localhost,127.0.0.1,::1"))
        variables |= {name.lower(): value for name, value in variables.items()}
        files = {"SSL_CERT_FILE": self.ca_file, "NODE_EXTRA_CA_CERTS": self.ca_file, "SSL_CERT_DIR": self.ca_folder}
        return variables | {name: path for name, path in files.items() if path}


def name_of(proxy: URL) -> str:
    """Without its password."""
    return f"the proxy {proxy.host_port_subcomponent}"


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _proxy_url(variable: str, text: str) -> URL:
    with suppress(ValueError):
        url = URL(text if "://" in text else f"http://{text}")
        if url.host and url.scheme in _SOCKS:
            # The proxy always looks names up: where one is needed, the local DNS often gives false answers.
            return url.with_scheme("socks5").with_port(url.port or 1080).with_path("")
        if url.host and url.scheme in ("http", "https"):
            return url.with_path("")
    examples = "http://proxy.example:3128 or socks5://user:password@127.0.0.1:1080"
    raise mistake(variable, f"must be an HTTP or SOCKS5 proxy, such as {examples}.")


def _for_a_program(proxy: URL) -> str:
    return str(proxy.with_scheme("socks5h") if proxy.scheme == "socks5" else proxy)


def _exempts(entry: str, url: URL) -> bool:
    """An entry of NO_PROXY is *, a range of addresses, or a host with its subdomains and perhaps a port."""
    host = (url.raw_host or "").rstrip(".")
    with suppress(ValueError):
        return ip_address(host) in ip_network(entry.strip("[]"), strict=False)
    names = (host, url.host, f"{url.host_subcomponent}:{url.port}")
    return entry == "*" or any(f".{name}".endswith(f".{entry.strip('*.')}") for name in names)


@lru_cache(maxsize=1)
def _httpx_context() -> ssl.SSLContext:
    """On macOS and Windows, it asks the system itself."""
    import httpx2

    return httpx2.create_ssl_context(trust_env=False)


@lru_cache(maxsize=4)  # 20 ms each
def _ssl_context(ca_file: str | None, ca_folder: str | None, _changed_at: int) -> ssl.SSLContext:
    context = ssl.create_default_context()
    system = ssl.get_default_verify_paths()  # which follow the process's own environment
    if ca_file and ca_file != system.cafile:
        context.load_verify_locations(cafile=ca_file)
    if ca_folder and ca_folder != system.capath:
        context.load_verify_locations(capath=ca_folder)
    return context
