"""`make install`, and the step that errors name for a missing extra."""

import ast
import fcntl
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from packaging.utils import canonicalize_name

import nodbot_installation
from deploy import install
from nodbot_installation import how_to_add

ROOT = Path(__file__).parents[1]
PINS = {
    canonicalize_name(name): version
    for name, version in re.findall(r"^(\S+)==(\S+)", (ROOT / "constraints.txt").read_text(), re.MULTILINE)
}


@pytest.fixture
def make(tmp_path, monkeypatch, capsys):
    """Runs the installer, with a command that only holds its extras in place of a real environment."""

    def build(environment, extras, packages):
        (environment / "bin").mkdir()
        (environment / "bin/nodbot").write_text(" ".join(extras + packages))
        (environment / "bin/nodbot").chmod(0o755)
        if "unknown-package" in packages:
            raise subprocess.CalledProcessError(1, "pip")

    def run(*words):
        monkeypatch.setattr("sys.argv", ["install.py", *words, "--prefix", str(tmp_path)])
        install.main()
        return capsys.readouterr().out

    monkeypatch.setattr(install, "build", build)
    monkeypatch.setattr(install.os, "umask", lambda _: None)
    monkeypatch.setattr(install.signal, "signal", lambda *_: None)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    run.command, run.environments = tmp_path / "bin/nodbot", lambda: list(tmp_path.glob("lib/nodbot/*"))
    return run


def test_an_upgrade_keeps_the_extras_and_removes_the_earlier_version(make):
    make("install", "--extras", "postgres", "--packages", "pandas")
    make("install", "--extras", "mysql")
    make("install")
    assert make.command.read_text() == "mysql postgres pandas"
    assert len(make.environments()) == 1


@pytest.mark.parametrize(
    ("option", "value", "words"),
    [("--packages", "unknown-package", "earlier version is unchanged"), ("--extras", "postgre", "mysql, postgres")],
)
def test_a_failed_upgrade_leaves_the_command_as_it_was(make, option, value, words):
    make("install", "--extras", "mysql")
    with pytest.raises(SystemExit, match=words):
        make("install", option, value)
    assert make.command.read_text() == "mysql"
    assert len(make.environments()) == 1


def test_a_running_bot_keeps_its_version(make, monkeypatch):
    make("install")
    (running,), held, flock = make.environments(), [], fcntl.flock
    with monkeypatch.context() as patch:
        patch.setattr(sys, "prefix", str(running))
        patch.setattr(fcntl, "flock", lambda descriptor, how: (held.append(descriptor), flock(descriptor, how)))
        nodbot_installation.hold_environment()
    make("install")
    assert "Restart it" in make("install")
    with pytest.raises(SystemExit, match="Stop it first"):
        make("uninstall")
    assert running.exists()
    os.close(*held)
    make("uninstall")
    assert not make.environments() and not os.path.lexists(make.command)


def test_it_says_when_the_command_would_not_be_found(make, monkeypatch):
    assert "PATH" not in make("install")
    monkeypatch.setenv("PATH", "")
    assert f"{make.command.parent} is not on your PATH" in make("install")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{make.command.parent}")
    assert "comes first on your PATH" in make("install")


@pytest.mark.parametrize("action", ["install", "uninstall"])
def test_another_installers_command_is_left_alone(make, action):
    make.command.parent.mkdir()
    make.command.write_text("theirs")
    with pytest.raises(SystemExit, match="did not come from"):
        make(action)
    assert make.command.read_text() == "theirs"


def test_after_make_install_an_error_names_make_install(make, tmp_path, monkeypatch):
    make("install")
    monkeypatch.setattr(sys, "prefix", str(*make.environments()))
    assert how_to_add("mysql").endswith(f" && make install PREFIX={tmp_path} EXTRAS=mysql`")


def test_in_an_image_an_error_names_the_build_with_the_extras_that_it_has(tmp_path, monkeypatch):
    (tmp_path / re.search(r"> /opt/nodbot/(\S+)", (ROOT / "Dockerfile").read_text())[1]).write_text("postgres,mysql\n")
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    assert how_to_add("local").endswith("--build-arg EXTRAS=postgres,mysql,local`")


@pytest.mark.parametrize(
    ("installer", "origin", "step"),
    [
        ("pip", {"url": ROOT.as_uri(), "dir_info": {}}, '&& /env/python -m pip install ".[local]" -c constraints.txt'),
        ("pip", {"url": ROOT.as_uri(), "dir_info": {"editable": True}}, 'pip install -e ".[local]"'),
        ("uv", {"url": ROOT.as_uri(), "dir_info": {}}, '&& uv pip install --python /env/python ".[local]"'),
        ("pip", {"url": "file:///gone", "dir_info": {}}, "in a clone of nodbot, run `/env/python -m pip"),
        ("pip", {}, "in a clone of nodbot, run `/env/python -m pip"),
        (
            "pip",
            {"url": "https://git.example/bot", "vcs_info": {"vcs": "git", "commit_id": "abc"}},
            "run `/env/python -m pip install 'nodbot[local] @ git+https://git.example/bot@abc'",
        ),
    ],
)
def test_otherwise_an_error_names_the_installer_and_the_environment(tmp_path, monkeypatch, installer, origin, step):
    recorded = {"INSTALLER": installer, "direct_url.json": json.dumps(origin)}
    monkeypatch.setattr(nodbot_installation, "_recorded", recorded.get)
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    monkeypatch.setattr(sys, "executable", "/env/python")
    assert step in how_to_add("local")


@pytest.mark.integration(downloads=True)
@pytest.mark.timeout(900)
def test_the_installed_command_has_the_pinned_versions_and_all_that_it_imports(tmp_path):
    prefix = tmp_path / "my apps"
    variables = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "MAKEFLAGS")}

    def run(*command):
        done = subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    run("make", "-C", ROOT, "install", f"PREFIX={prefix}", f"PYTHON={sys.executable}", "EXTRAS=postgres,mysql")
    assert "usage: nodbot" in run(prefix / "bin/nodbot", "--help")
    python = (prefix / "bin/nodbot").resolve().with_name("python")
    listed = json.loads(run(python, "-m", "pip", "list", "--format=json"))
    versions = {canonicalize_name(one["name"]): one["version"] for one in listed}
    unpinned = {name for name, version in versions.items() if PINS.get(name) != version}
    assert unpinned <= {"nodbot", "pip", "setuptools"}

    local = {"xllamacpp", "huggingface_hub", "gguf", "tqdm"}
    sought = sorted(imported_libraries() - local)
    code = f"from importlib.util import find_spec; print([name for name in {sought} if not find_spec(name)])"
    assert run(python, "-c", code) == "[]\n"
    run("make", "-C", ROOT, "uninstall", f"PREFIX={prefix}", f"PYTHON={sys.executable}")
    assert not [path for path in prefix.rglob("*") if not path.is_dir()]


def imported_libraries():
    names = set()
    for package in ("bot", "tools", "storage"):
        for file in (ROOT / package).rglob("*.py"):
            for node in ast.walk(ast.parse(file.read_bytes())):
                if isinstance(node, ast.Import):
                    names |= {alias.name for alias in node.names}
                elif isinstance(node, ast.ImportFrom) and not node.level:
                    names.add(node.module)
    return {name.partition(".")[0] for name in names} - sys.stdlib_module_names
