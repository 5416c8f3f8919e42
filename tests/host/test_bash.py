import asyncio
import os
import subprocess
import time

import msgspec
import psutil
import pytest

from kaijutsu.host import bash
from kaijutsu.host.output import KEPT_BYTES, Output
from tests.support.waiting import eventually, is_gone, pid_in


def run(command, folder, seconds=60):
    async def go():
        output = Output(lambda _: None)
        async with bash.standing_by(str(folder), {"PATH": os.environ["PATH"]}) as shell:
            return await shell.run(command, output.write, seconds), output.text()

    return asyncio.run(go())


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("a=(x y); echo ${a[1]} >&2; exit 3", (3, "y\n")),
        ("cat; echo read nothing", (0, "read nothing\n")),
        ("cat <<'E'\n$HOME \\n\nE", (0, "$HOME \\n\n")),
        ("kill -9 $$", (137, "")),
        ("# only a comment", (0, "")),
        ("printf 'a\\377'", (0, "a\ufffd")),
        (": " + "x" * 300_000 + "; echo long", (0, "long\n")),
    ],
    ids=lambda value: str(value)[:20],
)
def test_commands_run_as_bash_would_run_them(tmp_path, command, expected):
    assert run(command, tmp_path) == expected


def test_a_flood_keeps_its_start_its_end_and_its_exit_code(tmp_path):
    code, output = run("seq 500000", tmp_path)
    assert code == 0 and output.startswith("1\n2\n") and output.endswith("500000\n")
    assert "bytes left out" in output and len(output) < 2 * KEPT_BYTES + 100


def test_a_character_split_between_reads_stays_whole():
    output, raw = Output(lambda _: None), ("会" * (KEPT_BYTES // 2)).encode()
    for start in range(0, len(raw), 1000):
        output.write(raw[start : start + 1000])
    assert output.text() == raw.decode()


def test_a_background_child_does_not_hold_the_call(tmp_path):
    code, output = run("sleep 600 & echo $!", tmp_path)
    child = psutil.Process(int(output))
    assert code == 0 and child.is_running()
    child.kill()


def test_a_background_child_survives_its_own_output_and_can_be_ended_after_its_shell(tmp_path):
    async def go():
        async with bash.standing_by(str(tmp_path), os.environ) as shell:
            await shell.run("mkfifo gate; (cat gate; seq 100000; echo $BASHPID > pid; sleep 600) &", print, 60)
        (tmp_path / "gate").write_text("go")
        child = await asyncio.to_thread(pid_in, tmp_path / "pid")
        bash.end_stray(shell.group)
        eventually(lambda: is_gone(child))

    asyncio.run(go())


def test_the_time_limit_ends_even_a_child_in_its_own_process_group(tmp_path):
    code, _ = run("set -m; sleep 600 & echo $! > pid; wait", tmp_path, seconds=2)
    assert code is None
    eventually(lambda: is_gone(pid_in(tmp_path / "pid")))


@pytest.mark.parametrize(
    "command",
    [
        "{0}; echo went on",
        "set -m; {0}; echo went on",
        "{0} | (read -r; echo went on)",
        "set -m; (trap 'echo woke' HUP; {0}; echo went on)",
    ],
)
def test_nothing_in_a_command_outlives_the_rest_long_enough_to_go_on(tmp_path, monkeypatch, command):
    kill, members = os.kill, bash.members

    def slowly(pid, number):
        kill(pid, number)
        # As when the worker loses the processor between two signals.
        time.sleep(0.03)

    class YoungestFirst(set):
        def __iter__(self):
            return iter(sorted(set.copy(self), reverse=True))

        def difference(self, other):
            return YoungestFirst(set.difference(self, other))

    async def go():
        output = Output(lambda _: None)
        async with bash.standing_by(str(tmp_path), os.environ) as shell:
            sleeper = "sh -c 'echo $$ > pid; exec sleep 600'"
            running = asyncio.create_task(shell.run(command.format(sleeper), output.write, 60))
            await asyncio.to_thread(pid_in, tmp_path / "pid")
            monkeypatch.setattr(os, "kill", slowly)
            monkeypatch.setattr(bash, "members", lambda session: YoungestFirst(members(session)))
            bash.end_stray(shell.group)
            return await running, output.text()

    assert asyncio.run(go()) == (137, "")


def test_half_a_command_never_runs(tmp_path):
    done = subprocess.run(["bash", "-c", bash._AWAIT_COMMAND], input=b"touch ran", cwd=tmp_path)
    assert done.returncode == 125 and not (tmp_path / "ran").exists()


def test_a_stray_is_ended_only_if_it_is_still_the_same_process(tmp_path):
    async def go():
        async with bash.standing_by(str(tmp_path), os.environ) as shell:
            bash.end_stray(msgspec.structs.replace(shell.group, mark="another"))
            bash.end_stray(msgspec.structs.replace(shell.group, host="elsewhere"))
            assert await shell.run("true", print, 60) == 0
        async with bash.standing_by(str(tmp_path), os.environ) as shell:
            bash.end_stray(shell.group)
            assert await shell.run("true", print, 60) == 137

    asyncio.run(go())
