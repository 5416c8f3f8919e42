"""The delegate tool, through a real worker."""

import json

import pytest

from tests.support.anthropic import says, stream
from tests.support.teams import ASKS, ask_of, job, states, verb, writes
from tests.support.trees import put, tree
from tests.support.waiting import eventually

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("lead")]


def test_a_child_has_only_its_job_and_its_changes_are_its_parents_to_undo(kj, anthropic, will_call, project):
    will_call(job("kid"))
    will_call(writes("a"))
    anthropic.will(stream(says("Wrote it.")))
    assert "Changed a (new)." in kj.turn("The password is otter.").err
    first = json.dumps(anthropic.requests[1]["messages"])
    assert "job of kid" in first and "doing one job for main" in first and "otter" not in first
    assert anthropic.last_results() == ["Wrote it.\n[kid has finished. Changed a (new).]"]
    assert kj.json("context", "latest")["label"] == "main" and kj.json("ps") == []
    assert kj.json("rewind")["prompts"][0]["files"] == ["a"] and [d["path"] for d in kj.json("diff")] == ["a"]
    kj.json("undo")
    assert tree(project) == {}


def test_a_name_that_is_used_again_goes_on_in_the_same_child(kj, anthropic, will_call, scripted):
    will_call(job("kid", scripted("one", "two")))
    will_call(job("kid"))
    assert kj.turn("go").code == 0 and anthropic.last_results()[0].startswith("two\n")


def test_children_with_files_work_at_once_and_are_joined_unasked(kj, kernel, anthropic, will_call, scripted, project):
    put(project, {"start": "uncommitted"})
    one, two = (scripted(ASKS, writes(name), "done") for name in ("1", "2"))
    will_call(job("one", one, files=True), job("two", two, files=True), verb("worktree apply one"))
    will_call(verb("worktree remove one"), verb("worktree remove two --force"))
    kj.json("drive", "main", "--prompt", "go")
    asks = [ask_of(kj, "two"), ask_of(kj, "one")]
    eventually(lambda: states(kernel)["main"] == "waiting")
    assert kernel.column("select worker_id from kernel.job") == [None] and len(anthropic.requests) == 1
    for ask in asks:
        kj.json("ledger", "allow", ask)
    assert kj.wait().code == 0
    assert sorted(tree(project)) == ["1", "asked", "start"] and list(project.glob(".kj/worktrees/[ot]*")) == []


@pytest.mark.parametrize("command", ["worktree apply .", "worktree remove theirs --force", "worktree apply theirs."])
def test_no_other_folder_is_applied_or_removed_unasked(kj, will_call, command):
    kj.json("fork", "main", "--name", "theirs", "--files")
    will_call(verb("context create theirs. --cwd .kj/worktrees/theirs"), verb(command))
    assert kj.turn("go").failed_with(command, code=3)


@pytest.mark.parametrize("call", [job("kid", history=True, files=True), verb("fork . --name kid --files --prompt p")])
def test_a_fork_is_told_that_it_is_the_fork(kj, anthropic, will_call, call):
    will_call(call, verb("wait kid"))
    assert kj.turn("use a subagent").code == 0
    sent = json.dumps(anthropic.requests[1]["messages"])
    assert "use a subagent" in sent and "this call made you, the fork kid" in sent and "You are now kid" in sent
    assert '"is_error": true' not in sent
    assert sent.count("The project's folder is") == 1 and "your own copy" in sent


def test_a_childs_ask_shows_where_its_parent_is_watched_and_does_not_wake_it(
    kj, kernel, anthropic, will_call, scripted
):
    will_call(job("kid", scripted(job("grandkid", scripted(ASKS, "deep")), "done")))
    assert kj("run", "--context", "main", "go").failed_with("grandkid, which main waits for, is waiting", code=3)
    assert kj.wait().failed_with("touch asked", code=3)
    kj.allow("grandkid")
    assert kj.wait().code == 0 and len(anthropic.requests) == 2
    relayed = "select detail ->> 'state' from kj.changes('main', 0) where detail ? 'relayed' order by version"
    assert kernel.column(relayed) == ["pending", "allowed"]


