import pytest

from kaijutsu.providers.catalogue import look_up
from kaijutsu.providers.keys import read_key
from kaijutsu.providers.scripted import read_script
from kaijutsu.types.messages import ProviderFault
from kaijutsu.types.records import Backend
from kaijutsu.verbs.first_run import DEFAULT_MODELS

SAVED = {
    "plain": str.encode,
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "no final newline": lambda text: text.rstrip().encode(),
}


@pytest.mark.parametrize("save", SAVED)
def test_scripts_and_keys_read_the_same_however_they_were_saved(tmp_path, save):
    (tmp_path / "script").write_bytes(SAVED[save]('[[reply]]\ntext = """会\n術"""\n'))
    assert read_script(tmp_path / "script").reply[0].text == "会\n術"
    (tmp_path / "key").write_bytes(SAVED[save]("secret\n"))
    assert read_key(Backend("b", "anthropic", 1, api_key_file=str(tmp_path / "key"))) == "secret"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "`reply`"),
        (b"[[reply]]\ntext = unquoted", "line 2"),
        (b'[[reply]]\ntxt = "typo"', "`txt`"),
        (b"[[reply]]", "reply 1"),
        (b'[[reply]]\ntext = "caf\xe9"', "not UTF-8 at line 2"),
    ],
)
def test_a_broken_script_is_refused_with_the_cause(tmp_path, content, cause):
    (tmp_path / "script").write_bytes(content)
    with pytest.raises(ProviderFault, match=cause):
        read_script(tmp_path / "script")


@pytest.mark.parametrize("content", ["", "secret\nsecret", "export KEY=secret"])
def test_a_broken_key_is_refused_without_being_shown(tmp_path, content):
    (tmp_path / "key").write_text(content)
    with pytest.raises(ProviderFault) as caught:
        read_key(Backend("b", "anthropic", 1, api_key_file=str(tmp_path / "key")))
    assert "secret" not in caught.value.message.replace(str(tmp_path), "")


@pytest.mark.parametrize(("kind", "model"), DEFAULT_MODELS.items())
def test_a_new_users_model_has_a_price_and_a_window(kind, model):
    listed = look_up(Backend(kind, kind, 100), model)
    assert listed.input_price and listed.output_price and listed.context_window
