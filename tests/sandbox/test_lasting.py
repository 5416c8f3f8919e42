"""What a sandbox keeps between commands, what it limits, and what it says."""

import os
import shutil
import signal
import subprocess
import sys

import pytest

from kaijutsu.cluster import config
from kaijutsu.host import sandbox
from kaijutsu.sandbox import settings
from kaijutsu.sandbox.line import Line
from kaijutsu.types.errors import KjError
from tests.support.waiting import eventually, is_gone


def keeper_of(confined):
    with Line(confined.sandbox.folder) as line:
        return line.keeper


def test_tmp_home_and_loopback_last_until_the_sandbox_is_killed(confined):
    server = (
        "import socket; s = socket.create_server(('127.0.0.1', 8123)); print(flush=True); s.accept()[0].send(b'up')"
    )
    confined(f'echo a > /tmp/a; echo b > ~/b; mkfifo /tmp/f; python3 -c "{server}" > /tmp/f & read < /tmp/f')
    assert confined("cat /tmp/a ~/b; cat < /dev/tcp/127.0.0.1/8123") == "a\nb\nup"
    assert not (confined.user / "b").exists()

    os.kill(keeper := keeper_of(confined), signal.SIGKILL)
    eventually(lambda: is_gone(keeper))
    assert confined("ls -A ~ | grep -x b").startswith("[The sandbox had been idle or was stopped")
    assert confined("true") == ""


def test_no_command_can_end_its_sandbox_or_take_its_sockets(confined):
    told = confined("echo kept > /tmp/a; kill -INT 1; kill -9 1; kill -STOP 1; ls /proc/1/fd/3; ls /proc/self/fd")
    assert "Permission denied" in told and told.split()[-5:] == ["0", "1", "2", "3", "97"]
    assert confined("cat /tmp/a") == "kept\n"


def test_a_command_that_closes_its_tmp_does_not_keep_the_next_from_running(confined, tmp_path):
    confined(f"chmod 555 {tmp_path}")
    assert confined("echo on") == "on\n"


def test_the_machines_tmp_is_never_shown(project):
    with pytest.raises(KjError, match="a /tmp of its own"):
        sandbox.require_confinement("/tmp", {"HOME": "/nobody"})
    assert sandbox.mounted_folders(str(project), {"HOME": "/nobody"}, {"/tmp": False}) == {str(project): True}


def test_a_sandbox_for_one_command_is_not_given_the_users_proxy(project):
    environment = {"HOME": "/nobody", "https_proxy": "http://me:secret@proxy.invalid"}
    command = [*sandbox.command_prefix(str(project), environment, [], {}), "/usr/bin/env"]
    printed = subprocess.run(command, env=environment, capture_output=True, text=True).stdout
    assert "HOME=" in printed and "secret" not in printed


def test_a_changed_workspace_starts_the_sandbox_afresh(confined, tmp_path):
    (other := tmp_path / "other").mkdir()
    (other / "f").write_text("f\n")
    confined("true")
    assert "started afresh" in (told := confined(f"cat {other}/f", folders={str(other): False})) and told[:2] == "f\n"
    assert "No such file" in confined(f"cat {other}/f")


@pytest.mark.parametrize(
    ("command", "note"),
    [
        ("touch /usr/x 2>&1 | cat", "blocked a write: touch: cannot touch '/usr/x': Read-only file system"),
        ("mkdir /data 2>&1 | cat", "blocked a write"),
        ("ls /var/lib 2>&1 | cat", "hides /var/lib"),
        ("(: > /dev/tcp/192.0.2.1/22) 2>/dev/null | cat", "blocked a direct connection"),
    ],
)
def test_what_was_blocked_is_said_though_a_pipe_hid_the_exit_code(confined, command, note):
    assert f"[The sandbox {note}" in confined(command)


def test_an_ordinary_failure_is_not_blamed_on_the_sandbox(confined):
    assert "[" not in confined("cat /tmp/none none /nowhere; : > /dev/tcp/127.0.0.1/9")


def test_memory_is_limited_for_all_processes_together(confined):
    config.write(settings.path(confined.home), "memory_mib = 64")
    hog = "python3 -c \"import signal; x = b'x' * 40_000_000; signal.pause()\""
    told = confined(f"{hog} & {hog} & wait -n; kill $(jobs -p)")
    assert "went over 64 MiB of memory, so python3 was killed" in told
    assert confined("echo on") == "on\n"


