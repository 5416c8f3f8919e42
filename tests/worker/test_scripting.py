"""`kj run --events` and `--allow`, the variables that commands get, and reading around a subfolder."""

import json
import os

import psycopg
import pytest

from kaijutsu.cli import launch
from kaijutsu.cluster import variables
from kaijutsu.host.environment import toolchain
from tests.support.anthropic import stream, uses
from tests.support.git import git

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("coder")]


@pytest.fixture
def run(kj, anthropic, monkeypatch):
    """Has `kj run` play some commands, on the test's own worker. Returns its exit code and events."""

    async def is_up(_):
        return False

    monkeypatch.setattr(launch, "bring_up", is_up)

    def play(flags, *calls):
        for call in calls:
            anthropic.will(stream(uses("shell", command=call) if isinstance(call, str) else call))
        ran = kj("run", "--context", "main", "--events", *flags, "go", "-")
        return ran.code, [json.loads(line) for line in ran.out.splitlines()]

    return play


def test_a_run_is_told_as_events_and_what_it_allows_ends_with_it(kj, kernel, run):
    code, events = run(["--allow", "touch"], "touch a; echo é")
    assert [event["type"] for event in events] == ["start", "prompt", "tool_call", "tool_result", "text", "result"]
    _, _, call, told, text, result = events
    assert call["input"] == {"command": "touch a; echo é"} and (told["call"], told["output"]) == (call["id"], "é\n")
    assert (code, result["exit_code"], result["files"], result["reply"]) == (0, 0, ["a"], text["text"])
    assert result["usage"]["calls"] == 2 and result["cost"] == kj.json("usage", "main")[0]["cost"]
    assert kernel.value("select rule from kj.asks") == "--allow touch"

    code, [*_, result] = run([], "touch b")
    assert (code, result["exit_code"], result["ask"]["source"]) == (3, 3, "touch b")
    assert (result["files"], result["usage"]["calls"]) == ([], 1)


def test_what_a_run_allows_reaches_its_children_but_not_a_later_prompt(kj, anthropic, run, project):
    code, _ = run(["--allow", "touch"], uses("delegate", prompt="help"), "touch a")
    assert code == 0 and (project / "a").exists()
    anthropic.will(stream(uses("shell", command="mkdir d")))
    kj.json("start", "--context", "main", "--allow", "touch", "go")
    assert kj.wait().code == 3
    assert kj.json("gate", "check", "--context", "main", "--", "touch b")["verdict"] == "allow"
    kj.json("drive", "main", "--prompt", "something else")
    assert kj.json("gate", "check", "--context", "main", "--", "touch b")["verdict"] == "ask"


def test_a_run_that_leaves_its_turn_waiting_takes_along_what_it_allowed(kj, run, project):
    code, [*_, result] = run(["--allow", "touch"], "mkdir d", "touch a")
    assert code == 3
    kj.json("ledger", "allow", result["ask"]["id"])
    assert kj.wait().failed_with("touch a", code=3) and not (project / "a").exists()
    assert kj.json("turn", "leave", result["turn"])["state"] == "waiting"
    assert kj("turn", "leave", 999).failed_with("there is no turn")


def test_a_run_with_no_terminal_puts_no_question_and_keeps_the_cache(kj, anthropic, run):
    def has_ask():
        return "ask" in [tool["name"] for tool in anthropic.requests[-1]["tools"]]

    def in_a_fork(label):
        kj.json("fork", "main", "--name", label)
        kj.json("start", "--context", label, "--headless", "go")
        assert kj.wait(label).code == 0
        return has_ask()

    assert run([])[0] == 0 and not has_ask() and not in_a_fork("early")
    kj.turn("A person is here now.")
    assert has_ask()
    tools = anthropic.requests[-1]["tools"]
    assert run([], uses("ask", question="May I?"))[0] == 0 and anthropic.requests[-1]["tools"] == tools
    assert "no person is here to answer" in anthropic.last_results()[0] and in_a_fork("late")


def test_a_denial_wins_over_what_a_run_allows(run, home, project):
    home.policy.write_text('deny = ["touch"]')
    assert run(["--allow", "touch a"], "touch a")[0] == 0 and not (project / "a").exists()


def test_only_a_reviewer_allows_ahead_and_only_patterns(kj, kernel):
    for pattern in ("", "git *.py x", "Bash(make)", "make,ls", "a && b"):
        assert kj("run", "--allow", pattern, "go").failed_with("--allow", code=2)
    assert kj("run", "--events", "--json", "go").failed_with("--events", code=2)
    start = "select kj.start('go', 'main', allow => %s)"
    for wrong in ('"make"', '["make"]', "[[]]", "[[1]]", "[[null]]"):
        with pytest.raises(psycopg.Error) as refused:
            kernel.run(start, wrong)
        assert refused.value.sqlstate == "KJ660"
    kj.json("character", "create", "ana")
    token = kj.json("key", "add", "--as", "ana")["token"]
    as_model = (
        "kj_worker.act_as((select id from kernel.character where name = 'coder'), (kj.context('main')).id, 'ana')"
    )
    for acting, code in ((f"kj_worker.act_with_token('{token}')", "KJ106"), (as_model, "KJ319")):
        with pytest.raises(psycopg.Error) as refused:
            kernel.run(f"do $$ begin perform {acting}; perform kj.start('go', 'main', allow => '[[\"rm\"]]'); end $$")
        assert refused.value.sqlstate == code
    assert kernel.rows("select from kj.turns") == []


