import os
from pathlib import Path

import pytest

from tests.support.anthropic import runs, stream, uses
from tests.support.confinement import break_bubblewrap, needs_bubblewrap
from tests.support.editor import Editor

pytestmark = [pytest.mark.slow, needs_bubblewrap]


def answers(kj):
    return {row["folder"]: row["answer"] for row in kj.json("trust", "--list")}


def test_trust_is_kept_by_real_path_and_outside_the_project(kj, home, project, tmp_path):
    assert "No folder is trusted" in kj("trust", "--list").err
    (tmp_path / "link").symlink_to(project)
    (project / "sub").mkdir()
    assert kj("trust", tmp_path / "link").out == f"{project} is trusted: new contexts there are sandboxed\n"
    assert f"sub is trusted, as {project} is" in kj("trust", "--show", "sub").out
    assert kj("trust", "--withdraw", "sub").failed_with(f"trusted because {project} is")
    assert not kj.json("trust", "--decline", "sub")["trusted"]
    assert answers(kj) == {str(project): "trusted", str(project / "sub"): "declined"}
    assert "hajime" in kj("trust", "--list").out and os.listdir(project) == ["sub"]  # noqa: PTH208
    assert kj.json("trust", "--withdraw", "sub")["trusted"]


def test_an_answer_can_be_withdrawn_after_its_folder_has_gone_or_become_a_link(kj, home, project):
    for name in ("gone", "linked"):
        (project / name).mkdir()
        kj.json("trust", name)
        (project / name).rmdir()
    (project / "linked").symlink_to(project)
    kj.json("trust")
    kj.json("trust", "--withdraw", "gone")
    kj.json("trust", "--withdraw", project / "linked")
    assert answers(kj) == {str(project): "trusted"}


def test_what_cannot_be_confined_is_neither_trusted_nor_offered(kj, home, project, tmp_path, monkeypatch):
    Path.home().mkdir()
    (project / "file").touch()
    refusals = {Path.home(): "is your home", tmp_path: "holds your home", "/": "holds", "file": "not a folder"}
    for folder, words in {**refusals, "missing": "No such file"}.items():
        assert kj("trust", folder).failed_with(words)
    for words in ([""], ["--list", "--withdraw"], ["--decline", "--show"], ["--list", "sub"]):
        assert kj("trust", *words).code == 2
    assert kj.json("trust", "--show")["question"] and not kj.json("trust", "--show", Path.home())["question"]
    break_bubblewrap(monkeypatch, tmp_path)
    assert kj("trust").failed_with("no namespaces")
    assert not kj.json("trust", "--show")["question"] and answers(kj) == {}


def test_a_trusted_folder_whose_sandbox_has_broken_makes_no_context(kj, kernel, worker, tmp_path, monkeypatch):
    kj.json("trust")
    break_bubblewrap(monkeypatch, tmp_path)
    for words in ("context create a", "start --model fake/m go", "loop start --check true --model fake/m -"):
        assert kj(*words.split(), input=b"- [ ] one").failed_with("only --no-sandbox")
    assert kernel.column("select label from kj.contexts") == []
    assert not kj.json("context", "create", "a", "--no-sandbox")["sandbox"]


@pytest.mark.parametrize(("flags", "is_confined"), [([], True), (["--no-sandbox"], False)])
def test_each_verb_follows_the_folder_unless_told(kj, kernel, worker, fake_backend, monkeypatch, flags, is_confined):
    kj.json("trust")
    assert kj.json("gate", "check", *flags, "--", "touch x")["verdict"] == ("allow" if is_confined else "ask")
    kj.json("context", "create", "made", *flags)
    kj.json("start", "--model=fake/m", "go", *flags)
    kj.json("loop", "start", "--check=true", "--model=fake/m", *flags, "-", input=b"- [ ] one")
    kj.json("character", "create", "agent", "--kind=model")
    monkeypatch.setenv("KJ_TOKEN", kj.json("key", "add", "--as=agent")["token"])
    kj.json("guest", "enter", *flags)
    made = kernel.column("select sandbox from kj.contexts where cwd is not null")
    assert [kernel.value("select sandbox from kj.loops"), *made] == [is_confined] * 5


def test_going_on_keeps_a_contexts_sandbox_unless_told(kj, kernel, worker, fake_backend):
    kj.json("context", "create", "main", "--model=fake/m", "--sandbox")
    for flags, is_confined in (([], True), (["--no-sandbox"], False)):
        kj.json("start", "--context=main", "go", *flags)
        assert kj.json("context", "info", "main")["sandbox"] == is_confined


@pytest.mark.parametrize(
    "line",
    [
        *("run go", "chat", "start go", "context create a", "acp", "guest enter", "gate check true"),
        *("loop plan.md --check=true", "loop start --check=true -"),
    ],
)
def test_both_flags_at_once_are_wrong_usage(kj, kernel, home, project, line):
    kernel.create()
    kernel.run("select kj.set_default_model('fake/model')")
    (project / "plan.md").write_text("- [ ] one")
    assert kj(*line.split(), "--sandbox", "--no-sandbox", input=b"- [ ] one").failed_with("contradict", code=2)


def test_the_api_follows_the_folder_unless_told_and_a_models_token_cannot_trust(kj, api, worker, project):
    trust = {"argv": ["trust", str(project)]}
    assert "a model cannot" in api.http("coder").post("/v1/kj", json=trust).text
    assert api.http("coder").post("/v1/kj", json={"argv": [*trust["argv"], "--show"]}).json()["question"] is None
    assert api.http().post("/v1/kj", json=trust).json()["trusted"]
    for label, told, is_confined in (("a", {}, True), ("b", {"sandbox": False}, False)):
        made = api.http().post("/v1/contexts", json={"label": label, "cwd": str(project), **told})
        assert made.json()["sandbox"] == is_confined

    for agent, query, is_confined in (("one", {}, True), ("two", {"sandbox": "false"}, False)):
        kj.json("character", "create", agent, "--kind=model")
        ping = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
        api.http(agent).post("/mcp", params={"cwd": str(project), **query}, json=ping)
        assert kj.json("context", "info", f"{agent}-project")["sandbox"] == is_confined


@pytest.mark.parametrize("call", [runs("kj trust"), uses("kj", command="trust")], ids=["shell", "tool"])
def test_approval_does_not_let_a_model_trust_a_folder(kj, worker, fake_backend, call):
    kj.json("context", "create", "main", "--type=coder", "--model=fake/m")
    kj.json("binding", "add", "main", "kj")
    fake_backend.will(stream(call))
    assert kj.turn("go").code == 3
    kj.allow()
    assert kj.wait().code == 0
    assert "cannot say which folders are trusted" in fake_backend.last_results()[0] and answers(kj) == {}


@pytest.mark.parametrize(("flags", "is_confined"), [([], True), (["--no-sandbox"], False)])
def test_an_editors_session_follows_the_folder_unless_told(kj, worker, fake_backend, project, flags, is_confined):
    kj.json("trust")
    with Editor("--model=fake/m", *flags) as editor:
        assert kj.json("context", "info", editor.new(project))["sandbox"] == is_confined
