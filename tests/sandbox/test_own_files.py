"""A sandbox's own /tmp and home: what is installed there, and what a model hears if it takes them for the user's."""

import shutil
import uuid
from pathlib import Path

import pytest

from tests.support.anthropic import stream, uses


def test_a_file_tool_sends_the_model_to_the_shell_and_asks_nobody(shell, kj, anthropic, tmp_path):
    name = uuid.uuid4().hex
    (both := tmp_path / "both").write_text("the machine's")
    shell(f"mkdir -p {tmp_path}; echo x | tee /tmp/{name} ~/{name} {both}")
    for call in (
        uses("read", path=f"/tmp/{name}"),
        uses("read", path=f"~/{name}"),
        uses("read", path=str(both)),
        uses("grep", pattern="x", path=f"/var/tmp/{name}"),
        uses("edit", path=f"/tmp/{name}", old_string="x", new_string="y"),
        uses("write", path=f"/tmp/{name}.d/script.py", content="pass"),
    ):
        anthropic.will(stream(call))
        assert kj.turn("go", "main").code == 0
        assert anthropic.last_results()[0].startswith("[Nothing ran: only shell sees the sandbox's /")
    assert not Path(f"/tmp/{name}.d").exists()


def test_a_file_that_only_the_machine_has_is_still_asked_for(shell, kj, anthropic, tmp_path):
    (report := tmp_path / "report").write_text("the machine's")
    assert f"[The sandbox hides {report};" in shell(f"cat {report}")
    anthropic.will(stream(uses("read", path=str(report))))
    assert kj.turn("go", "main").code == 3


def test_a_file_that_both_have_is_not_said_to_be_hidden(confined, tmp_path):
    (script := tmp_path / "script").touch()
    told = confined(f"echo no-such-program > {script}; bash {script}")
    assert "not found" in told and "hides" not in told


def test_a_program_that_pip_would_put_in_the_home_is_found(confined):
    confined('b=$(python3 -m site --user-base)/bin; mkdir -p $b; echo "echo hello" > $b/greet; chmod +x $b/greet')
    assert confined("greet") == "hello\n"


@pytest.mark.skipif(not shutil.which("npm", path="/bin:/usr/bin"), reason="needs the system's npm")
def test_a_global_install_by_npm_works_and_stays_inside(confined, project):
    (project / "package.json").write_text('{"name": "greet", "version": "1.0.0", "bin": "greet.js"}')
    (project / "greet.js").write_text("#!/usr/bin/env node\nconsole.log('hello')\n")
    assert "added 1 package" in confined("npm install -g --offline .")
    assert confined("greet") == "hello\n"
    assert not (confined.user / ".cache").exists()


def test_the_tokens_of_servers_are_hidden_even_inside_the_folder(confined):
    (confined.home.path / "plain").write_text("shown")
    assert confined("cat plain", confined.home.path) == "shown"
    # The sign-in comes after the sandbox has started.
    (confined.home.credentials / "token").write_text("a-token")
    assert "a-token" not in confined("cat credentials/*; grep -r a-tok .", confined.home.path)
