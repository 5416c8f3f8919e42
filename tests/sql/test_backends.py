import pytest

from tests.support.kernel import refused

SECRET = "sk-ant-secret"


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ("'a/b', 'anthropic'", "KJ201"),
        ("'a', 'telepathy'", "KJ202"),
        (f"'a', 'anthropic', api_key_env => '{SECRET}'", "KJ203"),
        ("'a', 'anthropic', api_key_env => 'A', api_key_file => '/a'", "KJ204"),
        (f"'a', 'anthropic', 'https://me:{SECRET}@host'", "KJ205"),
        (f"'a', 'anthropic', 'https://host/?key={SECRET}'", "KJ205"),
        ("'a', 'anthropic', 'localhost:8080'", "KJ205"),
        ("'a', 'anthropic', 'http://localhost:80a'", "KJ205"),
        ("'a', 'anthropic', 'http://localhost:99999/v1'", "KJ205"),
        ("'a', 'scripted'", "KJ206"),
        ("'a', 'anthropic', max_tokens => 0", "KJ207"),
    ],
)
def test_a_bad_backend_is_refused_without_repeating_a_secret(kernel, arguments, code):
    with refused(code) as caught:
        kernel.run(f"select kj.set_backend({arguments})")
    assert SECRET not in str(caught.value)


def test_adopting_a_key_never_replaces_a_choice(kernel):
    kernel.run("select kj.set_backend('mine', 'anthropic'), kj.set_default_model('mine/m')")
    assert kernel.value("select kj.adopt_anthropic('other')") is False
    assert kernel.rows("select name, default_model from kj.backends") == [("mine", "m")]


def test_of_two_first_runs_one_adopts_the_key(kernel):
    def adopt(connection):
        return connection.value("select kj.adopt_anthropic('m')")

    assert kernel.race(adopt, adopt) == (True, False)
    assert kernel.rows("select api_key_env, default_model from kj.backends") == [("ANTHROPIC_API_KEY", "m")]
