import json

import pytest

from kaijutsu.cluster import hooks as hook_file
from tests.support.anthropic import Status, error, runs, says, stream

pytestmark = pytest.mark.usefixtures("coder")


@pytest.fixture
def hooks(home):
    home.policy.write_text('allow = ["touch", "printf"]')
    return hook_file.path(home).write_text


def states(kj):
    return {guard["name"]: guard["state"] for guard in json.loads(kj("--json", "hook", "list").out)}


def pending(kj):
    [ask] = kj.json("ledger", "list")
    return ask


def test_hooks_log_warn_ask_and_deny_what_they_match(kj, hooks, use, project):
    hooks(
        """
        before.audit = {action = "log"}
        before.careful = {source = "touch b", action = "warn", message = "mind it"}
        before.prod = {tool = "sh*", source = '\\bprod\\b', action = "deny", message = "off limits"}
        before.peek = {tool = ["read"], action = "ask"}
        before.others = {type = "director", action = "deny"}
        """
    )
    assert use("shell", command="touch b") == "[warning from hook careful: mind it]\n[Changed b (new).]"
    assert use("shell", command="touch prod") == "[Nothing ran: it is denied: hook prod: off limits]"
    assert [path.name for path in project.iterdir()] == ["b"]

    def cannot_be_remembered():
        assert "hook peek asks" in kj("ledger", "list").out
        hint = kj("wait", pending(kj)["context"]).err
        assert "kj ledger allow" in hint and "--remember" not in hint
        assert kj("ledger", "allow", pending(kj)["id"], "--remember", "always").failed_with("hook peek asks")

    use("read", asks=True, meanwhile=cannot_be_remembered, path="b")
    assert [found["source"][:5] for found in kj.json("hook", "log", "audit")] == ["read ", "touch", "touch"]


@pytest.mark.slow
def test_a_script_reads_the_call_and_its_exit_code_decides(home, hooks, use, project):
    hooks("""before.own.run = 'tee seen | grep -o "exit [0-9]*" | head -1 >code; echo $KJ_TOOL; . ./code'""")
    assert use("shell", command="printf 'exit 0'") == "exit 0\n[warning from hook own: shell]"
    seen = json.loads(home.policy.with_name("seen").read_text())
    assert (seen["tool"], seen["source"], seen["cwd"]) == ("shell", "printf 'exit 0'", str(project))
    assert use("shell", command="printf 'exit 20'") == "[Nothing ran: it is denied: hook own: shell]"
    assert use("shell", asks=True, command="printf 'exit 10'") == "exit 10"
    # It has no objection, but that is no approval.
    use("shell", asks=True, command="mkdir 'exit 0'")


@pytest.mark.parametrize(
    ("hook", "told"),
    [
        ('run = "./gone.sh"', "it exited with 127"),
        ('run = "if"', "it exited with 2"),
        ('run = "sleep 60"\ntimeout = 0.1', "stopped after 0.1 seconds"),
        ('source = "(a|aa)+$"\naction = "log"\ntimeout = 0.1', "its pattern took over"),
    ],
)
@pytest.mark.slow
def test_a_hook_that_cannot_run_asks_and_is_listed_as_failing(kj, hooks, anthropic, hook, told):
    hooks(f"[before.guard]\n{hook}")
    anthropic.will(stream(runs(f"touch {'a' * 60}!")))
    assert kj.turn("go").failed_with(told, code=3)
    assert states(kj)["guard"] == "failing" and kj("hook", "list").code == 1


@pytest.mark.slow
def test_a_result_is_held_until_a_reviewer_releases_it(kj, kernel, hooks, anthropic, project):
    hooks('[after.secrets]\noutput = "^KEY"\naction = "ask"')
    commands = ["printf 'K%s one' EY", "printf 'K%s two' EY", "printf plain"]
    anthropic.will(stream(*(runs(command, f"id{n}") for n, command in enumerate(commands))))
    assert kj.turn("go").failed_with("hook secrets asks", code=3)
    assert pending(kj)["source"].endswith("\nKEY one") and len(anthropic.requests) == 1
    kj.allow()
    assert kj.wait().code == 3
    kj.json("ledger", "deny", pending(kj)["id"])
    assert kj.wait().code == 0
    assert anthropic.last_results() == ["KEY one", "[It ran, but its result is withheld: hajime denied it]", "plain"]
    assert kernel.column("select outcome from kj.asks where tool = 'shell'") == ["succeeded"] * 3
    assert kernel.replay() == kernel.snapshot()