def test_named_variables_reach_commands_and_secrets_are_stored_nowhere(kj, kernel, use, home, monkeypatch):
    (home.config / "environment.toml").write_text('stored = ["STAGE", "DB"]\nsecret = ["NPM_TOKEN"]')
    given = {"STAGE": "test", "DB": "pg://me:hush@db/x", "NPM_TOKEN": "hush", "OTHER": "hush", "AWS_PROFILE": "dev"}
    for name, value in given.items():
        monkeypatch.setenv(name, value)
    kj.json("context", "create", "new", "--type", "coder", "--model", "fake/m")
    assert "DB seems to hold a password" in kj("drive", "new", "--prompt", "hello").err and kj.wait("new").code == 0
    command = 'sh -c \'echo "$@"\' - $STAGE $AWS_PROFILE $DB $OTHER; printf %s "$NPM_TOKEN" | wc -c'
    assert use("shell", "new", asks=True, command=command).split() == ["test", "dev", "4"]
    assert "hush" not in str(
        kernel.rows("select c::text from kernel.context c union all select a::text from kernel.ask a")
    )


def test_a_proxys_password_is_kept_out_of_the_ledger(kernel, use, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", "http://me:hush@127.0.0.1:9")
    assert use("shell", asks=True, command='touch a; printf %s "$HTTPS_PROXY" | wc -c').split()[0] == "26"
    assert "hush" not in str(kernel.rows("select a::text from kernel.ask a"))


@pytest.mark.parametrize(
    "value", ["me:hush@tcp(db)/x", "pg://me:hu/sh@db", "https://x/?api_key=hush", "AccountKey=hush"]
)
def test_a_password_is_known_in_any_address(value):
    path = "bin:/opt/python@3.12/bin"
    assert toolchain({"DOCKER_HOST": value, "PATH": path}) == {"PATH": path}


@pytest.mark.parametrize("name", ["GITHUB_PAT", "MYSQL_PWD", "GPG_PASSPHRASE", "NPM_AUTHTOKEN", "MINIO_SECRETKEY"])
def test_a_name_that_sounds_secret_cannot_be_stored(home, name):
    (home.config / "environment.toml").write_text(f'stored = ["{name}"]')
    assert "may be secret" in str(variables.load(home).problem)


def test_git_does_not_wait_for_an_editor(use, project):
    git(project, "init", "-q")
    for key in ("core.editor", "sequence.editor"):
        git(project, "config", key, "false")
    for message in ("one", "two"):
        git(project, "commit", "--allow-empty", "-qm", message)
    me = "git -c user.name=a -c user.email=a@example.invalid"
    told = use("shell", asks=True, command=f"{me} commit --amend --allow-empty -q && {me} rebase -i HEAD~")
    assert "Successfully rebased" in told


def test_libraries_in_the_workspace_ask_until_they_are_remembered(kj, kernel, use, anthropic, project):
    environment = {"PATH": os.defpath, "LD_LIBRARY_PATH": f"{project}/lib::."}
    kernel.run("select kj.set_environment('main', %s)", json.dumps(environment))
    assert use("shell", command="echo $LD_LIBRARY_PATH") == f"{project}/lib\n"
    use("write", path="lib/libplanted.so", content="x")
    use("kj", command="whoami")
    anthropic.will(stream(uses("shell", command="ls")))
    assert kj.turn("go").code == 3
    kj.json("ledger", "allow", kj.json("ledger", "list")[0]["id"], "--remember", "session", "--family")
    assert kj.wait().code == 0 and use("shell", command="ls") == "lib\n"


@pytest.mark.parametrize("first", [uses("read", path="../web/a"), uses("shell", command="cat ../web/a")])
def test_reading_the_rest_of_a_repository_is_allowed_once(kj, use, anthropic, project, first):
    git(project, "init", "-q")
    for folder in ("api", "web"):
        (project / folder).mkdir()
        (project / folder / "a").write_text(folder)
    (project / "out").symlink_to(project.parent)
    kj.json("context", "set", "main", "--cwd", project / "api")
    anthropic.will(stream(first))
    assert kj.turn("go").code == 3
    kj.json("ledger", "allow", kj.json("ledger", "list")[0]["id"], "--remember", "session", "--family")
    assert kj.wait().code == 0
    assert kj.json("ledger", "rules")[0]["allows"] == f"Allows reading any file under {project}, in the context main."
    assert "web" in use("read", path="../web/a") and "web" in use("grep", pattern="web", path="../web")
    assert use("shell", command="cd ../web && grep -h web a") == "web\n"
    for command in ("cat ../out/x", "cat ../../x", "cat ../web/a ../../x", "rm ../web/a", "cat a > ../web/a"):
        assert kj.json("gate", "check", "--context", "main", "--", command)["verdict"] == "ask", command
    use("read", path="../out/x", asks=True)
    use("read", path="../.git/config", asks=True)
    use("write", path="../web/b", content="b", asks=True)
