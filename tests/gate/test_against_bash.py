"""Whatever the planner would let through, real bash must run exactly as planned."""

import random
import subprocess

import pytest

PIECES = [
    *[
        "cat ",
        "cat ",
        "echo ",
        "wc ",
        "rm ",
        "cd src",
        "cd links",
        "README.md",
        "a.py",
        "out",
        "../",
        "secret",
        "src/",
        "*",
    ],
    *[" ", " ", " ", " ", ";", "; ", "\n", " && ", " || ", " | ", "(", ")", "{ ", "; }", "! ", "#", "\\", "\\\n", "\t"],
    *[
        "'",
        "'",
        '"',
        '"',
        "`",
        "$(",
        "$",
        "$x",
        "${x}",
        "x=",
        "{",
        "}",
        ",",
        "<",
        "2>/dev/null",
        "<<E\n",
        "\nE\n",
        "<<<",
        "[ ",
        " ]",
    ],
]
RECORDER = (
    """command_not_found_handle() { local IFS=$'\\1'; printf '%s\\0' "$*" >&9; }; PATH=/nonexistent; eval "$1" """
)


def commands(seed, count):
    dice = random.Random(seed)
    return {"cat " + "".join(dice.choices(PIECES, k=dice.randint(1, 9))) for _ in range(count)}


@pytest.mark.parametrize("count", [1500, pytest.param(6000, marks=pytest.mark.slow)])
def test_no_command_that_passes_runs_anything_unplanned(plan, workspace, tmp_path, count, seed=1):
    checked = 0
    for command in sorted(commands(seed, count)):
        statements = plan(command).statements
        if not all(statement.waiver for statement in statements):
            continue
        checked += 1
        script = f"exec 9>{tmp_path}/ran; {RECORDER}"
        subprocess.run(["bash", "-c", script, "bash", command], cwd=workspace, env={}, input=b"", capture_output=True)
        planned = {frozenset(statement.words) for statement in statements}
        for ran in (tmp_path / "ran").read_text().split("\0")[:-1]:
            assert any(set(ran.split("\1")) <= words or _may_glob(command) for words in planned), (command, ran)
            assert ran.split("\1")[0] in ("cat", "wc"), (command, ran)
            assert "../secret" not in ran.split("\1") or "cd " in command, (command, ran)
    assert checked > count / 10


def _may_glob(command):
    """From one of several folders a glob may match nothing, and bash then passes it on as written."""
    return "*" in command and "cd " in command
