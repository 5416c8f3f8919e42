"""The file tools, undo and the shell's habits, through a real worker."""

import base64
import json
import os
import re
import venv

import pytest

from kaijutsu.tools import search
from tests.support import limited
from tests.support.anthropic import stream, uses

pytestmark = pytest.mark.usefixtures("coder")


def test_a_read_tags_its_lines_and_an_edit_by_those_shows_a_diff_and_keeps_the_mode(kj, use, project):
    kj.json("cast", "set", "coder", "--line-tags", "yes")
    file = project / "run.sh"
    file.write_text("one\ntwo\nthree\nfour\n")
    file.chmod(0o750)
    assert "has not been read" in use("edit", path="run.sh", start="2:abc", new_string="")
    first, last, more = use("read", path="run.sh", offset=2, limit=2).splitlines()
    assert re.fullmatch(r"2:\w{3}\|two", first) and more == "[It has 4 lines; go on with offset 4]"
    told = use("edit", path="run.sh", start=first[:5], end=last[:5], new_string="middle")
    assert told == "--- run.sh\n+++ run.sh\n@@ -1,4 +1,3 @@\n one\n-two\n-three\n+middle\n four"
    assert (file.read_text(), file.stat().st_mode & 0o777) == ("one\nmiddle\nfour\n", 0o750)
    assert list(project.iterdir()) == [file]


def test_a_file_that_is_unread_or_changed_since_is_not_overwritten(kj, use, project):
    file = project / "f"
    file.write_text("theirs")
    use("edit", path="f", old_string="theirs", new_string="ours")
    assert "has not been read" in use("write", path="f", content="x")
    use("read", path="f", offset=99)
    assert "has not been read" in use("write", path="f", content="x")
    use("read", path="f")
    kj.json("fork", "main", "--name", "child")
    use("write", "child", path="f", content="the child's")
    assert "changed since you read it" in use("write", path="f", content="x")
    assert "changed since you read it" in use("edit", path="f", old_string="child", new_string="x")
    assert file.read_text() == "the child's"


@pytest.mark.parametrize("path", ["../outside", ".git/config", "sub/.GIT/x", "link", "/config/policy.toml"])
def test_a_write_outside_or_under_git_asks_even_in_a_sandbox(kj, kernel, anthropic, project, path):
    (project / "link").symlink_to("../outside")
    kernel.run("select kj.set_context('main', sandbox => true)")
    anthropic.will(stream(uses("write", path=path, content="the content")))
    assert kj.turn("go").failed_with("the content", code=3)


def test_a_link_put_in_the_way_after_review_is_not_followed(use, tmp_path):
    told = use("write", asks=True, meanwhile=lambda: (tmp_path / "a").symlink_to("b"), path="../a", content="x")
    assert "has become a link" in told and not (tmp_path / "b").exists()


@pytest.mark.slow
def test_what_is_not_text_is_described_or_shown_as_a_picture(use, project):
    with (project / "huge").open("wb") as sparse:
        sparse.truncate(2**31)
    (project / "binary").write_bytes(b"a\0b")
    (project / "a.png").write_bytes(picture := limited.picture(40, 30))
    (project / "torn.png").write_bytes(picture[:50])
    assert "not shown: the image cannot be read" in use("read", path="torn.png")
    os.mkfifo(project / "pipe")
    assert "2147483648 bytes, too large" in use("read", path="huge")
    assert "is binary, 3 bytes" in use("read", path="binary")
    assert "not a regular file" in use("read", path="pipe")
    assert "there is no file" in use("read", path="missing")
    assert use("read", path="a.png")[1]["source"]["data"] == base64.b64encode(picture).decode()


@pytest.mark.slow
def test_long_output_is_stored_whole_and_the_mounts_read_the_kernel(use, kernel):
    told = use("shell", command="seq 100000")
    [path] = re.findall(r"/v/cas/\w+", told)
    assert use("read", path=path, offset=50000, limit=1).partition("\n")[0].endswith("|50000")
    assert use("read", path=f"/v/blocks/{kernel.say('a note')}").endswith("|a note")
    assert "You are a coder" in use("read", path="/config/rc/coder/create/S10-stance.md")
    assert "can only be read" in use("write", path=path, content="x")


def test_glob_and_grep_honour_ignore_files_and_follow_no_link(use, project, tmp_path, monkeypatch):
    texts = {".gitignore": "build/\r\n*.log\r\n", "src/.gitignore": "!kept.log", "../secret.py": "needle"}
    texts |= dict.fromkeys(["a.py", "a.log", "build/b.py", "src/c.ts", "src/kept.log", "src/build/d.py"], "x\nNeedle\n")
    for name, text in texts.items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text(text)
    assert use("glob", pattern="*.{py,ts}") == "a.py\nsrc/c.ts"
    assert use("grep", pattern="(?i)needle") == "a.py:2:Needle\nsrc/c.ts:2:Needle\nsrc/kept.log:2:Needle"
    assert use("grep", pattern="Needle", path="src", glob="*.py").startswith("[Nothing matches.]\n[No file fits")
    assert use("glob", pattern="{src,lib}/**/*.{py,ts}") == use("glob", pattern=f"{project}/src/*.ts") == "src/c.ts"
    assert use("grep", pattern="Needle", glob="!*.{py,log}") == "src/c.ts:2:Needle"
    assert use("grep", pattern="NEEDLE", ignore_case=True, before=1, glob="a.py") == "a.py-1-x\na.py:2:Needle"
    assert use("grep", pattern="x|N", files_only=True, path="src") == "src/c.ts\nsrc/kept.log"
    (project / "link.py").symlink_to(tmp_path / "secret.py")
    links = "[Links were passed over: link.py]"
    assert use("grep", pattern="needle") == f"[Nothing matches.]\n{links}"
    assert "the pattern is not valid" in use("grep", pattern="(")
    assert "one line at a time" in use("grep", pattern="def f():\n    pass")
    monkeypatch.setattr(search, "LIMIT_SECONDS", 0.2)
    (project / "slow").write_text("a" * 5000 + "!")
    assert "Stopped after" in use("grep", pattern=r"^(a|aa)+\1$", path="slow")


