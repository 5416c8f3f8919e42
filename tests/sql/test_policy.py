import pytest

from tests.support.kernel import refused, shell_call

POLICY = b"""
allow = ["pytest", "git push --dry-run", "npm", "cat /etc/os-release"]
ask = ["git log", "npm publish", "make"]
deny = ["rm", "git push", "kj"]
[type.coder]
allow = ["make"]
[type.other]
deny = ["pytest"]
"""


@pytest.fixture(autouse=True)
def main(kernel):
    kernel.create()


def gated(kernel, command, context="main", **how):
    """The ask that a command leaves, in a turn of its own."""
    kernel.run("select kj.interrupt(label) from kj.contexts where turn_state in ('queued', 'running', 'waiting')")
    return kernel.ask(kernel.asking(command, context=context, **how))


def states(kernel, *commands, **how):
    return [gated(kernel, command, **how).state for command in commands]


def test_the_users_list_outranks_what_ships_and_one_denial_refuses_all(kernel):
    expected = {
        "ls && timeout 9 pytest -q | tail": "allowed",
        "cat /etc/os-release": "allowed",
        "npm test; make": "allowed",
        "git log": "pending",
        "npm --silent publish": "pending",
        "pytest > out": "pending",
        "./pytest": "pending",
        "pytest $(touch x)": "pending",
        "pytest; sudo /bin/rm x": "denied",
        "git -C src push --dry-run": "denied",
        "kj say . x": "denied",
    }
    assert dict(zip(expected, states(kernel, *expected, policy=POLICY), strict=True)) == expected


def test_an_automatic_decision_is_recorded_with_its_rule_and_told_to_the_model(kernel):
    allowed, denied = gated(kernel, "ls"), gated(kernel, "ls; rm x", policy=POLICY)
    assert (allowed.decided_by, allowed.reviewer, allowed.rule) == (None, None, "built in: reads in the workspace")
    assert (denied.effect, denied.rule) == ("destroy", "policy.toml line 4: deny rm")
    assert kernel.contents()[-1] == "[Nothing ran: it is denied: policy.toml line 4: deny rm]"


@pytest.mark.parametrize(
    ("scope", "reach"),
    [
        ("session", ["allowed", "pending", "pending"]),
        ("project", ["allowed", "allowed", "pending"]),
        ("always", ["allowed"] * 3),
    ],
)
def test_an_exact_rule_reaches_its_scope_and_no_other_command(kernel, scope, reach):
    kernel.fork()
    kernel.create("elsewhere", cwd="/elsewhere")
    kernel.run("select kj.allow(%s::text, %s)", gated(kernel, "touch a > b").id, scope)
    assert [gated(kernel, "touch a > b", label).state for label in ("main", "child", "elsewhere")] == reach
    assert states(kernel, "touch a > b; rm a", "touch a", "touch a > c") == ["pending"] * 3
    assert states(kernel, "touch a > b", policy=b'deny = ["touch"]') == ["denied"]
    kernel.run("select kj.forget_rule(1)")
    assert states(kernel, "touch a > b") == ["pending"]
    with refused("KJ614"):
        kernel.run("select kj.forget_rule(1)")


def test_a_family_covers_statements_that_begin_alike(kernel):
    kernel.run("select kj.allow(%s::text, family => true)", gated(kernel, "ls && git commit -m a").id)
    kernel.run("select kj.allow(%s::text, prefix => '{python,x.py}')", gated(kernel, "python x.py 1").id)
    assert states(kernel, 'git commit -m "$HOME"', "python x.py 2 | head") == ["allowed"] * 2
    assert (
        states(kernel, "git push", "git commit; rm x", "git commit -m $(rm x)", "python y.py", "git $(cat x)")
        == ["pending"] * 5
    )


@pytest.mark.parametrize(
    ("command", "how", "code"),
    [
        ("touch $HOME", "'session'", "KJ612"),
        ("touch a", "'forever'", "KJ610"),
        ("python -c x", "family => true", "KJ613"),
        ("touch a", "prefix => '{rm}'", "KJ613"),
        ("touch a", "prefix => '{}'", "KJ613"),
        ("git log", "'always'", "KJ611"),
    ],
)
def test_what_cannot_be_remembered_decides_nothing(kernel, command, how, code):
    ask = gated(kernel, command, policy=POLICY)
    with refused(code):
        kernel.run(f"select kj.allow(%s::text, {how})", ask.id)
    assert (kernel.ask(ask.id).state, kernel.rows("select * from kj.rules")) == ("pending", [])


