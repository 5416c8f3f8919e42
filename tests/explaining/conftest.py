import json

import pytest

from tests.support.command import InProcess
from tests.support.explaining import humming_voice


@pytest.fixture
def explain(tmp_path, project, monkeypatch, capfd):
    """Saves a script as talk.md, and runs `kj explain` on it with no kernel. Returns its result."""
    monkeypatch.setenv("KJ_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("KJ_VOICE", humming_voice(tmp_path / "voice"))
    monkeypatch.chdir(project)

    def run(script, *flags, name="talk.md", code=0):
        (project / name).write_text(script)
        ran = run.kj("explain", "--json", "--size=160x90", *flags, "--", name)
        assert ran.code == code, ran
        return json.loads(ran.out) if ran.out else ran

    run.kj, run.said = InProcess(monkeypatch, capfd), tmp_path / "voice" / "said"
    return run