def test_greps_context_is_for_each_side_that_is_not_given(kj, anthropic, project):
    (project / "f").write_text("a\nb\nc\n")
    anthropic.will(stream(uses("grep", pattern="b", context=1, before=0)))
    kj.turn("go")
    assert anthropic.last_results() == ["f:2:b\nf-3-c"]


def test_undo_steps_back_a_turn_at_a_time_and_never_over_someone_elses_change(kj, use, kernel, project):
    file = project / "f"
    file.write_bytes(b"caf\xe9 old\r\n")
    use("edit", path="f", old_string="old", new_string="new")
    use("write", path="deep/made", content="x")
    kj.json("cas", "gc", "--older-than", 0, "--confirm")
    assert kj.json("undo")["removed"] == [str(project / "deep/made")]
    edited = file.read_bytes()
    file.write_text("mine")
    assert kj("undo").failed_with("have changed since") and file.read_text() == "mine"
    file.write_bytes(edited)
    file.rename(project / "real")
    file.symlink_to("real")
    assert kj("undo").failed_with("have changed since")
    (project / "real").replace(file)
    kj.json("undo", "main")
    assert file.read_bytes() == b"caf\xe9 old\r\n" and "undid the edits" in kernel.contents()[-1]
    assert kj("undo").failed_with("no file edits")

    use("write", path="last", content="x")
    kj.json("context", "archive", "main", "--confirm")
    assert kj.json("undo", "main")["removed"] == [str(project / "last")]


@pytest.mark.slow
def test_the_shell_remembers_its_folder_within_the_project_and_keeps_to_its_time(use, project):
    (project / "a b").mkdir()
    (project / "top").write_text("\x1b[31mplain\x1b[0m")
    use("shell", command="cd 'a b'")
    assert use("shell", command="pwd; cat ../top") == f"{project}/a b\nplain"
    use("shell", asks=True, command="cd /")
    assert use("shell", command="pwd") == f"{project}\n"
    assert use("shell", command="sleep 600", timeout=1) == "[Stopped after 1 seconds]"


@pytest.mark.slow
def test_two_projects_each_use_their_own_virtualenv(kj, kernel, use, tmp_path, monkeypatch):
    for name in ("one", "two"):
        venv.create(tmp_path / name / ".venv", symlinks=True)
        monkeypatch.setenv("PATH", f"{tmp_path}/{name}/.venv/bin:{os.defpath}")
        monkeypatch.setenv("MY_TOKEN", "secret")
        kj.json("context", "create", name, "--type", "coder", "--model", "fake/m", "--cwd", tmp_path / name)
    kj.json("fork", "one", "--name", "child")
    for label, name in (("one", "one"), ("two", "two"), ("child", "one")):
        told = use("shell", label, asks=True, command="python -c 'import sys; print(sys.prefix)'")
        assert told == f"{tmp_path}/{name}/.venv\n"
    assert "secret" not in str(kernel.rows("select environment from kernel.context"))


def test_the_projects_guide_and_skills_become_instructions_once(kj, anthropic, project, tmp_path):
    (tmp_path / "secret").write_text("private")
    (project / "AGENTS.md").symlink_to(tmp_path / "secret")
    (project / "CLAUDE.md").write_bytes(b"\xef\xbb\xbfUse tabs.\r\n")
    (skill := project / ".claude/skills/ship").mkdir(parents=True)
    (skill / "SKILL.md").write_text("---\nname: ship\ndescription: >\n  Cut a\n  release.\nother: x\n---\nThe steps.")
    for _ in range(2):
        kj.json("rc", "run", "main", "attach")
    kj.turn("go")
    system = anthropic.requests[0]["system"][0]["text"]
    assert system.count("Use tabs.") == 1 and re.search(r"ship/SKILL.md: Cut a release\.$", system)
    assert "private" not in system and "The steps" not in system


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_guide_that_was_saved_on_windows_is_read_as_it_was_written(kj, anthropic, project, encoding):
    (project / "AGENTS.md").write_bytes("# Règles\r\nUse tabs.\r\n".encode(encoding))
    kj.json("rc", "run", "main", "attach")
    kj.turn("go")
    assert re.search(r"AGENTS.md says:\s+# Règles\s+Use tabs\.", anthropic.requests[0]["system"][0]["text"])


def test_a_coders_first_request_is_small(kj, anthropic):
    kj.turn("hello")
    assert len(json.dumps(anthropic.requests[0])) < 6_500 and len(anthropic.requests[0]["tools"]) == 11
