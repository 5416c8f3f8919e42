import pytest
from PIL import Image

from kaijutsu.host.environment import toolchain
from tests.support.anthropic import stream, uses
from tests.support.confinement import needs_bubblewrap
from tests.support.explaining import humming_voice, needs


def test_without_a_sandbox_it_asks_as_any_program_would(kj, home):
    def verdict(command):
        return kj.json("gate", "check", "--", command)["verdict"]

    assert verdict("kj explain --help") == "allow"
    # If that word is "--", the script is a file named --help.
    for command in ("kj explain a.md", "kj --json explain a.md --check", 'kj explain "$(echo --)" --help'):
        assert verdict(command) == "ask"
    (home.config / "policy.toml").write_text('allow = ["kj explain"]')
    assert verdict("kj explain a.md") == "allow"
    for setting in ("KJ_VOICE='touch x'", "KJ_VOICE='touch x';", "export KJ_VOICE=x;", "env KJ_VOICE=x"):
        assert verdict(f"{setting} kj explain a.md") == "ask"
    for command in ("for KJ_VOICE in x; do kj explain a.md; done", "echo x | { read KJ_VOICE; kj explain a.md; }"):
        assert verdict(command) == "ask"
    assert verdict("printf -v KJ_VOICE x; kj explain a.md") == "ask"


def test_a_context_takes_the_voice_unless_it_holds_a_key():
    assert toolchain({"KJ_VOICE": "piper -m a.onnx"}) == {"KJ_VOICE": "piper -m a.onnx"}
    assert toolchain({"KJ_VOICE": "speak -H 'Authorization: Bearer abc'"}) == {}


@needs_bubblewrap
@needs("ffmpeg", "fc-match")
@pytest.mark.slow
def test_an_explainer_checks_renders_and_looks_unasked_and_stays_confined(
    kj, anthropic, worker, fake_backend, project, tmp_path, monkeypatch
):
    monkeypatch.setenv("KJ_VOICE", humming_voice(project / "voice"))
    Image.new("RGB", (4, 4)).save(private := tmp_path / "private.png")
    kj.json("context", "create", "main", "--type", "explainer", "--model", "fake/claude-sonnet-5", "--sandbox")
    results = []
    for tool, arguments in [
        ("write", {"path": "talk.md", "content": "> Hello\n\n1 word"}),
        ("write", {"path": "peek.md", "content": f"![]({private})\n\n1 word"}),
        ("kj", {"command": "explain talk.md"}),
        ("shell", {"command": "kj explain talk.md --check && kj explain talk.md --frames --size 160x90"}),
        ("read", {"path": ".kj/explain/frames/1-1.png"}),
        ("shell", {"command": "kj explain peek.md; kj explain talk.md --preset mine; kj --confirm explain talk.md"}),
    ]:
        anthropic.will(stream(uses(tool, **arguments)))
        assert kj.turn("go").code == 0
        results.append(str(anthropic.last_results()[0]))
    assert "with the shell tool" in results[2]
    assert "1 new, voice KJ_VOICE" in results[3] and f"{project}/.kj/explain/frames/1-1.png" in results[3]
    assert "image/png" in results[4]
    assert "there is no file" in results[5] and results[5].count("\nkj: ") == 3 and "wrote" not in results[5]
    assert not [change for change in kj.json("diff", "main") if ".kj" in change["path"]]