def test_processes_are_limited_and_another_commands_server_is_spared(confined):
    config.write(settings.path(confined.home), "processes = 40")
    confined("sleep 600 & echo $! > /tmp/server")
    assert "went over 40 processes" in confined("for n in $(seq 45); do sleep 600 & done; wait")
    assert confined("kill $(cat /tmp/server) && echo spared") == "spared\n"


def test_linux_holds_what_outruns_the_checks(confined):
    config.write(settings.path(confined.home), "processes = 40\nmemory_mib = 64")
    told = confined("ulimit -Hu; cat /proc/self/oom_score_adj; df -m --output=size /dev/shm | tail -1")
    assert told.split() == ["50", "1000", "32"]


@pytest.mark.slow
def test_an_idle_sandbox_ends_and_its_disk_is_freed(confined, monkeypatch):
    monkeypatch.setattr(settings, "in_force", lambda _: settings.Settings(idle_minutes=0.05))
    confined("mkdir -p ~/cache/closed; touch ~/cache/closed/f; chmod 0 ~/cache/closed")
    eventually(lambda: confined.sandbox.tidy() or not any(confined.sandbox.folder.glob("scratch-*")))


@pytest.mark.parametrize("text", ["memory_mib = 1", "processes = 'many'", "memory = 64", "[", "idle_minutes = 0"])
def test_a_broken_setting_is_named_and_leaves_the_defaults(confined, text):
    config.write(settings.path(confined.home), text)
    assert settings.load(confined.home).complaint().message.startswith("sandbox.toml: ")
    assert settings.in_force(confined.home) == settings.Settings()


def test_the_cure_for_apparmor_is_named(project, tmp_path, monkeypatch):
    (tmp_path / "bwrap").write_text("#!/bin/sh\necho setting up uid map: Permission denied >&2; exit 1")
    (tmp_path / "bwrap").chmod(0o755)
    (tmp_path / "restricted").write_text("1\n")
    monkeypatch.setattr(sandbox, "system_program", lambda _: str(tmp_path / "bwrap"))
    monkeypatch.setattr(sandbox, "_APPARMOR", tmp_path / "restricted")
    with pytest.raises(KjError, match="uid map") as refusal:
        sandbox.require_confinement(str(project), {"HOME": "/nobody"})
    assert "bwrap-userns-restrict" in refusal.value.hint


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("unshare") or os.getuid() != 0, reason="needs root, to mask /proc as Docker does")
def test_it_works_where_no_proc_can_be_mounted():
    masked = 'mount --bind /dev/null /proc/uptime && mount --bind -o ro /proc/sys /proc/sys && exec "$@"'
    tests = [sys.executable, "-m", "pytest", "-q", "-s", __file__, "-k", "tmp_home or says_whether"]
    done = subprocess.run(["unshare", "--mount", "sh", "-c", masked, "sh", *tests], capture_output=True, text=True)
    assert "has no /proc" in done.stdout and "2 passed" in done.stdout, done.stdout


def test_it_says_whether_it_has_a_proc(confined):
    has_proc = confined("test -e /proc/1 && echo yes") == "yes\n"
    assert has_proc == sandbox.has_proc(sandbox.system_program("bwrap"))
    print("has a /proc" if has_proc else "has no /proc")


@pytest.mark.slow
def test_a_contexts_variables_and_libraries_reach_its_sandbox(kernel, shell, home, tmp_path, monkeypatch):
    (home.config / "environment.toml").write_text('secret = ["NPM_TOKEN"]')
    monkeypatch.setenv("NPM_TOKEN", "hush")
    (libraries := tmp_path / "cuda/lib").mkdir(parents=True)
    (libraries / "libx.so").write_text("")
    assert shell("echo $GIT_EDITOR $NPM_TOKEN") == "true hush\n"
    sql = "select kj.set_environment('main', jsonb_build_object('AWS_PROFILE', 'dev', 'LD_LIBRARY_PATH', %s::text))"
    kernel.run(sql, str(libraries))
    assert shell("echo $AWS_PROFILE; ls $LD_LIBRARY_PATH").startswith("dev\nlibx.so\n")
