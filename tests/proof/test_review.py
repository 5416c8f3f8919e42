import json
import os
import re

import pytest
from hypothesis import given, strategies
from markdown_it import MarkdownIt

from kaijutsu.types.errors import KjError
from kaijutsu.workflows.markup import code, paragraphs, prose
from kaijutsu.workflows.reviewing import forms, prompts
from kaijutsu.workflows.reviewing.brief import Brief, Review
from kaijutsu.workflows.reviewing.diff import read_diff
from kaijutsu.workflows.reviewing.notes import Note, read_reply
from kaijutsu.workflows.reviewing.themes import themes_of
from tests.support.anthropic import says, stream

ODD = [
    "a b.py",
    'say "hi".py',
    "tab\there.py",
    "line\nbreak.py",
    "naïve 日本.py",
    "x b/y.py",
    "-rf.py",
    "back\\slash.py",
]
PLACES = ["tests/test_{}.py", "docs/{}.md", "web/{}.css", "cli/{}.py", "shop/{}.py", "db/{}.sql"]
SMALL = b"diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1,2 +1,2 @@\n same\n--- old\n+++ new\n"


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)


def test_a_diff_of_200_files_is_reviewed_with_every_anchor_right(kj, git, project, model, anthropic, monkeypatch):
    names = ODD + [PLACES[n % 6].format(f"part{n}") for n in range(190)]
    old = {name: [f"kept {n} {line}" for line in range(1, 41)] for n, name in enumerate(names)}
    for name, lines in old.items():
        write(project / name, "\n".join(lines) + "\n")
    write(project / "logo.png", b"\0old")
    write(project / "before.py", moved := "".join(f"moved {n}\n" for n in range(20)))
    git("add", "-A"), git("commit", "-qm", "before")
    new, notes = {}, []
    for n, (name, lines) in enumerate(old.items()):
        gone = 10 + n % 20
        new[name] = [*[f"top {n}\f"] * (n % 4), *lines[: gone - 1], *lines[gone:], f"++ last {n}"]
        write(project / name, "\n".join(new[name]) + "\n" * (n % 2))
        notes += [
            {"path": name, "side": "old", "line": gone, "severity": 1 + n % 5, "text": lines[gone - 1]},
            {"path": name, "side": "new", "line": len(new[name]), "text": f"++ last {n}"},
        ]
    write(project / "logo.png", b"\0new")
    (project / "before.py").unlink()
    write(project / "after it.py", moved + "more\n")
    git("add", "-A"), git("commit", "-qm", "after")
    strays = [{"path": "a b.py", "line": 25, "text": "far"}, {"path": "nowhere.py", "line": 1, "text": "lost"}]
    said = "\n".join(["It moves things.", "```json", *map(json.dumps, notes + strays), "{broken", "```"])
    monkeypatch.setattr(prompts, "PART_CHARACTERS", 60_000)
    anthropic.will(stream(says(said)), stream(says("Nothing to add.")))

    ran = kj("--json", "review", "HEAD~1..", "--model", model)
    brief = json.loads(ran.out)
    assert ran.code == 0 and len(brief["parts"]) == 2 and len(brief["warnings"]) == 3
    assert "a b.py has no new line 25" in ran.err and "nowhere.py is not in the diff" in ran.err
    layers = list(dict.fromkeys(theme["layer"] for theme in brief["themes"]))
    assert layers == ["Schema and core", "Logic", "Entry points", "Interface", "Docs", "Tests"]
    files = {file["path"]: file for theme in brief["themes"] for file in theme["files"]}
    assert sorted(files) == sorted([*names, "logo.png", "after it.py"]) and len(files) == 200
    assert files["logo.png"]["is_binary"] and files["after it.py"]["old_path"] == "before.py"
    assert [files[name]["hunks"][-1]["lines"][-1][3] for name in names[:2]] == [True, False]

    # The numbers that the model is shown are those of the files themselves.
    parts = [part["text"] for request in anthropic.requests for part in request["messages"][0]["content"]]
    shown = dict(re.findall(r'^FILE (".*") \(.*\n((?:(?!FILE ).*\n)*)', "\n".join(parts) + "\n", re.M))
    for name in names:
        rows = re.findall(r"^([ \d]{5}) ([ \d]{5}) .(.*)$", shown[json.dumps(name, ensure_ascii=False)], re.M)
        assert len(rows) >= 11
        for before, after, text in rows:
            assert before.isspace() or old[name][int(before) - 1] == text
            assert after.isspace() or new[name][int(after) - 1] == text

    label = brief["review"]["context"]
    payload = json.loads(kj("review", "export", label, "--format", "github").out)
    assert (payload["commit_id"], payload["event"]) == (git("rev-parse", "HEAD"), "COMMENT")
    assert len(payload["comments"]) == len(brief["notes"]) == 396
    for comment in payload["comments"]:
        lines = (old if comment["side"] == "LEFT" else new)[comment["path"]]
        assert comment["body"].endswith(f": {lines[comment['line'] - 1]}")
    assert "**S5 blocker**, old line 14: kept 4 14" in kj("review", "export", label).out

    fork = kj.json("review", "ask", label, "tests/test_part0.py", "18", "--side", "old", "--prompt", "Why?")
    assert fork["parent"] == f"{label}-part-2" and kj.wait(fork["id"]).code == 0
    assert "-kept 8 18" in json.dumps(anthropic.requests[-1]["messages"][-1])


