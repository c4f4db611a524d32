"""aiohttp sessions that follow the network rule, for each request and each redirect."""

import asyncio
import ssl
from typing import Any

import aiohttp
from aiohttp.connector import Connection
from yarl import URL

from tools.network import Network, name_of


def http_session(
    network: Network, *, reuse: bool = True, dns_seconds: int = 10, **options: Any
) -> aiohttp.ClientSession:
    """A session for any URL, which keeps no cookies. `options` are those of ClientSession. The caller closes it.

    If a proxy fails before the request is sent, the error is a ClientConnectorError, as it is without a proxy.
    """
    tls = network.certificates() if network.has_own_certificates else True
    settings: dict[str, Any] = {"limit": 0, "force_close": not reuse, "ssl": tls, "ttl_dns_cache": dns_seconds}
    connector = _ProxyConnector(network, settings) if network.proxies else aiohttp.TCPConnector(**settings)
    return aiohttp.ClientSession(connector=connector, cookie_jar=aiohttp.DummyCookieJar(), **options)


async def try_connecting(session: aiohttp.ClientSession, url: URL) -> None:
    """Connects as a request would, TLS included, and sends nothing."""
    assert session.connector
    request = aiohttp.ClientRequest("GET", url, loop=asyncio.get_running_loop())
    (await session.connector.connect(request, [], aiohttp.ClientTimeout())).close()


def failure_reason(error: BaseException) -> str:
    """Not str(error): some of aiohttp's errors spell out the whole URL, with any key in it."""
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        problem = getattr(error.certificate_error, "verify_message", "")
        return f"its certificate is not trusted ({problem}); SSL_CERT_FILE can name a private authority"
    cause = error.os_error if isinstance(error, aiohttp.ClientConnectorError) else error
    return getattr(cause, "strerror", None) or type(cause).__name__


class _ProxyConnector(aiohttp.TCPConnector):
    """aiohttp speaks to HTTP proxies itself. Each SOCKS proxy needs a connector of its own."""

    def __init__(self, network: Network, settings: dict[str, Any]) -> None:
        super().__init__(**settings)
        self._network, self._settings = network, settings
        self._socks: dict[URL, aiohttp.BaseConnector] = {}

    async def connect(self, req: aiohttp.ClientRequest, traces: Any, timeout: aiohttp.ClientTimeout) -> Connection:
        if not (proxy := self._network.proxy_for(req.url)):
            return await super().connect(req, traces, timeout)
        try:
            if proxy.scheme == "socks5":
                return await self._socks_connector(proxy).connect(req, traces, timeout)
            req.update_proxy(proxy, None, None)
            return await super().connect(req, traces, timeout)
        except aiohttp.ClientConnectorCertificateError:
            raise
        except ssl.SSLCertVerificationError as error:
            raise aiohttp.ClientConnectorCertificateError(req.connection_key, error) from None
        except Exception as error:  # the SOCKS library's errors have no common base
            reason = OSError(0, f"through {name_of(proxy)}: {_proxy_problem(error)}")
            raise aiohttp.ClientProxyConnectionError(req.connection_key, reason) from None

    def _socks_connector(self, proxy: URL) -> aiohttp.BaseConnector:
        if proxy not in self._socks:
            from aiohttp_socks import ProxyConnector

            login: dict[str, Any] = {"username": proxy.user, "password": proxy.password}
            host, port = proxy.raw_host or "", proxy.port or 0
            self._socks[proxy] = ProxyConnector(host, port, rdns=True, **login, **self._settings)
        return self._socks[proxy]

    async def close(self, *, abort_ssl: bool = False) -> None:
        for connector in self._socks.values():
            await connector.close()
        await super().close(abort_ssl=abort_ssl)


def _proxy_problem(error: Exception) -> str:
    if isinstance(error, aiohttp.ClientHttpProxyError):
        return f"it answered {error.status}"
    if isinstance(error, aiohttp.ClientError):
        return failure_reason(error)
    return str(error) or type(error).__name__
