"""A search gives the same answer with ripgrep and without it."""

import asyncio
import os
import subprocess

import pytest
import regex
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from pathspec import GitIgnoreSpec

from kaijutsu.cluster import binaries
from kaijutsu.host import child, files, listing, ripgrep_program, searching
from kaijutsu.host.lent import LentFolder
from kaijutsu.host.loose_pattern import loosened
from kaijutsu.tools import search
from kaijutsu.types.errors import KjError
from kaijutsu.types.peers import Find


@pytest.fixture(scope="module")
def rg():
    return ripgrep_program.installed() or str(asyncio.run(binaries.ripgrep()))


@pytest.fixture(params=["ripgrep", "none"])
def find(request, rg, project):
    def run(expression=None, glob=None, path="", private=(), program=rg, **shape):
        means = searching.Means(program if request.param == "ripgrep" else None, 20)
        errand = Find(str(project / path), glob, expression, **shape)
        return searching.in_project(errand, project, [str(project / name) for name in private], means).splitlines()

    return run


def make(folder, texts):
    for name, text in texts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())


def script(path, body):
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o700)
    return str(path)


@pytest.mark.parametrize(
    ("pattern", "line"),
    [
        (r"(?<=def )\w+(?=\()", "def main():"),
        (r"foo(?!bar)", "foobaz"),
        (r"(?<=a+)b", "aab"),
        (r"\b(\w+) \1\b", "the the"),
        (r"(?P<q>['\"]).*(?P=q)", "'x'"),
        (r"\<div\>", "a <div> b"),
        (r"[a&&b]", "&"),
        (r"interface{}", "interface{}"),
        (r"^a{,2}b\Z", "ab"),
        (r"[[:upper:]]\p{Ll}", "Éé"),
        (r"(?:colour){e<=1}", "color"),
        (r"(?x) a \s b  # why", "a b"),
        (r"\((?:[^()]|(?R))*\)", "(a(b))"),
        (r"--flag", "a --flag"),
        (r"x{100}", "x" * 100),
        (r"(?i)CAFÉ$", "café"),
        (r"caf.\b", "café"),
    ],
)
def test_pythons_patterns_match_in_every_encoding(find, project, pattern, line):
    encodings = ["cp1252", "utf-16", "utf-8", "utf-8-sig"]
    make(project, {name: f"\r\n{line}\r\n".encode(name) for name in encodings})
    assert find(pattern) == [f"{name}:2:{line}" for name in encodings]


LONGER = r"\b \B \w \W \s \S \d \1 [^a] [é-ÿ] []a] {2} {,2} *? ++ (?i) \Z \. \x41"
PATTERNS = st.recursive(
    st.sampled_from([*"abAkK é.^$|*+?{}", *LONGER.split()]),
    lambda inner: (
        st.lists(inner, min_size=2, max_size=4).map("".join)
        | st.builds("({}{})".format, st.sampled_from(["", "?:", "?i:", "?=", "?!", "?<=", "?<!", "?>"]), inner)
    ),
    max_leaves=8,
)


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    lines = ["a", "ab", "aab A", "é", "aéb", "É a", "b.{}", "] 1", "k", "\u212a", "a\u00a0b", "日a本", "abab", " "]
    endings = {"utf-8": "\n", "cp1252": "\r\n", "utf-16": ""}
    texts = {
        f"{n}-{name}": (line + end).encode(name, "replace")
        for n, line in enumerate(lines)
        for name, end in endings.items()
    }
    make(folder := tmp_path_factory.mktemp("samples"), texts)
    return folder


@pytest.mark.slow
@settings(max_examples=int(os.environ.get("TEST_EXAMPLES", 120)))
@given(pattern=PATTERNS)
def test_ripgrep_never_leaves_out_a_file_that_matches(rg, samples, pattern):
    try:
        regex.compile(pattern)
    except regex.error:
        assume(False)
    errand = Find(str(samples), None, pattern)
    with_it, without = (searching.in_project(errand, samples, [], searching.Means(one, 20)) for one in (rg, None))
    assert with_it == without


