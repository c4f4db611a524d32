"""Throw-away PostgreSQL and MariaDB servers on loopback: a pytest plugin.

The first test that needs a server starts it, in whichever xdist worker it runs. The others find it through a folder
that the main process makes, and the main process stops it.
"""

import asyncio
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import psutil
import pytest
from filelock import FileLock

from storage.migrate import open_database
from tests.support.needs import need

FOLDER = pytest.StashKey[Path]()


class Postgres:
    name = "postgresql"
    stop_signal = signal.SIGQUIT  # at once, and its backends with it

    def __init__(self):
        debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
        self.installer = debian[-1] if debian else shutil.which("initdb")

    def install(self, data):
        return [self.installer, "-D", data, "-U", "nodbot", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"]

    def serve(self, data, port):
        settings = ["listen_addresses=127.0.0.1", "unix_socket_directories=", "max_connections=300", "autovacuum=off"]
        settings += ["fsync=off", "synchronous_commit=off", "full_page_writes=off", "timezone=UTC", "jit=off"]
        program = Path(self.installer).resolve().with_name("postgres")
        return [program, "-D", data, "-p", str(port), *(f"--{setting}" for setting in settings)]

    def execute(self, port, statement):
        import psycopg

        with psycopg.connect(f"postgresql://nodbot@127.0.0.1:{port}/postgres", autocommit=True) as connection:
            connection.execute(statement)


class MariaDB:
    name = "mariadb"
    stop_signal = signal.SIGKILL
    small = ("--innodb-log-file-size=8M", "--innodb-buffer-pool-size=32M", "--innodb-flush-log-at-trx-commit=0")

    def __init__(self):
        self.server = shutil.which("mariadbd") or shutil.which("mariadbd", path="/usr/sbin")
        self.installer = self.server and shutil.which("mariadb-install-db")

    def install(self, data):
        options = ["--auth-root-authentication-method=normal", "--skip-test-db", "--skip-name-resolve", *self.small]
        return [self.installer, "--no-defaults", f"--datadir={data}", *options, "--debug-no-sync"]

    def serve(self, data, port):
        options = [f"--port={port}", "--bind-address=127.0.0.1", f"--socket={data}/socket", "--skip-name-resolve"]
        options += ["--character-set-server=utf8mb4", "--debug-no-sync", *self.small]
        return [self.server, "--no-defaults", f"--datadir={data}", *options]

    def execute(self, port, statement):
        import pymysql

        with closing(pymysql.connect(host="127.0.0.1", port=port, user="root")) as connection:
            connection.cursor().execute(statement)


def _port_of(server, folder):
    need(server.installer, f"the {server.name} server is not installed")
    home = folder / server.name
    with FileLock(folder / f"{server.name}.lock"):
        if not home.exists():
            _start(server, home)
    if not (home / "port").exists():
        pytest.fail(f"{server.name} did not start:\n{(home / 'log').read_text()}")
    return int((home / "port").read_text())


@contextmanager
def _process_options(home):
    as_user = {}
    if os.geteuid() == 0:  # neither server runs as root
        shutil.chown(home, "nobody")
        as_user = {"user": "nobody", "extra_groups": []}
    with (home / "log").open("a") as log:
        yield {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log, "cwd": home, **as_user}


def _start(server, home):
    home.mkdir()
    with _process_options(home) as options:
        if subprocess.run(server.install(home / "data"), **options).returncode:
            return
        for _attempt in range(3):  # another test may take the port first
            with socket.create_server(("127.0.0.1", 0)) as probe:
                port = probe.getsockname()[1]
            process = subprocess.Popen(server.serve(home / "data", port), **options)
            (home / "pid").write_text(str(process.pid))
            if _comes_up(server, process, port):
                process.returncode = 0  # it is meant to outlive this object, which would warn of that
                (home / "port").write_text(str(port))
                return
            (home / "pid").unlink()


def _comes_up(server, process, port):
    while process.poll() is None:
        with suppress(Exception):
            server.execute(port, "SELECT 1")
            return True
        time.sleep(0.05)
    return False


def _stop(server, home):
    with suppress(FileNotFoundError, psutil.NoSuchProcess):
        process = psutil.Process(int((home / "pid").read_text()))
        if str(home) in " ".join(process.cmdline()):  # else the id has passed to another process
            process.send_signal(server.stop_signal)
            while process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.02)


