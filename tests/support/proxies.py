"""Real proxies on loopback, and a TLS front with a private authority for any of the tests' servers."""

import asyncio
import shutil
import ssl
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import trustme
from yarl import URL

from tests.support.needs import need
from tests.support.ports import free_port

USER, PASSWORD = "nodbot", "password-of-the-proxy"


@asynccontextmanager
async def listening(program, *arguments, port, log, **options):
    """Runs a server until the block ends."""
    path = need(shutil.which(program) or shutil.which(program, path="/usr/sbin"), f"{program} is not installed")
    with log.open("ab") as output:
        process = await asyncio.create_subprocess_exec(path, *arguments, stdout=output, stderr=output, **options)
    try:
        while True:
            assert process.returncode is None, log.read_text()
            with suppress(OSError):
                (await asyncio.open_connection("127.0.0.1", port))[1].close()
                break
            await asyncio.sleep(0.02)
        yield
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        await process.wait()


@dataclass
class Proxy:
    url: str
    log: Path

    def carried(self, url):
        """By name, which shows that the proxy looked it up."""
        return f"localhost:{URL(url).port}" in self.log.read_text()


@asynccontextmanager
async def a_proxy(scheme, folder):
    port, log = free_port(), folder / f"{scheme}.log"
    if scheme == "socks5":
        command = ["microsocks", "-i", "127.0.0.1", "-p", str(port), "-u", USER, "-P", PASSWORD]
    else:
        config = folder / "tinyproxy.conf"
        config.write_text(f"Listen 127.0.0.1\nPort {port}\nBasicAuth {USER} {PASSWORD}\nLogLevel Connect\n")
        command = ["tinyproxy", "-d", "-c", str(config)]
    async with listening(*command, port=port, log=log):
        yield Proxy(f"{scheme}://{USER}:{PASSWORD}@127.0.0.1:{port}", log)


class Authority(AsyncExitStack):
    def __init__(self, file):
        super().__init__()
        authority, self.context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        authority.issue_cert("localhost", "127.0.0.1").configure_cert(self.context)
        authority.cert_pem.write_to_path(file)

    async def front(self, address):
        """The same server at https://localhost, on another port."""
        url = URL(address)

        async def relay(reader, writer):
            inner_reader, inner_writer = await asyncio.open_connection(url.host, url.port)
            await asyncio.gather(_pipe(reader, inner_writer), _pipe(inner_reader, writer))

        server = await asyncio.start_server(relay, "127.0.0.1", 0, ssl=self.context)
        self.callback(server.close)
        return str(url.with_scheme("https").with_host("localhost").with_port(server.sockets[0].getsockname()[1]))


async def _pipe(reader, writer):
    with suppress(OSError):
        while chunk := await reader.read(65_536):
            writer.write(chunk)
    writer.close()
