import tomllib

import pytest
from psycopg.types.json import Jsonb

from tests.sql.test_policy import gated
from tests.support.confinement import break_bubblewrap, needs_bubblewrap
from tests.support.kernel import refused, shell_call


@pytest.fixture(autouse=True)
def main(kernel, home, project):
    kernel.create(cwd=str(project))


def approve(kernel, *commands, how="", **options):
    for command in commands:
        kernel.run(f"select kj.allow(%s::text{how})", gated(kernel, command, **options).id)


def approve_planned(kernel, project, statements, tool="shell", findings=(), **options):
    """Twice, for statements that no shell command is planned as."""
    kernel.run("update kernel.context set bindings = bindings || %s::text", tool)
    for _ in range(2):
        kernel.run("select kj.interrupt('main') from kj.contexts where turn_state in ('queued', 'running')")
        held = kernel.calling()
        held.finish_call(shell_call("x"))
        plan = {"statements": statements, "variables": {}}
        given = (held.next_step()["block"], tool, "x", str(project), Jsonb(options), Jsonb(plan), Jsonb([]), None)
        held.call("review_call", *given, Jsonb(list(findings)))
        kernel.run("select kj.allow(%s)", kernel.value("select id::text from kj.asks where state = 'pending'"))


def statement(*words, effect="write"):
    return {"text": "x", "summary": "x", "effect": effect, "words": words, "family": words, "is_kj": False}


def suggested(kj, *flags):
    rules = kj.json("ledger", "suggest", *flags)["rules"]
    return [(" + ".join(pattern["line"] for pattern in rule["patterns"]), rule["saves"]) for rule in rules]


def cautions(kj):
    rules = kj.json("ledger", "suggest", "--limit=50")["rules"]
    return {pattern["line"]: "; ".join(pattern["cautions"]) for rule in rules for pattern in rule["patterns"]}


def adopt(kj, home):
    shown = kj("ledger", "suggest").out
    home.policy.write_text(shown[shown.index("allow = [") :])
    return tomllib.loads(home.policy.read_text())["allow"]


def test_with_nothing_to_go_on_it_says_so(kj, kernel):
    gated(kernel, "ls")
    gated(kernel, "pytest")
    assert "Nothing has been approved" in kj("ledger", "suggest").out
    approve(kernel, "pytest")
    assert "No new line" in kj("ledger", "suggest").out


def test_the_lines_save_exactly_the_asks_that_they_claim(kj, kernel, home):
    commands = [
        *("pytest", "pytest -q | tail", "ls && pytest a", "pytest b", "pytest && mkdir a", "mkdir b"),
        *["git add . && git commit -m x"] * 3,
        # Each has a part that no family covers, or a family that is needed only once.
        *["pytest > log", "pytest; python x.py", "touch a && python x.py"] * 2,
        "pytest && cargo build",
    ]
    approve(kernel, *commands)
    assert suggested(kj) == [("pytest", 4), ("mkdir", 2), ("git add + git commit", 3)]
    assert suggested(kj, "--limit=1") == [("pytest", 4)]
    assert suggested(kj, "--last=10") == [("git add + git commit", 3)]
    assert adopt(kj, home) == ["pytest", "mkdir", "git add", "git commit"]
    assert [kj.json("gate", "check", "--", command)["verdict"] for command in commands].count("allow") == 9
    assert suggested(kj) == []


def test_a_family_that_was_ever_denied_is_left_out_however_long_ago(kj, kernel):
    kernel.run("select kj.deny(%s::text)", gated(kernel, "git push --force").id)
    gated(kernel, "pytest; sudo x", policy=b'deny = ["sudo"]')
    approve(kernel, *["git push", "git push && make all", "pytest"] * 2)
    assert suggested(kj, "--last=6") == [("pytest", 2)]


def test_what_is_covered_or_held_back_by_now_is_left_out(kj, kernel, home):
    approve(kernel, *["pytest", "make all", "npm test", "cargo test", "pytest && mkdir a", "go vet"] * 2)
    approve(kernel, "pytest", how=", 'project', true")
    # The next context would ask again.
    approve(kernel, "go vet", how=", 'session', true")
    home.policy.write_text('ask = ["npm"]\ndeny = ["cargo"]\n[type.coder]\nallow = ["make"]')
    assert suggested(kj) == [("go vet", 3), ("mkdir", 2)]


