"""Connects to PostgreSQL from a URL as hosting providers write it, directly or through a pooler.

asyncpg sends each parameter that it does not know to the server at the start. The server refuses those that were meant
for the client, and PgBouncer refuses nearly all. So they are sorted here, and settings are made after connecting.
"""

import asyncio
import os
import re
import ssl
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

import asyncpg

from storage.database import StorageError

_SECONDS = 5
_FOR_ASYNCPG = re.compile(
    r"host|port|dbname|database|user|password|passfile|service|target_session_attrs|krbsrvname|gsslib"
    r"|ssl(mode|cert|key|rootcert|crl|password|negotiation|_min_protocol_version|_max_protocol_version)"
)
# They tune libpq or Prisma, or label the URL.
_FOR_OTHER_CLIENTS = re.compile(
    r"keepalives\w*|tcp_user_timeout|sslsni|sslcompression|load_balance_hosts|client_encoding"
    r"|fallback_application_name|pgbouncer|connection_limit|pool_timeout|supa"
)
_SETTING_IN_OPTIONS = re.compile(r"(?<!\S)(?:-c\s*|--)([\w.-]+)=((?:\\.|\S)*)")
_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")
_TRANSACTION_MODE = (
    "it is reached through a pooler in transaction mode, and the bot needs whole sessions; set pool_mode = session, "
    "or use the provider's direct or session address"
)
_UNVERIFIED = (
    "the server's certificate is not trusted ({reason}), and sslmode or channel_binding asks for proof of its "
    "identity; name the provider's CA file as sslrootcert in the URL"
)
_in_session_mode: set[str] = set()


@dataclass(frozen=True, repr=False)
class Target:
    dsn: str
    seconds: float
    at_start: dict[str, str]
    settings: dict[str, str]

    @classmethod
    def of(cls, url: str) -> "Target":
        address, _, query = url.partition("?")
        given = {name: value for name, value in parse_qsl(query) if not _FOR_OTHER_CLIENTS.fullmatch(name)}
        _choose_tls(given, is_local=given.get("host", urlsplit(address).hostname or "localhost") in _THIS_MACHINE)
        if given.get("gssencmode") != "require":  # which asyncpg cannot give, so it is left to fail
            given.pop("gssencmode", None)
        seconds = float(given.pop("connect_timeout", _SECONDS))
        options = given.pop("options", "")
        settings = {
            name.replace("-", "_"): re.sub(r"\\(.)", r"\1", value)
            for name, value in _SETTING_IN_OPTIONS.findall(options)
        }
        routing = _SETTING_IN_OPTIONS.sub("", options).strip()  # such as Neon's endpoint=…
        if "schema" in given:
            settings["search_path"] = '"{}"'.format(given.pop("schema").replace('"', '""'))
        own = {name: given.pop(name) for name in list(given) if _FOR_ASYNCPG.fullmatch(name)}
        at_start = {"options": routing} if routing else {}
        return cls(f"{address}?{urlencode(own)}", seconds if seconds > 0 else 60, at_start, settings | given)

    async def open(self, **options: Any) -> Any:
        return await asyncpg.connect(self.dsn, timeout=self.seconds, server_settings=self.at_start, **options)


def _choose_tls(given: dict[str, str], *, is_local: bool) -> None:
    if mode := given.pop("ssl", None):
        given.setdefault("sslmode", {"true": "require", "1": "require", "false": "disable"}.get(mode, mode))
    # Channel binding proves who the server is, and asyncpg lacks it. Checking the certificate proves the same.
    needs_proof = given.pop("channel_binding", "") == "require" and not is_local
    if given.get("sslrootcert") == "system" or (needs_proof and given.get("sslmode") != "verify-ca"):
        given["sslmode"] = "verify-full"
    if given.get("sslmode") != "verify-full":
        return
    has_usual_root = "PGSSLROOTCERT" in os.environ or _has_root_file()
    if given.get("sslrootcert", "" if has_usual_root else "system") == "system":
        import certifi

        given["sslrootcert"] = ssl.get_default_verify_paths().cafile or certifi.where()


def _has_root_file() -> bool:
    with suppress(OSError, RuntimeError):  # a service may have no home
        return (Path.home() / ".postgresql/root.crt").is_file()
    return False


async def connect(url: str, settings: Mapping[str, str] = {}, **options: Any) -> Any:
    """`settings` hold for the session, and win over the URL's. Raises StorageError, or what asyncpg raises."""
    target = Target.of(url)
    try:
        connection = await target.open(**options)
    except ssl.SSLCertVerificationError as error:
        raise StorageError(_UNVERIFIED.format(reason=error.verify_message)) from None
    try:
        async with asyncio.timeout(3 * target.seconds):
            # First, or the settings would pass to the pooler's other clients.
            if url not in _in_session_mode and await _shares_sessions(connection, target):
                raise StorageError(_TRANSACTION_MODE)
            _in_session_mode.add(url)
            if chosen := target.settings | dict(settings):
                set_all = "SELECT set_config(name, value, false) FROM unnest($1::text[], $2::text[]) AS s(name, value)"
                await connection.execute(set_all, list(chosen), list(chosen.values()))
    except BaseException:
        connection.terminate()
        raise
    return connection


async def _shares_sessions(connection: Any, target: Target) -> bool:
    """In transaction mode, a client's server process changes, or also serves another client."""
    if await _is_served_by(connection, connection.get_server_pid()):  # a pooler makes that number up
        return False
    other = await target.open(statement_cache_size=0)
    try:
        first, again = [await other.fetchval("SELECT pg_backend_pid()") for _ in range(2)]
        return first != again or await _is_served_by(connection, first)
    finally:
        other.terminate()


async def _is_served_by(connection: Any, pid: int) -> bool:
    """With no parameters, so that no prepared statement is left in a shared session."""
    return bool(await connection.execute(f"SELECT WHERE pg_backend_pid() = {pid}") == "SELECT 1")
