import pytest

from tests.support import loops
from tests.support.kernel import refused


def sandboxed(kernel):
    return set(kernel.column("select label from kj.contexts where sandbox"))


def test_the_nearest_answer_decides_and_only_for_a_path_that_says_where_it_is(kernel):
    given = {"/src/": True, "/src/deploy": False, "/src/deploy/docs": True, "/": False, "/a_%": True}
    for answer in given.items():
        kernel.run("select kj.set_trust(%s, %s)", *answer)
    trusted = ["/src", "/src/", "/src/api/deep", "/src/deployment", "/src/deploy/docs/x", "/src/..x", "/a_%/b"]
    others = ["/", "/srcs", "/src/deploy", "/src/deploy/x", "/abc", "src", None]
    unclear = ["/src/../etc", "/src/..", "/src//deploy", "/src/./deploy"]
    assert [f for f in trusted + others + unclear if kernel.value("select kj.is_sandboxed(%s)", f)] == trusted


def test_the_newest_answer_holds_and_says_whose_it_is(kernel):
    kernel.run("select kj.set_trust('/src'); select kj.set_trust('/src/api')")
    assert kernel.row("select * from kj.set_trust('/src/api', false)")[:3] == ("/src/api", "declined", "hajime")
    assert kernel.value("select answer from kj.withdraw_trust('/src/api/')") == "declined"
    assert kernel.rows("select folder, answer from kj.trusted_folders") == [("/src", "trusted")]
    with refused("KJU04") as caught:
        kernel.run("select kj.withdraw_trust('/src/api')")
    assert "trusted because /src is" in caught.value.diag.message_hint


@pytest.mark.parametrize(
    ("call", "code"),
    [
        *((f"set_trust({path})", "KJU01") for path in ("null", "''", "'src'", "'/src/..'", "'//'", "'/./src'")),
        ("withdraw_trust(null)", "KJU01"),
        ("set_trust('/src', null)", "KJU02"),
        ("set_trust('/')", "KJU03"),
        ("withdraw_trust('/src')", "KJU04"),
    ],
)
def test_a_bad_answer_is_refused(kernel, call, code):
    with refused(code):
        kernel.run(f"select kj.{call}")


@pytest.mark.parametrize("call", ["set_trust('/project')", "set_trust('/src', false)", "withdraw_trust('/src')"])
def test_no_model_gives_or_withdraws_an_answer(kernel, call):
    kernel.run("select kj.set_trust('/src')")
    # A model that performs under a person's name is still a model.
    kernel.create(performer="hajime")
    with refused("KJ319"), kernel.acting():
        kernel.run(f"select kj.{call}")
    token = kernel.value("select token from kj.add_key('coder')")
    with refused("KJC13"), kernel.connection.transaction():
        kernel.run("select kj_worker.act_with_token(%s)", token)
        kernel.run(f"select kj.{call}")


def test_only_a_new_context_that_was_told_nothing_follows_its_folder(kernel):
    kernel.create("old")
    kernel.run("select kj.set_trust('/project')")
    kernel.run("select kj.create_context('made', cwd => '/project/sub'); select kj.create_context('nowhere')")
    kernel.run("select kj.create_context('told', cwd => '/project', sandbox => false)")
    kernel.run("select kj.create_context('elsewhere', cwd => '/other')")
    kernel.run("select kj.start('go', label => 'started', cwd => '/project', model => 'fake/model')")
    kernel.run("select kj.start('go', label => 'bare', cwd => '/project', model => 'fake/model', sandbox => false)")
    kernel.run("select kj.start('go', 'old'), kj.fork('told', 'told-fork')")
    kernel.run("select kj.import_context('tool', 'id', 'imported', cwd => '/project')")
    kernel.run("select kj.withdraw_trust('/project')")
    kernel.run("select kj.fork('made', 'made-fork'); select kj.create_context('late', cwd => '/project')")
    assert sandboxed(kernel) == {"made", "started", "made-fork"}


def test_a_sandboxed_model_cannot_use_a_declined_folder_to_get_out(kernel):
    kernel.run("select kj.set_trust('/project/sub', false)")
    kernel.create(sandbox=True)
    with kernel.acting():
        kernel.run("select kj.create_context('child', 'coder', cwd => '/project/sub')")
    assert sandboxed(kernel) == {"main", "child"}


@pytest.mark.parametrize(("told", "is_confined"), [({}, True), ({"sandbox": False}, False)])
def test_a_loops_passes_and_check_follow_its_folder(kernel, told, is_confined):
    kernel.run("select kj.set_trust('/project')")
    assert loops.start(kernel, "one", **told).sandbox == is_confined
    loops.claim_success(kernel)
    [check] = loops.tend(kernel, loops.new_worker(kernel))
    assert check["sandbox"] == ("job-pass-1" in sandboxed(kernel)) == is_confined


def test_an_outside_agents_home_follows_its_folder_only_when_it_is_new(kernel):
    kernel.run("select kj.create_character('agent', 'model')")
    token = kernel.value("select token from kj.add_key('agent')")

    def enter(arguments):
        with kernel.connection.transaction():
            kernel.run("select kj_worker.act_with_token(%s)", token)
            return kernel.value(f"select sandbox from kj.enter_as_guest({arguments})")

    assert not enter("'/src/old'")
    kernel.run("select kj.set_trust('/src')")
    assert [enter(given) for given in ("'/src/old'", "'/src/new'", "'/src/told', false")] == [False, True, False]