@pytest.mark.parametrize("pattern", ["needle", r"(?i)ne+dle\(", r"(?<=def )\w+", r"\bid\b", r"(a+)+$", r"(x)\1"])
def test_only_the_files_that_ripgrep_names_are_read(rg, project, monkeypatch, pattern):
    make(project, {"hay": "wide hay\n", "hit": "def needle(id): xx a\n"})
    loaded = []
    monkeypatch.setattr(files, "load", lambda path: loaded.append(path.name) or path.read_bytes())
    searching.in_project(Find(str(project), None, pattern), project, [], searching.Means(rg, 20))
    assert loaded == ["hit"]
    assert subprocess.run([rg, "--quiet", "--regexp", loosened(pattern), project]).returncode == 0


def test_only_gitignore_files_from_the_project_down_count(find, project, tmp_path):
    rules = {
        "../.gitignore": "*.py",
        ".gitignore": "*.log\n!keep.log\n/top\n/a b/c/gone\n*.{x,y}\n{{name}}\n[z-a]\n",
        "a b/.gitignore": "/c/made\n!again.log",
        "a b/c/.gitignore": "wide\n.gitignore".encode("utf-16"),
        ".ignore": "*.py",
        ".git/info/exclude": "*.py",
    }
    kept = [
        "a b/c/.hidden",
        "a b/c/again.log",
        "a b/c/f.py",
        "a b/c/f.x",
        "a b/c/keep.log",
        "a b/c/name/f",
        "a b/c/top",
    ]
    make(
        project,
        rules | dict.fromkeys([*kept, "top", "a b/c/gone", "a b/c/made", "a b/c/wide", "a b/c/f.log", ".git/x"], "hit"),
    )
    assert find("hit", files_only=True) == find(path="a b/c") == kept


def test_the_kernels_own_folders_are_kept_out(find, project):
    make(project, dict.fromkeys(["ho[m]e/config/key", "ho[m]e/open"], "hit"))
    assert find("hit", private=["ho[m]e/config"]) == ["ho[m]e/open:1:hit"]


def test_what_was_passed_over_is_named(find, project, tmp_path):
    make(project, {"../out/f.py": "hit", ".gitignore": "ignored", "binary.py": b"\0hit", "big.py": "hit"})
    make(project, {"late.py": b"hit\n" + b"x" * 9000 + b"\0"})
    os.truncate(project / "big.py", files.LARGEST + 1)
    os.mkfifo(project / "pipe.py")
    for name, target in {"folder": "out", "ignored": "out", "f.py": "out/f.py", "f.txt": "out/f.py"}.items():
        (project / name).symlink_to(tmp_path / target)
    assert find("hit", "*.py") == [
        "late.py:1:hit",
        "[Links were passed over: f.py, folder]",
        "[Files that are too large or cannot be read were passed over: big.py]",
    ]


def test_lines_around_matches_are_shown_as_grep_shows_them(find, project):
    make(project, {"a": "1\nhit\nhit\n4\n5\nhit\n7\n8\n9\nhit", "b": "hit\n2\n3\n"})
    for before, after in [(1, 1), (2, 0), (0, 2), (5, 5)]:
        command = ["grep", "-n", f"-B{before}", f"-A{after}", "hit", "a", "b"]
        expected = subprocess.run(command, cwd=project, capture_output=True, text=True).stdout
        assert find("hit", before=before, after=after) == expected.splitlines()


def test_long_answers_are_cut_and_say_so(find, project):
    make(project, {"many": "hit\n" * 201, "wide": ("w" * 400 + "\n") * 1000})
    assert find("hit")[199:] == ["many:200:hit", "[There are more; narrow the search.]"]
    assert find("w")[0] == f"wide:1:{'w' * 300} [line cut]"


@pytest.mark.parametrize(
    ("expression", "glob"),
    [("(", None), ("(?au)x", None), ("(" * 2000, None), ("a{99999999999}", None), (None, "[z-a]"), (None, "../x")],
)
def test_a_bad_pattern_is_explained(find, expression, glob):
    with pytest.raises(KjError, match="the pattern is not valid"):
        find(expression, glob)


def test_a_glob_of_many_stars_is_answered(find, project):
    make(project, {"a" * 60 + ".txt": "", "a" * 60 + "b": ""})
    assert find(glob="*a" * 20 + "*b") == find(glob="*[a-c]?" * 20 + "*b") == ["a" * 60 + "b"]