def test_a_parent_that_reviews_is_woken_and_a_scope_too_wide_still_approves(kj, anthropic, will_call, scripted):
    kj.json("context", "create", "boss", "--type", "director", "--model", "fake/claude-sonnet-5")
    kj.json("ledger", "delegation", "grant", "director")
    will_call(job("kid", scripted(ASKS, "done")))
    assert kj.turn("go", "boss").code == 0
    ask = ask_of(kj, "kid")[:8]
    assert f"kj ledger allow {ask}" in (told := anthropic.last_results()[0]) and "touch asked" in told
    will_call(verb(f"ledger allow {ask} --remember always"))
    assert kj.turn("go on", "boss").code == 0
    assert [rule["scope"] for rule in kj.json("ledger", "rules")] == ["session"]
    eventually(lambda: "kid has finished" in json.dumps(anthropic.requests[-1]))


def test_a_child_in_the_background_wakes_its_parent_once(kj, kernel, anthropic, will_call, scripted):
    will_call(job("kid", scripted(ASKS, "late answer"), background=True))
    assert kj.turn("go").code == 0 and "kid is at work" in anthropic.last_results()[0]
    eventually(lambda: any("kid waits for an approval" in text for text in kernel.contents()))
    kj.allow("kid")
    eventually(lambda: len(anthropic.requests) == 3 and states(kernel)["main"] == "completed")
    assert json.dumps(anthropic.requests[-1]).count("late answer") == 1
    assert kernel.column("select count(*) from kernel.assignment where owes_report") == [0]


def test_a_child_that_ends_just_as_its_parent_is_told_of_it_is_reported_once(kj, kernel, will_call, scripted):
    kernel.run("""
        create function kernel.stop_the_child() returns trigger language plpgsql as $$ begin
          perform kernel.end_turn(t, 'cancelled') from kernel.turn t where t.id = new.turn_id and t.ended_at is null;
          return null;
        end $$;
        create trigger just_then after update on kernel.assignment for each row execute function kernel.stop_the_child()
    """)
    will_call(job("kid", scripted(ASKS), background=True))
    assert kj.turn("go").code == 0
    eventually(lambda: not kernel.value("select owes_report from kernel.assignment"))
    assert sum("kid was stopped" in text for text in kernel.contents()) == 1


def test_wait_gives_the_first_of_several_and_sleeps_through_a_persons_ask(kj, kernel, anthropic, will_call, scripted):
    slow, quick = (job(name, scripted(ASKS, f"{name} answer"), background=True) for name in ("slow", "quick"))
    will_call(slow, quick, verb("wait slow quick"))
    kj.json("drive", "main", "--prompt", "go")
    ask_of(kj, "slow")
    eventually(lambda: states(kernel)["main"] == "waiting")
    kj.json("ledger", "allow", ask_of(kj, "quick"))
    eventually(lambda: states(kernel)["main"] == "completed")
    assert anthropic.last_results()[-1] == "quick:\nChanged asked (new).\nquick answer"
    assert len(anthropic.requests) == 2 and json.dumps(anthropic.requests[-1]).count("quick answer") == 1


def test_interrupting_a_parent_stops_those_that_it_waits_on(kj, kernel, will_call, scripted):
    kid = scripted(job("grandkid", scripted(ASKS)))
    will_call(job("free", scripted(ASKS, "done"), background=True), job("kid", kid))
    kj.json("drive", "main", "--prompt", "go")
    ask_of(kj, "grandkid"), ask_of(kj, "free")
    eventually(lambda: states(kernel)["main"] == states(kernel)["kid"] == "waiting")
    kj.json("interrupt", "main")
    assert states(kernel) == {"main": "cancelled", "free": "waiting", "kid": "cancelled", "grandkid": "cancelled"}
    assert "[kid was stopped. It changed no file.]" in kernel.contents()
    kj.allow("free")
    eventually(lambda: any("free has finished" in text for text in kernel.contents()))
    assert states(kernel)["main"] == "cancelled"