def test_an_ask_that_no_line_could_save_is_not_counted(kj, kernel, project):
    approve(kernel, "pytest", "pytest", policy=b'ask = ["pytest"]')
    approve_planned(kernel, project, [statement("make")], findings=[{"hook": "h", "verdict": "asked", "message": "m"}])
    kernel.run("select kj.set_context('main', sandbox => true)")
    approve(kernel, "npm test", "npm test", outside_sandbox=True)
    found = kj.json("ledger", "suggest")
    assert (found["approvals"], found["rules"], found["folders"]) == (6, [], [])


def test_whatever_can_delete_or_run_code_says_so_beside_its_line(kj, kernel):
    runs = ["pytest", "make test", "npm run build", "python3 -m pytest", "./mkdir", "git commit", "git checkout"]
    loses = {"rm": "deletes", "git clean": "deletes", "git checkout": "can delete", "mv": "can overwrite"}
    approve(kernel, *[f"{line} a" for line in {*runs, *loses, "mkdir"}] * 2)
    said = cautions(kj)
    assert [line for line in runs if "arbitrary code outside the sandbox" not in said[line]] == []
    assert [line for line, words in loses.items() if words not in said[line]] == []
    assert said["mkdir"] == "holds on any path"
    shown = [" ".join(line.split()) for line in kj("ledger", "suggest", "--limit=50").out.splitlines()]
    assert '"rm", # saves 2; deletes; holds on any path' in shown


def test_hosts_and_other_tools_get_lines_that_the_policy_takes(kj, kernel, home, project):
    approve_planned(kernel, project, [statement("connect", "packages.test:443")])
    approve_planned(kernel, project, [statement("write", '/srv/it\'s "é" #1')], tool="write")
    approve_planned(kernel, project, [statement("write", "/srv/*")], tool="write")
    approve_planned(kernel, project, [statement("write", '/srv/a\n"sudo",')], tool="write")
    said = cautions(kj)
    assert said.pop("connect packages.test:443") == "can send that host whatever the model has read"
    assert list(said.values()) == ["can overwrite that file"]
    assert len(adopt(kj, home)) == 2 and suggested(kj) == []


def test_a_host_is_suggested_until_a_wildcard_or_a_remembered_rule_covers_it(kj, kernel, home):
    kernel.run("select kj.set_context('main', sandbox => true)")
    for host in ("a.packages.test", "b.test") * 2:
        approve(kernel, "curl x", hosts=[host])
    assert sorted(suggested(kj)) == [("connect a.packages.test", 2), ("connect b.test", 2)]
    home.policy.write_text('allow = ["connect *.packages.test"]')
    approve(kernel, "curl x", hosts=["b.test"], how=", 'project', true")
    assert suggested(kj) == []


def test_a_command_that_is_named_like_a_tool_gets_no_line(kj, kernel):
    kernel.run("""select kj_worker.offer_tools('{read}', array['{"name": "read", "description": "", "schema": {}}'])""")
    approve(kernel, *["read line", "connect somewhere", "mcp list"] * 2)
    assert suggested(kj) == []


@needs_bubblewrap
def test_it_says_what_trusting_the_folder_would_have_saved(kj, kernel, project, tmp_path, monkeypatch):
    (worktree := project / ".kj/worktrees/try").mkdir(parents=True)
    kernel.create("try", cwd=str(worktree))
    kernel.create("gone", cwd=str(tmp_path / "gone"))
    approve(kernel, "python x.py", "pytest > log", "kj context archive main --confirm")
    approve(kernel, "make", context="try")
    approve(kernel, "make", "make", context="gone")
    assert kj.json("ledger", "suggest")["folders"] == [{"folder": str(project), "saves": 3}]
    assert f"kj trust {project}\n" in kj("ledger", "suggest").out
    with monkeypatch.context() as patched:
        break_bubblewrap(patched, tmp_path)
        assert kj.json("ledger", "suggest")["folders"] == []
    kj.json("trust")
    assert kj.json("ledger", "suggest")["folders"] == []


def test_bad_input_is_refused(kj, kernel, home):
    assert [kj("ledger", "suggest", flag).code for flag in ("--limit=0", "--last=0", "--last=20001")] == [2] * 3
    for arguments in ("most => 0", "last => null"):
        with refused("KJM02"):
            kernel.run(f"select kj.suggest_rules({arguments})")
    home.policy.write_text("allow = 1")
    assert kj("ledger", "suggest").failed_with("allow is not a list")