def test_teamwork_runs_unasked_on_ones_own_children_only(kernel):
    kernel.create("strangers")
    with kernel.acting():
        kernel.run("select kj.create_context('mine')")
    own = [
        "kj say strangers hi",
        "kj task add . x",
        "kj drift push . strangers x",
        "kj handoff note x",
        "kj ledger allow 1234",
    ]
    own += [
        "kj drive mine --prompt x",
        'kj fork . --name new && kj drive new --prompt "$(cat x)"',
        "kj context create x",
    ]
    assert states(kernel, *own) == ["allowed"] * len(own)
    other = [
        "kj drive strangers --prompt x",
        "kj fork strangers",
        "kj drive new --prompt x",
        'kj drive "$(cat x)" --prompt x',
    ]
    other += [
        "kj context create strangers; kj drive strangers --prompt x",
        "kj binding add . shell",
        "kj context create x --preset p",
        "kj transport clock drums --preset p",
    ]
    assert states(kernel, *other) == ["pending"] * len(other)


def test_a_read_only_loadout_refuses_all_but_reads_and_names_a_way_out(kernel):
    assert kernel.value("select kj.bind('main', 'shell:read')") == ["shell:read"]
    kernel.fork()
    policy = b'allow = ["touch"]\ndeny = ["kj"]'
    assert states(kernel, "ls", "kj context list", "cat /etc/passwd", "touch x", context="child", policy=policy) == [
        *("allowed", "allowed", "denied", "denied")
    ]
    assert "say what you need in your reply" in kernel.contents("child")[-1]


def test_an_unbound_tool_is_neither_offered_nor_run(kernel):
    kernel.run("select kj.unbind('main', 'shell')")
    held = kernel.calling()
    assert held.sent()["tools"] == []
    held.finish_call(shell_call("ls"))
    assert held.raise_ask() is None and "not in this context's loadout" in kernel.contents()[-1]
    with refused("KJ317"):
        kernel.run("select kj.bind('main', 'shel')")


def test_confined_commands_run_unasked_unless_a_rule_or_the_kernel_is_involved(kernel):
    kernel.run("select kj.set_context('main', sandbox => true)")
    assert states(kernel, "rm -rf x; curl y", "$(cat x)", "kj context archive x --confirm") == [
        "allowed",
        "allowed",
        "pending",
    ]
    assert states(kernel, "touch x", "rm x", "git log", "$(cat x)", policy=POLICY) == [
        "allowed",
        "denied",
        "pending",
        "pending",
    ]
    assert states(kernel, "git $(cat x)", "touch $(cat x)", policy=POLICY) == ["pending", "allowed"]
    leaving = gated(kernel, "ls", outside_sandbox=True)
    assert (leaving.state, leaving.sandboxed) == ("pending", False)


def test_a_model_cannot_hand_out_more_than_it_has(kernel):
    kernel.run("select kj.set_context('main', sandbox => true)")
    kernel.create("open", cwd="/project/sub")
    kernel.create("far", cwd="/projects")
    with kernel.acting():
        kernel.run("select kj.create_context('a', cwd => '/project/a'), kj.fork('open', 'b')")
    assert kernel.column("select label from kj.contexts where sandbox order by 1") == ["a", "b", "main"]
    for escape, code in (
        ("create_context('x', cwd => '/')", "KJ315"),
        ("create_context('x', cwd => '/project/../etc')", "KJ315"),
        ("set_context('.', cwd => '/projects')", "KJ315"),
        ("fork('far', 'x')", "KJ315"),
        ("compact('far', 'x')", "KJ315"),
        ("set_context('.', sandbox => false)", "KJ316"),
    ):
        with refused(code), kernel.acting():
            kernel.run(f"select kj.{escape}")


def test_an_action_allowed_without_resuming_ends_the_turn_with_no_model_call(kernel):
    ask = kernel.asking("make", "make more")
    kernel.run("select kj.allow(%s, resume => false)", ask)
    (held := kernel.claim()).next_step()
    held.redeem(ask)
    held.call("finish_action", ask, 0, "made")
    assert held.next_step() is None
    assert (kernel.turn().state, kernel.value("select count(*) from kj.model_calls")) == ("completed", 1)
    assert kernel.play("go on")[3:5] == ["made", "[Nothing ran: the turn was stopped first]"]
