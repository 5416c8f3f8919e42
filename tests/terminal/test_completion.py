import shutil

import pytest

from kaijutsu.cli.main import NOUNS
from kaijutsu.verbs.parse import verbs_of

AWKWARD = "it's $(touch gone): 会"
SHELLS = {
    "bash": (["--norc"], 'PS1="> "; eval "$(kj completion bash)"'),
    "zsh": (["-f"], 'PS1="> "; autoload -U compinit; compinit -u -D; eval "$(kj completion zsh)"'),
    "fish": (["--no-config", "--private"], "set fish_autosuggestion_enabled 0; kj completion fish | source"),
}


def offered(kj, line):
    return [row.partition("\t")[0] for row in kj("complete", "--", "fish", line).out.splitlines()]


def test_candidates_come_from_the_declarations_and_the_kernel(kj, kernel):
    kernel.create()
    ask = kernel.asking()
    assert offered(kj, "kj --json ledger deleg") == ["delegation"]
    assert offered(kj, "kj ledger delegation ") == ["grant", "revoke"]
    assert offered(kj, "kj ledger allow ") == [ask[:8]]
    assert offered(kj, "kj ledger allow 1 --remember ") == ["always", "project", "schedule", "session"]
    assert offered(kj, "kj ledger allow 1 --remember=p") == ["--remember=project"]
    assert offered(kj, "kj drive --prompt 'a b' m") == offered(kj, "kj run --context ") == ["main"]
    assert offered(kj, "kj context create x --as haj") == ["hajime"]
    assert offered(kj, "kj context archive main --c") == ["--confirm"]
    assert offered(kj, "kj say main ") == offered(kj, "kj say -- --") == offered(kj, "kj nothing ") == []


def test_every_verb_completes_even_with_no_kernel(kj, monkeypatch):
    monkeypatch.setenv("KJ_DATABASE_URL", "postgresql:///db?host=/nonexistent")
    for name in (verb.name for noun in NOUNS for verb in verbs_of(NOUNS, noun)):
        assert "--help" in offered(kj, f"kj {name} -")
    assert kj("complete", "--", "bash", "kj wait ").code == 0


@pytest.mark.parametrize("shell", SHELLS)
@pytest.mark.slow
def test_tab_in_a_real_shell(kernel, terminal, project, shell):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    kernel.create(AWKWARD)
    (project / "picture.png").write_text("")
    flags, setup = SHELLS[shell]
    prompt = terminal(*flags, program=shutil.which(shell))
    prompt.type(f"{setup}; echo READY-(math 1)\r" if shell == "fish" else f"{setup}; echo READY-$((1))\r")
    prompt.until("READY-1")

    for keys, line in (("kj conte\t", "kj context"), ("ren\t", "kj context rename"), ("it\t", "会")):
        prompt.type(keys)
        prompt.until(lambda line=line: prompt.draft.endswith(line))
    prompt.type("renamed\r")
    prompt.until("renamed to renamed")
    for keys, line in (("kj run --context=ren\t", "--context=renamed"), ("\x15kj cas put pic\t", "picture.png")):
        prompt.type(keys)
        prompt.until(lambda line=line: prompt.draft.endswith(line))
    assert not (project / "gone").exists()
