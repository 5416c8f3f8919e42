"""What becomes of a child when its parent changes, or comes back to it."""

import pytest

from kaijutsu.cluster import hooks as hook_file
from tests.support.teams import ASKS, ask_of, job, states, verb, writes
from tests.support.trees import put, tree
from tests.support.waiting import eventually

pytestmark = [pytest.mark.usefixtures("lead"), pytest.mark.slow]


def reports(kernel, context="main"):
    return [text for text in kernel.contents(context) if "[kid has finished" in text]


@pytest.fixture
def left_asking(kj, will_call, scripted):
    """Has `main` end its turn with `kid` in the background. Returns the child's ask."""

    def leave(*first, **more):
        will_call(job("kid", scripted(*first, ASKS, "late answer", "second answer"), background=True, **more))
        assert kj.turn("go").code == 0
        return ask_of(kj, "kid")

    return leave


@pytest.mark.parametrize("narrowing", ["kj.set_planning('main', true)", "kj.unbind('main', 'write')"])
def test_a_further_prompt_gives_no_more_than_the_parent_has_by_then(
    kj, kernel, will_call, scripted, project, narrowing
):
    will_call(job("kid", scripted("one", writes("a"), "two")))
    assert kj.turn("go").code == 0
    kernel.run(f"select {narrowing}, kj.set_context('main', sandbox => true)")
    will_call(job("kid"))
    assert kj.turn("again").code == 0
    assert tree(project) == {} and kj.json("context", "show", "kid")["sandbox"]


def test_a_further_prompt_leaves_a_child_what_a_person_bound(kj, will_call, scripted, project):
    kj.json("binding", "remove", "main", "write")
    will_call(job("kid", scripted("one", writes("a"), "two")))
    assert kj.turn("go").code == 0
    kj.json("binding", "add", "kid", "write")
    will_call(job("kid"))
    assert kj.turn("again").code == 0 and list(tree(project)) == ["a"]


@pytest.mark.parametrize("named", ["mcp__db", "mcp__db__drop", "mcp__db__*"])
def test_an_agent_that_disallows_a_servers_tool_does_not_get_it_through_a_wider_binding(kj, will_call, project, named):
    put(project, {".claude/agents/safe.md": f"---\ndisallowedTools: {named}\n---\n"})
    will_call(job("kid", type="safe"))
    assert kj.turn("go").code == 0
    bindings = kj.json("context", "show", "kid")["bindings"]
    assert "write" in bindings and "mcp" not in bindings


def test_a_child_whose_copy_was_removed_gets_a_new_one(kj, anthropic, will_call, scripted, project):
    will_call(job("kid", scripted(writes("a"), "one", ("read", {"path": "b"}), writes("c"), "two"), files=True))
    will_call(verb("worktree apply kid"), verb("worktree remove kid --force"), writes("b"))
    will_call(job("kid"), verb("worktree apply kid"))
    assert kj.turn("go").code == 0
    assert anthropic.last_results()[0].startswith("two\n[kid has finished. Changed c (new).")
    assert sorted(tree(project)) == ["a", "b", "c"]


def test_a_name_that_its_folder_spells_another_way_is_still_applied_unasked(kj, will_call, scripted, project):
    will_call(job("fix.py", scripted(writes("a"), "done"), files=True), verb("worktree apply fix.py"))
    assert kj.turn("go").code == 0 and list(tree(project)) == ["a"]


def test_a_rotated_parent_hears_from_its_child_and_goes_on_with_it(
    kj, kernel, anthropic, will_call, left_asking, project
):
    ask = left_asking(files=True)
    kj.json("context", "rotate", "main", "--confirm")
    will_call(job("kid"), verb("worktree apply kid"))
    kj.json("ledger", "allow", ask)
    eventually(lambda: (project / "asked").exists())
    assert kj.wait().code == 0 and anthropic.last_results()[0].startswith("second answer")
    assert sum("late answer" in text for text in reports(kernel)) == 1


def test_a_rotated_child_is_still_its_parents(kj, kernel, will_call):
    will_call(job("kid"))
    assert kj.turn("go").code == 0
    kj.json("context", "rotate", "kid", "--confirm")
    will_call(job("kid"))
    will_call(ASKS)
    kj.json("drive", "main", "--prompt", "again")
    eventually(lambda: kernel.turn().ask_id or kernel.turn().ended_at)
    kj.json("interrupt", "main")
    assert states(kernel)["kid"] == "cancelled"


@pytest.mark.parametrize("leaving", ["conclude", "rewind"])
def test_a_conversation_that_was_left_is_told_but_not_woken(kj, kernel, anthropic, left_asking, leaving):
    ask = left_asking(files=True)
    if leaving == "conclude":
        kj.json("context", "conclude", "main")
    else:
        kj.json("rewind", "main", "--before", kernel.id_of("go"))
    kj.json("ledger", "allow", ask)
    eventually(lambda: reports(kernel))
    assert kernel.column("select state from kj.turns where context = 'main'") == ["completed"]


def test_files_are_not_put_back_under_a_child_that_is_at_work(kj, kernel, left_asking, project):
    left_asking(writes("a"))
    for words in (["undo", "main"], ["rewind", "main", "--before", kernel.id_of("go")]):
        assert kj(*words).failed_with("kid is still at work")
    assert list(tree(project)) == ["a"]
    kj.json("interrupt", "kid")
    kj.json("undo", "main")
    assert tree(project) == {}


def test_a_child_cannot_finish_with_its_own_child_still_at_work(kj, anthropic, will_call, scripted):
    will_call(job("kid", scripted(job("grandkid", scripted(ASKS, "deep answer"), background=True), "{{results}}")))
    assert kj.turn("go").code == 3
    kj.allow("grandkid")
    assert kj.wait().code == 0 and "deep answer" in anthropic.last_results()[0]


def test_archiving_a_parent_stops_its_child(kj, kernel, will_call, scripted):
    will_call(job("kid", scripted(ASKS)))
    assert kj.turn("go").code == 3
    kernel.run("select kj.archive_context('main')")
    assert states(kernel) == {"main": "cancelled", "kid": "cancelled"} and kj.json("ledger", "list") == []


def test_a_hook_can_refuse_a_delegation(kj, anthropic, will_call, home):
    hook_file.path(home).write_text('before.alone = {tool = "delegate", source = "job of kid", action = "deny"}')
    will_call(job("kid"))
    assert kj.turn("go").code == 0 and "hook alone" in anthropic.last_results()[0]
    assert len(kj.json("context", "list")) == 1


def test_a_child_spends_its_parents_budget(kj, kernel, will_call):
    kj.json("budget", "set", "main", "--tokens", 1_000_000)
    will_call(job("kid"))
    assert kj.turn("go").code == 0
    assert kernel.column("select context from kj.budgets_over('kid')") == ["main"]