def test_uncommitted_work_is_ordered_with_no_model_and_no_program_of_the_project(kj, git, project, tmp_path):
    assert kj("review").failed_with("has no changes")
    assert kj("review", "--", "--output=x").failed_with("is not a commit", code=2)
    write(project / "cart.py", "one\n")
    write(project / ".gitattributes", "* filter=x diff=x\n")
    git("add", "-A"), git("commit", "-qm", "cart")
    write(trap := project / ".git/hooks/post-index-change", f"#!/bin/sh\ntouch {tmp_path}/ran\n")
    trap.chmod(0o755)
    for key in ("filter.x.clean", "diff.x.textconv", "diff.x.command", "diff.external", "core.fsmonitor"):
        git("config", key, str(trap))
    write(project / "cart.py", "two\n")
    write(project / "zone.py", "rate = 1\n")
    write(project / "basket.py", "import zone\n")
    write(project / os.fsdecode(b"caf\xe9.sql"), "select 1\n")
    index = (project / ".git/index").read_bytes()

    ran = kj("review")
    assert re.findall(r"^   (\S+)", ran.out, re.M) == ["caf\\xe9.sql", "zone.py", "basket.py", "cart.py"]
    assert "No model is cast as critic" in ran.err
    assert kj.json("evidence", "log", "x", "--", "true")["is_dirty"] is True
    assert not (tmp_path / "ran").exists() and (project / ".git/index").read_bytes() == index


def test_a_folder_outside_git_is_told_so(kj):
    assert kj("review").failed_with("is not in a git repository")


def test_new_files_of_every_kind_are_in_the_diff_and_unrelated_commits_are_explained(kj, git, project):
    write(project / "was", "a file\n")
    git("add", "-A"), git("commit", "-qm", "was")
    (project / "was").unlink()
    write(project / "was/now", "in a folder\n")
    write(project / "empty", "")
    (project / "link").symlink_to("nowhere")
    files = [file for theme in kj.json("review")["themes"] for file in theme["files"]]
    found = {file["path"]: (file["status"], file["added"]) for file in files}
    assert found == {"was": ("deleted", 0), "was/now": ("added", 1), "empty": ("added", 0), "link": ("added", 1)}
    stranger = git("commit-tree", "-m", "apart", "HEAD^{tree}")
    assert kj("review", f"{stranger}...HEAD").failed_with("no ancestor in common")


def test_a_series_of_commits_is_reviewed_with_a_warning(kj):
    assert kj("review", "patch", "--no-model", "-", input=SMALL + SMALL).code == 0
    [warning] = kj.json("review", "show", kj.json("review", "list")[0]["context"])["warnings"]
    assert "changes a 2 times" in warning


