"""`kj up --service`. The service manager is a stand-in on PATH, and the user's folders are scratch ones."""

import asyncio
import json
import os
import plistlib
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from unittest.mock import AsyncMock, Mock

import pytest

from kaijutsu.cli import as_service, launch, lifecycle
from kaijutsu.cluster import control, user_service
from kaijutsu.cluster.address import Address
from kaijutsu.cluster.control import Settings
from kaijutsu.cluster.home import Home
from kaijutsu.types.errors import KjError
from kaijutsu.verbs.parse import parse_arguments
from tests.support.waiting import eventually

AWKWARD = 'a b%h$HOME"\\\n;'

# It runs a unit with the unit's variables alone, and writes down how that exits.
SYSTEMCTL = """
import os, shlex, subprocess, sys, time
from pathlib import Path

here, words = Path(__file__).parent, sys.argv[2:]
print(*words[:1], file=(here / "calls").open("a"))
if (here / "broken").exists():
    sys.exit("Failed to connect to bus")
if words[0] == "start":
    journal = (here / "journal").open("a")
    subprocess.Popen([__file__, "--user", "run", words[1]], stdout=journal, stderr=journal)
elif words[0] == "run":
    unit = Path(os.environ["XDG_CONFIG_HOME"], "systemd/user", words[1]).read_text().splitlines()
    values = lambda key: [word for line in unit if line.startswith(key) for word in shlex.split(line[len(key):])]
    program, *arguments = values("ExecStart=")
    variables = dict(word.split("=", 1) for word in values("Environment="))
    main = subprocess.Popen([program.lstrip(":"), *arguments], env=variables | {"HOME": os.environ["HOME"]})
    (here / "pid").write_text(str(main.pid))
    print(main.wait(), file=(here / "exits").open("a"), flush=True)
    (here / "pid").unlink()
elif words[0] == "stop" and (here / "pid").exists():
    os.kill(int((here / "pid").read_text()), 15)
    while (here / "pid").exists():
        time.sleep(0.05)
"""


@pytest.fixture
def manager(tmp_path, monkeypatch):
    (folder := tmp_path / "manager").mkdir()
    for name in ("systemctl", "loginctl", "launchctl"):
        recorder = f'#!/bin/sh\necho "$@" >> {folder}/{name}.calls'
        (folder / name).write_text(f"#!{sys.executable}{SYSTEMCTL}" if name == "systemctl" else recorder)
        (folder / name).chmod(0o755)
    (folder / "exits").touch()
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    return folder


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs Debian's systemd")
def test_systemd_reads_the_unit_as_it_was_meant(tmp_path):
    service = user_service.Systemd("kaijutsu", {"XDG_CONFIG_HOME": str(tmp_path)})
    service.path.parent.mkdir(parents=True)
    service.path.write_bytes(service.definition([sys.executable, f"--name={AWKWARD}"], {"KJ_HOME": AWKWARD}))
    environ = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "XDG_RUNTIME_DIR": str(tmp_path)}

    def verify(**more):
        command = ["systemd-analyze", "--user", "verify", service.path]
        return subprocess.run(command, env=environ | more, capture_output=True, text=True, check=True)

    assert "kaijutsu.service" not in verify().stderr
    read = verify(SYSTEMD_LOG_LEVEL="debug").stdout
    assert f"Environment: KJ_HOME={AWKWARD}\n" in read and r'"--name=a b%h\$HOME\"\\\n;"' in read


def test_launchd_is_given_an_agent_that_restarts_after_a_failure(manager, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    service = user_service.Launchd("kaijutsu", Home(tmp_path))
    agent = plistlib.loads(service.definition(["/bin/kj", AWKWARD], {"KJ_HOME": "<a & b>"}))
    assert (agent["ProgramArguments"], agent["EnvironmentVariables"]) == (["/bin/kj", AWKWARD], {"KJ_HOME": "<a & b>"})
    assert service.path == tmp_path / "Library/LaunchAgents" / f"{agent['Label']}.plist"
    assert agent["RunAtLoad"] and agent["KeepAlive"] == {"SuccessfulExit": False}
    service.enable(), service.stop(), service.start()
    domain = f"gui/{os.getuid()}"
    calls = [f"enable {domain}/kaijutsu", f"bootout {domain}/kaijutsu", f"bootstrap {domain} {service.path}"]
    assert (manager / "launchctl.calls").read_text().splitlines() == calls


def test_a_failed_install_leaves_up_a_kernel_that_it_restarted_for_a_new_release(manager, tmp_path, monkeypatch):
    (manager / "broken").touch()
    monkeypatch.setattr(sys, "platform", "linux")
    monkeypatch.setattr(control, "greet", AsyncMock(return_value=Mock(settings=Settings(1, 15, None))))
    monkeypatch.setattr(launch, "bring_up", AsyncMock(return_value=True))
    monkeypatch.setattr(launch, "bring_down", bring_down := AsyncMock())
    with pytest.raises(KjError, match="Failed to connect to bus"):
        asyncio.run(as_service.install(Mock(home=Home(tmp_path), environ=os.environ), None))
    bring_down.assert_not_called()


def test_the_service_is_given_every_setting():
    address = Address("0.0.0.0", "den", "/a b.pem", "/key", "https://kj.example.com", ("10.0.0.1", "10.0.0.2"))
    given = parse_arguments(lifecycle.up, as_service.flags_of(Settings(2, 7.5, 65535, address)))
    assert [given[name] for name in ("workers", "lease", "port")] == [2, 7.5, 65535]
    given["proxy_from"] = tuple(given["proxy_from"])
    assert Address(*(given[name] for name in Address.__struct_fields__)) == address
    assert parse_arguments(lifecycle.up, as_service.flags_of(Settings(1, launch.DEFAULTS.lease, None)))["no_api"]


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="the stand-in is for systemd")
def test_a_service_is_installed_outlives_a_restart_fails_when_it_dies_and_is_removed(manager, installed, tmp_path):
    def exits():
        return (manager / "exits").read_text().split()

    def units():
        return list(tmp_path.glob("config/systemd/user/*"))

    def start():
        subprocess.run([manager / "systemctl", "--user", "start", unit.name], check=True)
        eventually(lambda: control.supervisor_pid(home) and (manager / "pid").exists())

    home = Home(Path(installed.home).resolve())
    (manager / "broken").touch()
    assert installed("up", "--service", "--port", "0").failed_with("Failed to connect to bus")
    assert units() == [] and control.supervisor_pid(home) is None
    (manager / "broken").unlink()

    ran = installed("up", "--service", "--port", "0", "--json", env={"ANTHROPIC_API_KEY": "sk-s3cret"})
    [unit], status = units(), json.loads(ran.out)
    assert f'"--port={status["api_url"].rpartition(":")[2]}"' in unit.read_text() and status["workers"]
    assert "has no ANTHROPIC_API_KEY" in ran.err and "s3cret" not in unit.read_text()
    assert "enable-linger" in (manager / "loginctl.calls").read_text()

    installed("down")
    eventually(lambda: exits() == ["0"] and not (manager / "pid").exists())
    start()
    assert json.loads(installed("up", "--json").out)["api_url"] == status["api_url"]
    os.kill(control.supervisor_pid(home), signal.SIGKILL)
    eventually(lambda: exits() == ["0", "1"] and not (manager / "pid").exists())

    start()
    assert installed("down", "--service").out == "stopped\n"
    assert units() == [] and control.supervisor_pid(home) is None and "/login/" not in (manager / "journal").read_text()
    assert installed("down", "--service").failed_with("there is no service")