@settings(max_examples=300)
@given(
    st.lists(st.sampled_from([*"ab.**?/", "[ab]", "[!a]", "[]a]", r"\*", "/**/"]), max_size=7).map("".join),
    st.lists(st.text("ab.*]", min_size=1, max_size=5), min_size=1, max_size=3).map("/".join),
)
def test_a_glob_means_what_it_does_in_gitignore(glob, name):
    glob = f"**/*{glob}"
    assert listing.matcher(glob)(name) == GitIgnoreSpec.from_lines([glob]).match_file(name)


def test_a_ripgrep_that_fails_is_done_without_and_said_to_have_failed(project, tmp_path):
    make(project, {"f": "hit"})
    means = searching.Means(script(tmp_path / "rg", "echo unknown flag >&2; exit 2"), 20)
    told = searching.in_project(Find(str(project), None, "hit"), project, [], means)
    assert told == "f:1:hit\n[Searched without ripgrep, which failed: unknown flag]"


def test_a_ripgrep_that_runs_out_of_time_is_stopped_and_what_it_found_is_given(project, tmp_path):
    make(project, {"f": "hit"})
    means = searching.Means(script(tmp_path / "rg", r"printf './f\0'; exec sleep 600"), 1)
    told = searching.in_project(Find(str(project), None, "hit"), project, [], means)
    assert told == "f:1:hit\n[Stopped after 1 seconds; narrow the search.]"


def test_a_ripgrep_that_the_model_could_have_written_is_not_run(project, monkeypatch):
    monkeypatch.setattr(ripgrep_program, "_ON_PATH", planted := script(project / "rg", ""))
    assert ripgrep_program.installed() == planted != ripgrep_program.installed([str(project)])


def test_a_machine_that_can_fetch_nothing_tries_once_and_still_searches(project, tmp_path, monkeypatch, caplog):
    make(project, {"f": "hit", "../not-a-folder": ""})
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "not-a-folder"))
    monkeypatch.setattr(ripgrep_program, "_ON_PATH", None)
    monkeypatch.setattr(ripgrep_program, "_fetches", [])
    monkeypatch.setattr(child, "_take", child._Child)
    monkeypatch.setattr(child, "_MOST_IDLE", 0)

    async def twice():
        return [await search.in_project(Find(str(project), None, "hit"), str(project), [], []) for _ in range(2)]

    assert asyncio.run(twice()) == ["f:1:hit"] * 2
    assert caplog.text.count("without ripgrep") == 1


def test_a_share_is_searched_only_while_it_is_the_folder_that_was_lent(rg, project, tmp_path):
    make(project, dict.fromkeys(["src/f", "kernel/key", "../other/f"], "hit"))
    (project / "src/out").symlink_to(tmp_path / "other")
    with LentFolder(str(project), False, [str(project / "kernel")]) as lent:
        told = asyncio.run(search.in_share(Find("", None, "hit"), lent, "/r/a/b"))
        assert told == "/r/a/b/src/f:1:hit\n[Links were passed over: /r/a/b/src/out]"
        assert "No file fits the glob" in asyncio.run(search.in_share(Find("src", "src/*", "hit"), lent, "/r/a/b"))
        project.rename(tmp_path / "moved")
        (tmp_path / "other").rename(project)
        with pytest.raises(KjError, match="moved or replaced"):
            asyncio.run(search.in_share(Find("", None, "hit"), lent, "/r/a/b"))


@pytest.mark.parametrize("folder", ["", "deep/er/"])
@pytest.mark.parametrize("kind", ["link", "pipe", "utf-16", "utf-8-sig", "cp1252"])
def test_a_gitignore_that_ripgrep_would_misread_hides_nothing_more(find, project, folder, kind):
    make(project, {f"{folder}{name}": "x" for name in ("a.log", "in/b.log", "in/keep.log")})
    inner = project / folder / "in/.gitignore"
    if kind == "link":
        (project / "rules").write_text("*.log\n")
        inner.symlink_to(project / "rules")
    elif kind == "pipe":
        os.mkfifo(inner)
    else:
        (project / folder / ".gitignore").write_text("*.log\n")
        inner.write_bytes(("# café crème\n" * (kind == "cp1252") + "!keep.log\n").encode(kind))
    names = ("a.log", "in/b.log", "in/keep.log") if kind in ("link", "pipe") else ("in/keep.log",)
    assert find("x", "*.log", files_only=True) == [folder + name for name in names]
    assert find(None, "*.log", f"{folder}in") == [folder + name for name in names if name.startswith("in/")]