def test_a_stored_review_opens_though_part_of_its_diff_is_a_merges(kj, kernel, project):
    assert kj("review", "patch", "--no-model", "-", input=SMALL).code == 0
    write(project / "mixed.diff", SMALL + b"diff --cc b\n--- a/b\n+++ b/b\n@@@ -1 -1 +1 @@@\n++x\n")
    kernel.run("select kj.start_review('old', 'old', %s)", kj.json("cas", "put", "mixed.diff")["hash"])
    assert [file["path"] for theme in kj.json("review", "show", "old")["themes"] for file in theme["files"]] == ["a"]


@pytest.mark.parametrize("raw", [SMALL[:-8], b"hello", SMALL + b"diff --cc b\n@@@ -1 -1 +1 @@@\n++x\n"])
def test_a_diff_whose_lines_cannot_all_be_numbered_is_refused(raw):
    with pytest.raises(KjError):
        read_diff(raw)


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("old, new", [("i/b/x y", "w/b/x y"), ("b/x y", "b/x y"), ("a/much/longer/name", "b/b/x y")])
def test_a_path_is_read_whatever_its_prefix(old, new, ending):
    raw = ending.join([f"diff --git {old} {new}", f"--- {old}\t", f"+++ {new}\t", "@@ -1 +1 @@", "-a", "+b", ""])
    assert [(file.path, file.added) for file in read_diff(raw.encode())] == [("b/x y", 1)]


def test_a_github_comment_stays_on_one_side_and_within_its_length():
    raw = b"diff --git a/a b/a\n@@ -1,4 +11,3 @@\n one\n-two\n-three\n+TWO\n four\n"
    notes = [Note("a", "x", "old", 1, 4), Note("a", "x", "old", 4, 4), Note("a", "long\n" * 20_000, "new", 11, 13)]
    brief = Brief(Review("", "", "", None, None, "", [], None), themes_of(read_diff(raw)), notes=notes)
    comments = forms.as_github(brief)["comments"]
    assert all(0 < len(comment.pop("body")) <= 65_536 for comment in comments)
    assert comments == [
        {"path": "a", "start_line": 2, "start_side": "LEFT", "line": 3, "side": "LEFT"},
        {"path": "a", "line": 13, "side": "RIGHT"},
        {"path": "a", "start_line": 11, "start_side": "RIGHT", "line": 13, "side": "RIGHT"},
    ]


def test_notes_are_read_however_they_are_wrapped():
    files = {file.path: file for file in read_diff(SMALL)}
    notes = [{"path": "a", "line": "1", "end_line": 2, "severity": "S4", "text": "x"}, {"path": "a", "text": "y"}]
    for reply in (json.dumps(notes), json.dumps(notes, indent=2), "\n".join(map(json.dumps, notes))):
        reading = read_reply(f"Fine.\n{reply}", files)
        assert (reading.summary, reading.warnings) == ("Fine.", [])
        assert [(note.end_line, note.severity) for note in reading.notes] == [(2, 4), (None, None)]
    for wrong in ({"severity": 6}, {"line": 2, "end_line": 1}, {"line": 0}, {"line": 2, "end_line": 3}):
        assert read_reply(json.dumps(notes[1] | wrong), files).notes == []


MARKS = [*"`\\\n -+=:|#*\x1b", "``", "\n```\n", "<i>", "![a](b)", "@b", "#1", "1. ", "---", "    ", "a"]


@given(strategies.lists(strategies.sampled_from(MARKS), min_size=1, max_size=12).map("".join))
def test_text_stays_text_in_markdown(text):
    for shown in (prose(text), code(text), paragraphs(text)):
        page = MarkdownIt().enable("table").render(shown)
        assert set(re.findall(r"<(\w+)", page)) <= {"p", "code", "pre", "br"} and "\x1b" not in page
        assert not re.search(r"(?<![a-z0-9])@b", re.sub(r"(?s)<code>.*?</code>", " ", page))


def test_an_exported_note_keeps_its_lines_its_code_and_its_addresses():
    note = "Use `int | None`, as a@b.org and @sam said in #4:\n```suggestion\nif x:\n    y()\n```\n- one\n2. two"
    assert paragraphs(note) == (
        "Use `int | None`, as a@b.org and `@sam` said in `#4`:\n\n```\nif x:\n    y()\n```\n\n\\- one  \n2\\. two"
    )
