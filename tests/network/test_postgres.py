"""URLs as hosting providers write them, and a real PgBouncer."""

import os
import shutil
import tempfile
from contextlib import asynccontextmanager
from pathlib import Path

import pytest
import trustme
from yarl import URL

from storage.database import StorageError
from storage.migrate import open_database
from storage.postgres_connections import Target
from tests.support.ports import free_port
from tests.support.proxies import listening
from tests.support.world import a_world

MANAGED = "sslmode=prefer&channel_binding=prefer&connect_timeout=10&keepalives=1&application_name=shop&pgbouncer=true"
SQL_TOOL = """
[tools.answer]
kind = "sql"
effect = "read"
description = "The answer."
database = "{}"
sql = "SELECT 6 * 7 AS answer"
"""


@asynccontextmanager
async def pgbouncer(address, mode, *settings, files={}):  # noqa: B006
    url, port = URL(address), free_port()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        lines = ["[databases]", f"* = host=127.0.0.1 port={url.port}", "[pgbouncer]", "listen_addr = 127.0.0.1"]
        lines += [f"listen_port = {port}", "unix_socket_dir =", f"pool_mode = {mode}", *settings]
        lines += ["auth_type = scram-sha-256", "auth_file = users"]
        for file, text in {"pgbouncer.ini": "\n".join(lines), "users": '"nodbot" "tea"', **files}.items():
            (folder / file).write_text(text)
        as_user = ["-u", "nobody"] if os.geteuid() == 0 else []  # it does not run as root
        if as_user:
            shutil.chown(folder, "nobody")
        async with listening("pgbouncer", *as_user, "pgbouncer.ini", port=port, log=folder / "log", cwd=folder):
            yield str(url.with_port(port).with_password("tea"))


@pytest.mark.parametrize("schema", ["options=-c%20search_path%3Dbot%20--work-mem%3D5MB", "schema=bot&work_mem=5MB"])
async def test_a_managed_url_opens_with_its_settings(postgres_url, schema):
    plain = await open_database(postgres_url)
    await plain.all("CREATE SCHEMA bot")
    await plain.close()
    database = await open_database(f"{postgres_url}?{MANAGED}&{schema}")
    names = ("search_path", "work_mem", "idle_in_transaction_session_timeout", "application_name")
    try:
        found = [(await database.all(f"SHOW {name}"))[0][0].strip('"').split()[0] for name in names]
    finally:
        await database.close()
    assert found == ["bot", "5MB", "3s", "nodbot"]


async def test_a_misspelt_parameter_is_not_ignored(postgres_url):
    with pytest.raises(StorageError, match="sslmod"):
        await open_database(f"{postgres_url}?sslmod=require")


@pytest.mark.parametrize("query", ["sslmode=require&channel_binding=require", "sslrootcert=system"])
def test_a_url_that_asks_for_proof_of_the_server_has_its_certificate_checked(query):
    target = Target.of(f"postgresql://me@db.example/shop?{query}&options=endpoint%3Dep-1")
    sent = URL(target.dsn).query
    assert sent["sslmode"] == "verify-full" and Path(sent["sslrootcert"]).is_file()
    assert target.at_start == {"options": "endpoint=ep-1"}


@pytest.mark.integration
async def test_the_bot_and_its_sql_tools_work_through_session_mode(postgres_url, tmp_path):
    async with (
        pgbouncer(postgres_url, "session") as url,
        a_world(tmp_path, f"{url}?{MANAGED}&options=-c%20search_path%3Dpublic") as world,
    ):
        world.configure(SQL_TOOL.format(f"{url}?{MANAGED}"))
        code, output, _ = await world.command("check")
        assert code == 0, output
        await world.launch()
        await world.decide(world.clerk, await world.card(world.clerk))
        await world.told(world.clerk, "Done")
        assert "42" in (await world.command("call", "answer", "{}"))[1]
        assert (await world.command("backup", str(tmp_path / "copy.db")))[0] == 0


@pytest.mark.integration
@pytest.mark.parametrize("round_robin", [0, 1])
async def test_transaction_mode_serves_sql_tools_and_is_refused_for_the_bots_own(postgres_url, tmp_path, round_robin):
    settings = (f"server_round_robin = {round_robin}", "min_pool_size = 3")
    async with pgbouncer(postgres_url, "transaction", *settings) as url, a_world(tmp_path) as world:
        world.configure(SQL_TOOL.format(url))
        assert "42" in (await world.command("call", "answer", "{}"))[1]
        world.configure(f'bot.database = "{url}"')
        for command in ("check", "run"):
            code, output, errors = await world.command(command)
            assert code != 0 and "pool_mode = session" in output + errors


@pytest.mark.integration
async def test_a_server_with_a_private_certificate_needs_its_authority_named(postgres_url, tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    files = {"tls.pem": authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.bytes().decode()}
    tls = ("client_tls_sslmode = require", "client_tls_key_file = tls.pem", "client_tls_cert_file = tls.pem")
    async with pgbouncer(postgres_url, "session", *tls, files=files) as url:
        with pytest.raises(StorageError, match="as sslrootcert"):
            await open_database(f"{url}?sslmode=verify-full")
        for query in (f"sslmode=verify-full&sslrootcert={tmp_path}/ca.pem", "sslmode=require&channel_binding=require"):
            await (await open_database(f"{url}?{query}")).close()