class PrivatePostgres(Postgres):
    """A server that nobody else uses, so it may be restarted. It keeps every commit across that."""

    def serve(self, data, port):
        return [*super().serve(data, port), "--synchronous_commit=on"]

    def __enter__(self):
        if not self.installer:
            raise RuntimeError("PostgreSQL's server is not installed.")
        folder = Path(tempfile.mkdtemp(prefix="nodbot-db-")).resolve()
        folder.chmod(0o711)
        self._home = folder / self.name
        self._port = _port_of(self, folder)
        self.url = f"postgresql://nodbot@127.0.0.1:{self._port}/postgres"
        return self

    def __exit__(self, *_error):
        _stop(self, self._home)
        shutil.rmtree(self._home.parent, ignore_errors=True)

    def restart(self, *, crash, down_seconds=0):
        self.stop_signal = signal.SIGQUIT if crash else signal.SIGINT
        _stop(self, self._home)
        with suppress(ChildProcessError):  # until it is reaped, its id in the lock file looks alive
            os.waitpid(int((self._home / "pid").read_text()), 0)
        time.sleep(down_seconds)
        with _process_options(self._home) as options:
            process = subprocess.Popen(self.serve(self._home / "data", self._port), **options)
        (self._home / "pid").write_text(str(process.pid))
        assert _comes_up(self, process, self._port), (self._home / "log").read_text()
        process.returncode = 0


def pytest_configure(config):
    if worker := getattr(config, "workerinput", None):
        config.stash[FOLDER] = Path(worker["databases"])
    else:
        config.stash[FOLDER] = Path(tempfile.mkdtemp(prefix="nodbot-db-")).resolve()
        config.stash[FOLDER].chmod(0o711)


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node):
    node.workerinput["databases"] = str(node.config.stash[FOLDER])


def pytest_unconfigure(config):
    if not hasattr(config, "workerinput"):
        for server in (Postgres, MariaDB):
            _stop(server, config.stash[FOLDER] / server.name)
        shutil.rmtree(config.stash[FOLDER], ignore_errors=True)


def _fresh_database(server, config, options=""):
    port, name = _port_of(server, config.stash[FOLDER]), f"test_{uuid.uuid4().hex}"
    server.execute(port, f"CREATE DATABASE {name} {options}")
    return f"127.0.0.1:{port}/{name}"


@pytest.fixture
def postgres_url(pytestconfig):
    return f"postgresql://nodbot@{_fresh_database(Postgres(), pytestconfig)}"


async def _migrate(url):
    await (await open_database(url)).close()


@pytest.fixture(scope="session")
def _postgres_template(pytestconfig):
    address = _fresh_database(Postgres(), pytestconfig)
    with ThreadPoolExecutor() as thread:  # so that the test's own event loop stays the current one
        thread.submit(asyncio.run, _migrate(f"postgresql://nodbot@{address}")).result()
    return address.rpartition("/")[2]


@pytest.fixture
def migrated_postgres_url(pytestconfig, _postgres_template):
    """It has the bot's tables already. Copying them costs a third of what migrating does."""
    return f"postgresql://nodbot@{_fresh_database(Postgres(), pytestconfig, f'TEMPLATE {_postgres_template}')}"


@pytest.fixture
def mariadb_url(pytestconfig):
    return f"mysql://root@{_fresh_database(MariaDB(), pytestconfig)}"


def pytest_itemcollected(item):
    """To keep `make test` short, most of the chat's tests run on PostgreSQL only in `make integration`."""
    parameters = item.callspec.params if hasattr(item, "callspec") else {}
    is_repeat = parameters.get("database_location") == "postgres" and item.path.parent.name == "chat"
    if is_repeat and item.path.name != "test_cards.py":
        item.add_marker(pytest.mark.integration)
