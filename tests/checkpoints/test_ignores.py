import subprocess
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kaijutsu.checkpoints.ignores import Ignores
from kaijutsu.types.errors import KjError
from tests.support.git import git
from tests.support.trees import put

FILES = ["a.py", "b", "src/a.py", "src/b/c.txt", "src/b/a/b", "doc/src/x y"]
GLOBS = [
    "*",
    "*/",
    "b",
    "b/",
    "/b",
    "*.py",
    "src",
    "src/*",
    "src/**",
    "**/b",
    "src/**/b",
    "/*",
    "a",
    "[ab]*",
    "x y",
    "#b",
]
rules = st.lists(st.tuples(st.sampled_from(["", "!"]), st.sampled_from(GLOBS)).map("".join), max_size=4).map("\n".join)


@settings(max_examples=60)
@given(rules, rules, rules)
def test_the_same_files_are_ignored_as_git_ignores(top, inner, excluded):
    with tempfile.TemporaryDirectory() as folder:
        git(folder, "init", "-q")
        put(Path(folder), dict.fromkeys(FILES, ""))
        put(Path(folder), {".gitignore": top, "src/.gitignore": inner, ".git/info/exclude": excluded})
        listed = subprocess.run(["git", "check-ignore", *FILES], cwd=folder, capture_output=True, text=True).stdout
        ignores = Ignores(folder)
        assert [name for name in FILES if ignores.ignores(f"{folder}/{name}", False)] == listed.splitlines()


@pytest.mark.parametrize(("rule", "is_ignored"), [("*.log", True), ("*", False)])
def test_a_repository_above_has_a_say_unless_it_ignores_the_whole_folder(tmp_path, rule, is_ignored):
    put(tmp_path, {".git/HEAD": "", ".gitignore": rule, "sub/x.log": ""})
    assert Ignores(f"{tmp_path}/sub").ignores(f"{tmp_path}/sub/x.log", False) == is_ignored


def test_a_pattern_that_would_take_for_ever_is_given_up(tmp_path, monkeypatch):
    monkeypatch.setattr("kaijutsu.checkpoints.ignores._MATCH_SECONDS", 0.01)
    put(tmp_path, {".gitignore": "*a" * 30 + "*[bc]"})
    with pytest.raises(KjError, match="takes too long"):
        Ignores(str(tmp_path)).ignores(f"{tmp_path}/{'a' * 200}", False)
