"""How this copy was installed. It is outside the three packages, since each of them names extras in its errors."""

import json
import os
import shlex
import sys
from pathlib import Path

_RECEIPT = "nodbot-install.json"  # written by deploy/install.py
_IMAGE_EXTRAS = "nodbot-image-extras"  # written by the Dockerfile


def how_to_add(extra: str) -> str:
    """The step that installs an extra, as the end of a sentence, without the full stop."""
    environment = Path(sys.prefix)
    if (image := environment / _IMAGE_EXTRAS).exists():
        extras = ",".join([*image.read_text().split(), extra])
        return f"build the image again with `--build-arg EXTRAS={extras}`"
    run = "run" if os.access(environment, os.W_OK) else "as the user who installed nodbot, run"
    if (receipt := environment / _RECEIPT).exists():
        made = json.loads(receipt.read_text())
        clone, command = made["clone"], shlex.join([*made["command"], f"EXTRAS={extra}"])
    else:
        clone, command = _with_pip(extra)
    if clone is None:
        return f"{run} `{command}`"
    if clone and os.access(Path(clone, "constraints.txt"), os.F_OK):  # Path.exists raises for a closed folder
        return f"{run} `cd {shlex.quote(clone)} && {command}`"
    return f"in a clone of nodbot, {run} `{command}`"


def _with_pip(extra: str) -> tuple[str | None, str]:
    """The clone (empty if it is unknown, None if none is needed), and the command."""
    from urllib.parse import urlsplit
    from urllib.request import url2pathname

    python = shlex.quote(sys.executable)
    install = f"uv pip install --python {python}" if _recorded("INSTALLER") == "uv" else f"{python} -m pip install"
    origin = json.loads(_recorded("direct_url.json") or "{}")
    if vcs := origin.get("vcs_info"):
        requirement = f"nodbot[{extra}] @ {vcs['vcs']}+{origin['url']}@{vcs['commit_id']}"
        return None, f"{install} {shlex.quote(requirement)}"
    clone = url2pathname(urlsplit(origin["url"]).path) if "dir_info" in origin else ""
    editable = " -e" if origin.get("dir_info", {}).get("editable") else ""
    return clone, f'{install}{editable} ".[{extra}]" -c constraints.txt'


def _recorded(name: str) -> str:
    from importlib.metadata import distributions

    return next(((found.read_text(name) or "").strip() for found in distributions(name="nodbot")), "")


def hold_environment() -> None:
    """Keeps `make install` from deleting this version while the process lives: it imports modules as it needs them."""
    if sys.platform != "win32" and (receipt := Path(sys.prefix, _RECEIPT)).exists():
        import fcntl

        fcntl.flock(os.open(receipt, os.O_RDONLY), fcntl.LOCK_SH)
