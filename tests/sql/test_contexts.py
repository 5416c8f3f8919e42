import pytest

from tests.support.kernel import refused


def label_of(kernel, ref):
    return kernel.value("select label from kj.context(%s)", ref)


def test_a_fresh_kernel_has_one_person_who_is_the_caller_and_the_reviewer(kernel):
    [person] = kernel.rows("select * from kj.characters where kind = 'human'")
    assert (person.name, person.is_default_reviewer) == ("hajime", True)
    assert kernel.row("select * from kj.whoami()") == person


def test_a_renamed_character_keeps_its_id_its_login_and_its_words(kernel):
    kernel.create()
    kernel.say("hello")
    before = kernel.value("select id from kj.whoami()")
    kernel.run("select kj.rename_character('hajime', '始')")
    assert kernel.row("select id, name from kj.whoami()") == (before, "始")
    assert kernel.blocks()[0].author == "始"
    with refused("KJ104"):
        kernel.run("select kj.rename_character('始', 'coder')")
    with refused("KJ103"):
        kernel.run("select kj.rename_character('hajime', 'other')")


def test_each_type_has_its_own_performer(kernel):
    kernel.run("select kj.create_context('a') a, kj.create_context('b', 'coder')")
    assert kernel.rows("select type, performer from kj.contexts order by label") == [
        ("default", "assistant"),
        ("coder", "coder"),
    ]


def test_a_context_is_named_by_label_prefix_id_fragment_or_dot(kernel):
    ids = {label: str(kernel.value("select kj.create_context(%s)", label)) for label in ("api", "api-docs", "web")}
    assert label_of(kernel, "api") == "api"
    assert label_of(kernel, "api-") == "api-docs"
    for fragment in (ids["web"], ids["web"][:8], ids["web"][-8:].upper()):
        assert label_of(kernel, fragment) == "web"
    with refused("KJ301"):
        label_of(kernel, ".")
    kernel.run("set kj.context = 'web'")
    assert label_of(kernel, ".") == "web"
    with refused("KJ302"):
        label_of(kernel, ".parent")
    kernel.run("update kernel.context set parent_id = 1 where label = 'web'")
    assert label_of(kernel, ".parent") == label_of(kernel, "we.parent") == "api"


def test_an_ambiguous_name_lists_the_candidates(kernel):
    kernel.run("select kj.create_context('api-tests') a, kj.create_context('api-docs')")
    with refused("KJ304") as caught:
        label_of(kernel, "api")
    assert caught.value.diag.message_primary == '"api" matches 2 contexts: api-docs, api-tests'


@pytest.mark.parametrize("ref", ["", "%", "_ain", None, "other"])
def test_a_name_is_never_a_pattern(kernel, ref):
    kernel.create()
    with refused("KJ303"):
        label_of(kernel, ref)


def test_a_label_cannot_capture_another_contexts_id(kernel):
    first = str(kernel.value("select kj.create_context('first')"))
    kernel.run("select kj.create_context(%s)", first)
    assert label_of(kernel, first) == "first"


@pytest.mark.parametrize("label", ["", None, ".", ".x", "-x", " x", "x ", "a\nb", "a\x1b[2J", "x.parent", "x" * 101])
def test_a_label_that_could_mislead_is_refused(kernel, label):
    with refused("KJ001"):
        kernel.run("select kj.create_context(%s)", label)


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ("type => 'nope'", "KJ306"),
        ("model => 'bare'", "KJ208"),
        ("model => 'nope/model'", "KJ209"),
        ("cwd => 'relative'", "KJ002"),
        ("performer => 'nobody'", "KJ103"),
    ],
)
def test_bad_settings_create_nothing(kernel, arguments, code):
    with refused(code):
        kernel.run(f"select kj.create_context('x', {arguments})")
    assert kernel.rows("select * from kj.contexts") == []


def test_of_two_racing_creations_one_gets_the_label(kernel):
    def create(connection):
        return connection.value("select kj.create_context('same')")

    with refused("KJ305"):
        kernel.race(create, create)
    assert kernel.value("select count(*) from kj.contexts") == 1


def test_a_context_follows_the_default_model_until_it_has_its_own(kernel):
    kernel.create(model=None)
    kernel.run("select kj.set_backend('a', 'anthropic'), kj.set_default_model('a/org/one')")
    assert kernel.value("select model from kj.contexts") == "a/org/one"
    assert kernel.row("select model, cwd from kj.set_context('main', 'a/two')") == ("a/two", "/project")


def test_a_role_bound_to_no_character_cannot_write_or_work(kernel, stranger):
    kernel.create()
    for call in ("say('main', 'x')", "create_context('x')", "set_backend('x', 'anthropic')", "prune_deltas()"):
        with refused("KJ101"):
            stranger.run(f"select kj.{call}")
    with refused("KJ102"):
        stranger.claims()
    with refused("42501"):
        stranger.run("select * from kernel.body")
