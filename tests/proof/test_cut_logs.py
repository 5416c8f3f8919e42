"""An evidence log whose `kj` does not live to its command's end."""

import os
import signal
import subprocess

import pytest

from tests.support.command import KJ
from tests.support.kernel import refused
from tests.support.waiting import eventually, is_gone


def logging(*prefix):
    command = [
        *prefix,
        KJ,
        "evidence",
        "log",
        "long",
        "--",
        "sh",
        "-c",
        "echo $$; until [ -e go ]; do sleep 0.05; done",
    ]
    return subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE)


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGTERM, signal.SIGINT, signal.SIGQUIT])
def test_a_signal_stops_the_command_and_keeps_its_output(kj, kernel, number):
    with logging("env", "--default-signal=HUP,QUIT") as recorder:
        pid = int(recorder.stdout.readline())
        assert kernel.value("select alive_until is not null from kernel.evidence")
        recorder.send_signal(number)
        assert recorder.wait() and b"Traceback" not in recorder.stderr.read()
    [piece] = kj.json("evidence", "list")
    assert piece["ended_at"] and piece["exit_code"] is None and kj("cas", "get", piece["hash"]).out == f"{pid}\n"
    eventually(lambda: is_gone(pid))


def test_under_nohup_a_hangup_stops_nothing(kj, project):
    with logging("nohup") as recorder:
        recorder.stdout.readline()
        os.kill(recorder.pid, signal.SIGHUP)
        (project / "go").touch()
        assert recorder.wait() == 0


def test_a_log_that_is_not_renewed_is_lost_and_its_recorder_can_still_end_it(kernel):
    def sweep(ahead):
        kernel.set_clock_ahead(ahead)
        kernel.run("select kj_worker.end_lost_logs()")
        return kernel.row("select * from kj.evidence where id = %s", log)

    kernel.create()
    log, never_renewed = (kernel.value("select kj.begin_log('main', 'unit', 'make')") for _ in range(2))
    kernel.run("select kj.renew_log(%s)", log)
    assert sweep("20 s").ended_at is None
    assert sweep("31 s").ended_at and sweep("1 hour") and kernel.contents()[0].count("[Lost.") == 1
    assert kernel.value("select ended_at is null from kj.evidence where id = %s", never_renewed)

    end = "select kj.end_log(%s, 0, (kj.put_object('ok', 'text/plain')).hash, 'ok')"
    kernel.run(end, log)
    assert sweep("2 hours").exit_code == 0
    with refused("KJV03"):
        kernel.run(end, log)


def test_a_log_is_not_lost_in_a_sleep(kernel):
    beat = "select kj_worker.heartbeat('00000000-0000-0000-0000-000000000001', 'here', 1, '15 s', '{}', '{}')"
    kernel.create()
    kernel.run("select kj.renew_log(kj.begin_log('main', 'unit', 'make'))")
    kernel.run(beat)
    kernel.set_clock_ahead("9 hours")
    for sql in ("select kj_worker.end_lost_logs()", beat, "select kj_worker.end_lost_logs()"):
        kernel.run(sql)
    assert kernel.value("select ended_at is null from kj.evidence")
