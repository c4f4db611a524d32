"""`make install` and `make uninstall`. It needs only Python itself.

Each install builds a new environment under PREFIX/lib/nodbot. PREFIX/bin/nodbot is a link, which moves to the new
environment only once that works.
"""

import argparse
import fcntl
import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

CLONE = Path(__file__).resolve().parents[1]
RECEIPT = "nodbot-install.json"  # nodbot_installation.py reads it


class Installation:
    def __init__(self, prefix: Path) -> None:
        self.prefix = prefix
        self.command = prefix / "bin/nodbot"
        self.home = prefix / "lib/nodbot"

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Two installs at once would delete each other's work."""
        self.home.mkdir(parents=True, exist_ok=True)
        folder = os.open(self.home, os.O_RDONLY)
        try:
            fcntl.flock(folder, fcntl.LOCK_EX)
            yield
        finally:
            os.close(folder)

    def current(self) -> Path | None:
        """The environment that the command leads to."""
        if not os.path.lexists(self.command):
            return None
        environment = self.command.resolve().parents[1]
        if environment.parent != self.home.resolve():
            sys.exit(f"{self.command} did not come from `make install`. Remove it, or choose another PREFIX.")
        return environment

    def install(self, extras: set[str], packages: set[str], python: str) -> None:
        before = self.current()
        if before and (before / RECEIPT).exists():
            kept = json.loads((before / RECEIPT).read_text())
            extras, packages = extras | set(kept["extras"]), packages | set(kept["packages"])
        again = ["make", "install"]
        again += [f"PREFIX={self.prefix}"] if self.prefix != Path.home() / ".local" else []
        again += [f"PYTHON={python}"] if python != "python3" else []
        receipt = {"clone": str(CLONE), "command": again, "extras": sorted(extras), "packages": sorted(packages)}

        self.command.parent.mkdir(parents=True, exist_ok=True)
        environment = Path(tempfile.mkdtemp(prefix="env-", dir=self.home))
        try:
            environment.chmod(0o755)
            build(environment, sorted(extras), sorted(packages))
            (environment / RECEIPT).write_text(json.dumps(receipt))
            link = self.command.with_name(f".nodbot-{environment.name}")
            link.symlink_to(environment / "bin/nodbot")
            link.replace(self.command)
        except subprocess.CalledProcessError:
            sys.exit(f"The install failed, as shown above.{' The earlier version is unchanged.' if before else ''}")
        finally:
            still_running = self.delete_unused()
        added = ", ".join(sorted(extras | packages))
        print(f"Installed {self.command}{f', with {added}' if added else ''}.")
        if still_running:
            print("A bot is still running an earlier version. Restart it to use this one.")
        self.advise_on_path()

    def advise_on_path(self) -> None:
        found, folder = shutil.which("nodbot"), self.command.parent
        if found and Path(found).samefile(self.command):
            return
        problem = f"{found} comes first on your PATH" if found else f"{folder} is not on your PATH"
        print(f"{problem}. Run this, and add it to your shell's start-up file, such as ~/.bashrc or ~/.zshrc:")
        print(f'  export PATH={shlex.quote(str(folder))}:"$PATH"')

    def uninstall(self) -> None:
        current = self.current()
        if any(map(is_running, self.home.glob("env-*"))):
            sys.exit("nodbot is running. Stop it first.")
        if current:
            self.command.unlink()
        self.delete_unused()
        with suppress(OSError):
            self.home.rmdir()
        print(f"Removed {self.command}. Your bots' own folders are untouched.")

    def delete_unused(self) -> bool:
        """Says whether an earlier version had to stay."""
        current = self.current()
        others = {one for one in self.home.resolve().glob("env-*") if one != current}
        running = set(filter(is_running, others))
        for environment in others - running:
            shutil.rmtree(environment)
        return bool(running)


def build(environment: Path, extras: list[str], packages: list[str]) -> None:
    print("Installing nodbot and its libraries. This takes a minute or two.", flush=True)
    # With PYTHONPATH, pip would take what it finds there as installed.
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    pip = [environment / "bin/python", "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    for step in (
        [sys.executable, "-m", "venv", environment],
        [*pip, "--constraint", "constraints.txt", f".[{','.join(extras)}]" if extras else ".", *packages],
        [environment / "bin/python", "-I", "-c", "import bot.app, bot.cli.main"],
    ):
        subprocess.run(step, cwd=CLONE, env=variables, check=True)


def is_running(environment: Path) -> bool:
    """Each process holds a shared lock on its environment's receipt."""
    with suppress(FileNotFoundError), (environment / RECEIPT).open() as receipt:
        try:
            fcntl.flock(receipt, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def known_extras(text: str) -> set[str]:
    """pip would only warn of a misspelt one."""
    known = tomllib.loads((CLONE / "pyproject.toml").read_text("utf-8"))["project"]["optional-dependencies"]
    extras = set(text.replace(",", " ").split())
    if unknown := extras - set(known):
        sys.exit(f"There is no extra named {min(unknown)}. Choose from: {', '.join(sorted(set(known) - {'dev'}))}.")
    return extras


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["install", "uninstall"])
    parser.add_argument("--prefix", type=Path, required=True)
    parser.add_argument("--extras", default="")
    parser.add_argument("--packages", default="")
    parser.add_argument("--python", default="python3", help="as make was given it")
    arguments = parser.parse_args()
    extras = known_extras(arguments.extras)
    installation = Installation(arguments.prefix.expanduser().absolute())
    if arguments.action == "uninstall" and not (installation.current() or installation.home.exists()):
        sys.exit(f"nodbot is not installed in {installation.prefix}. Give the PREFIX that you installed it with.")
    os.umask(0o022)  # a service runs it as another user
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with installation.locked():
            if arguments.action == "install":
                installation.install(extras, set(arguments.packages.split()), arguments.python)
            else:
                installation.uninstall()
    except OSError as error:
        sys.exit(f"Cannot change {installation.prefix}: {error.strerror}. Choose a PREFIX that you may write to.")
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
