"""The hosts from which photos may be fetched: those that the operator's config names."""

import re
from collections.abc import Iterable
from contextlib import suppress

from yarl import URL

_LITERAL_START = re.compile(r"https?://[^/?#{]*[^/?#{.:@-](?=[/?#{]|$)", re.IGNORECASE)


class Hosts:
    """Another port is another host, but the usual ports of http and https count as one."""

    def __init__(self, addresses: Iterable[object], listed: Iterable[str] = ()) -> None:
        """`addresses` are `url` settings, which may have placeholders. `listed` are the entries of `photos.hosts`."""
        self._exact = {_identity(url) for address in addresses if (url := literal_origin(address))}
        self._parents: set[tuple[str, int | None]] = set()
        for entry in listed:
            address = entry.replace("*.", "", 1)
            if url := literal_origin(address if "://" in address else f"https://{address}"):
                (self._parents if "*." in entry else self._exact).add(_identity(url))

    def __bool__(self) -> bool:
        return bool(self._exact or self._parents)

    def __contains__(self, url: URL) -> bool:
        host, port = _identity(url)
        return (host, port) in self._exact or any(
            host.endswith(f".{parent}") and port == its_port for parent, its_port in self._parents
        )


def literal_origin(address: object) -> URL | None:
    """The scheme, host and port with which a `url` setting starts, if it spells them out."""
    if isinstance(address, str) and (found := _LITERAL_START.match(address.strip())):
        with suppress(ValueError):
            return URL(found[0]).origin()
    return None


def _identity(url: URL) -> tuple[str, int | None]:
    return (url.raw_host or "").lower().rstrip("."), None if url.is_default_port() else url.port