def test_a_child_that_waits_for_its_parent_holds_neither_up(kj, will_call, scripted):
    will_call(job("kid", scripted(verb("wait main"), "done")))
    assert kj.turn("go").code == 0 and kj.wait("kid").code == 0


def test_a_child_has_no_more_than_its_parent(kj, kernel, anthropic, will_call, scripted):
    for words in (["remove", "main", "write"], ["add", "main", "shell:read"]):
        kj.json("binding", *words)
    kernel.run("select kj.set_planning('main', true), kj.set_context('main', sandbox => true)")
    will_call(job("kid", scripted(job("grandkid", scripted(job("deeper"), "{{results}}")), "{{results}}")))
    assert kj.turn("go").code == 0
    assert "not in this context's loadout" in anthropic.last_results()[0]
    with kernel.acting("kid"):
        kernel.run("select kj.create_context('made', 'coder'), kj.bind('made', 'write') as a, kj.bind('made', 'shell')")
    for made in kernel.rows("select * from kj.contexts where label in ('kid', 'grandkid', 'made')"):
        assert made.planning and made.sandbox and "write" not in made.bindings and "shell:read" in made.bindings
    assert "write" in kj.json("binding", "add", "kid", "write")


def test_a_grandchild_is_prompted_and_interrupted_unasked(kj, kernel, will_call, scripted):
    will_call(job("kid", scripted(job("grandkid", scripted("one", ASKS)), "done")))
    will_call(verb("drive grandkid --prompt more"), verb("interrupt grandkid"))
    kj.json("drive", "main", "--prompt", "go")
    eventually(lambda: states(kernel)["main"] == "completed")
    assert states(kernel)["grandkid"] == "cancelled"


def test_a_job_that_cannot_be_given_says_why_and_leaves_nothing(kj, anthropic, will_call, project):
    kj.json("context", "create", "other")
    refused = {
        "not your child": job("other"),
        "is not valid": ("delegate", {"prompt": " "}),
        "give history or type": job("a", history=True, type="coder"),
        "does not name a model": job("b", "nonsense", files=True),
        "nothing-like-it": job("c", type="nothing-like-it"),
        "../d": job("../d", files=True),
    }
    will_call(*refused.values())
    assert kj.turn("go").code == 0
    assert [words for words, told in zip(refused, anthropic.last_results(), strict=True) if words not in told] == []
    assert len(kj.json("context", "list")) == 2 and list(project.iterdir()) == []


def test_only_eight_children_work_at_once(kj, kernel, anthropic, will_call, scripted):
    model = scripted(ASKS)
    will_call(*(job(f"kid{n}", model, background=True) for n in range(9)))
    assert kj.turn("go").code == 0 and "8 children are at work already" in anthropic.last_results()[-1]


def test_a_models_help_is_short_and_names_real_verbs(kj, anthropic, will_call):
    will_call(verb("help all"))
    assert kj.turn("go").code == 0 and len(told := anthropic.last_results()[0]) < 1500
    assert {kj("help", line.split()[0]).code for line in told.splitlines()[1:]} == {0}


def test_a_projects_agent_narrows_its_child(kj, kernel, anthropic, will_call, project):
    front = "name: critic\ndescription: Finds faults: all\ntools: Read, Bash(git:*), Skill\nmodel: opus"
    put(project, {".claude/agents/critic.md": f"---\n{front}\n---\nBe harsh."})
    kj.json("context", "create", "new", "--type", "coder", "--model", "fake/claude-sonnet-5")
    will_call(("delegate", {"prompt": "look", "subagent_type": "critic", "description": "a review"}))
    assert kj.turn("go", "new").code == 0
    parent, child = anthropic.requests[:2]
    assert "- critic: Finds faults: all" in json.dumps(parent["system"]) and "Be harsh." in json.dumps(child["system"])
    assert kernel.value("select bindings from kj.contexts where label like 'critic-%%'") == ["read", "shell:read"]