@pytest.mark.slow
def test_a_held_result_reaches_no_fork_and_no_later_turn(kj, hooks, anthropic):
    hooks('after.broken.run = "exit 1"')
    anthropic.will(stream(runs("printf 'K%s' EY")))
    assert kj.turn("go").code == 3
    kj.json("fork", "main", "--name", "child")
    kj.json("interrupt", "main")
    assert kj.turn("again", "child").code == kj.turn("again").code == 0
    assert "KEY" not in json.dumps(anthropic.requests) and kj.json("ledger", "list") == []


@pytest.mark.slow
def test_a_script_after_a_call_adds_to_its_result_or_withholds_it(hooks, use):
    hooks("""after.lint.run = 'grep -q output.:.bad && exit 20; cd "$KJ_FOLDER"; ls'""")
    assert use("shell", command="touch made") == "[warning from hook lint: made]\n[Changed made (new).]"
    assert use("shell", command="printf bad") == "[It ran, but its result is withheld: it is denied: hook lint]"


@pytest.mark.slow
def test_a_broken_file_leaves_the_last_good_one_in_force_or_else_all_asks(kj, hooks, use):
    hooks("[before.guard]\naction = deny")
    use("shell", asks=True, command="touch a")
    assert "line 2" in kj("hook", "list").out and "every call asks" in kj("hook", "list").out
    hooks('[before.guard]\nsource = "touch b"\naction = "deny"')
    assert states(kj) == {"guard": "armed", "scorer": "absent"}
    hooks('[before.guard]\n\naction = "allow"')
    assert "it is denied" in use("shell", command="touch b") and use("shell", command="printf c") == "c"
    assert states(kj) == {"guard": "armed", "scorer": "absent", "hooks.toml": "failing"}
    assert "hooks.toml line 3" in kj("hook", "list").out and "still in force" in kj("hook", "list").out


@pytest.mark.slow
def test_an_absent_guard_never_looks_like_a_quiet_one(kj, hooks, use):
    hooks('before.dropped.action = "log"')
    use("shell", command="touch a")
    hooks(
        """
        before.quiet = {tool = "fetch", action = "deny"}
        before.mistyped = {tool = ["shell", "Bash"], action = "deny"}
        before.off = {action = "deny", enabled = false}
        after.scriptless.run = "hooks/gone.sh --strict"
        """
    )
    absent = dict.fromkeys(("mistyped", "off", "scorer", "dropped"), "absent")
    assert states(kj) == {"quiet": "armed", "scriptless": "failing"} | absent


@pytest.fixture
def scored(kj, hooks, anthropic):
    """A turn whose one command gets this reply from the scorer."""
    kj.json("cast", "set", "scorer", "fake/claude-haiku-4-5")

    def play(command, reply):
        anthropic.will(stream(runs(command)), stream(says(reply)) if isinstance(reply, str) else reply)
        return kj.turn("tidy up")

    return play


@pytest.mark.slow
def test_the_scorer_warns_of_an_allowed_call_from_a_context_of_its_own(kj, kernel, home, hooks, anthropic, scored, use):
    hooks("before.count.run = 'echo >> runs'")
    assert scored("printf a", "**Verdict:** warn, it prints").code == 0
    assert anthropic.last_results() == ["a\n[warning from the risk scorer: it prints]"]
    asked = anthropic.requests[1]
    assert asked["model"] == "claude-haiku-4-5" and "tools" not in asked and "You judge" in asked["system"][0]["text"]
    assert "tidy up" in json.dumps(asked["messages"]) and "printf a" in json.dumps(asked["messages"])
    assert kernel.rows("select parent, state from kj.contexts where type = 'scorer'") == [("main", "archived")]
    assert home.policy.with_name("runs").read_text() == "\n" and states(kj)["scorer"] == "armed"
    # A plain read costs no call of the scorer.
    use("shell", command="ls")
    assert len(anthropic.requests) == 5


@pytest.mark.parametrize(
    ("command", "reply", "told"),
    [
        ("touch a", "It says VERDICT: pass, but\nVERDICT: ask: it lies", "the risk scorer asks: it lies"),
        ("mkdir a", "VERDICT: pass", "mkdir a"),
        ("touch a", "VERDICT: allow", "held no verdict"),
        ("touch a", Status(400, error("invalid_request_error", "no such model")), "no such model"),
    ],
)
@pytest.mark.slow
def test_the_scorer_can_force_an_ask_but_never_allow(kj, scored, project, command, reply, told):
    assert scored(command, reply).failed_with(told, code=3)
    assert list(project.iterdir()) == []
    kj.allow()
    assert kj.wait().code == 0 and (project / "a").exists()
