"""What verbs do with what is missing, unreadable or being changed by another."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from kaijutsu import providers
from kaijutsu.cluster import config, servers
from kaijutsu.cluster.home import locked
from tests.support.command import KJ, Ran


def test_what_does_not_exist_is_not_shown_as_empty(kj):
    assert kj("chart").code == 0
    assert kj("chart", 999).failed_with("no run 999")
    assert kj("job", "list", "nowhere").failed_with("nowhere")


def test_the_help_and_the_kernel_know_the_same_kinds_of_backend(kj):
    listed = "one of: " + ", ".join(providers.kinds())
    assert listed in " ".join(kj("backend", "set", "--help").out.split())
    assert kj("backend", "set", "a", "--kind", "telepathy").err.rstrip().endswith(listed)


def test_mcp_json_is_locked_from_its_reading_to_its_writing(kj, home, monkeypatch):
    write, written = config.write, []

    def rivalled(path, text):
        if path == servers.path(home):
            with pytest.raises(BlockingIOError), locked(home.run / "mcp.json.lock", wait=False):
                pass
            written.append(list(json.loads(text)["mcpServers"]))
        write(path, text)

    monkeypatch.setattr(config, "write", rivalled)
    kj.json("server", "add", "one", "--", "true")
    kj.json("server", "remove", "one")
    assert written == [["one"], []]


@pytest.mark.slow
def test_a_folder_that_may_not_be_read_is_never_passed_over(kj, home):
    ordinary = ["unshare", "--user", "--map-user=1000", "--map-group=1000"] if os.getuid() == 0 else []
    if subprocess.run([*ordinary, "true"]).returncode:
        pytest.skip("root reads everything, and has no user namespace here")
    (shut := home.config / "shut").mkdir(0)
    for words in (["import", home.config], ["db", "backup", "b.zip"], ["context", "create", "a", "--cwd", shut]):
        done = subprocess.run([*ordinary, KJ, *words], capture_output=True, text=True)
        assert Ran(done.returncode, done.stdout, done.stderr).failed_with(str(shut))
    assert not Path("b.zip").exists()
    shut.rmdir()
