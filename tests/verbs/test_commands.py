"""Commands in Markdown files: `kj command list` and `kj command expand`."""

import os
from pathlib import Path

import pytest

from kaijutsu.seats.terminal.slash_menu import OWN
from kaijutsu.types.commands import OF_THE_CHAT


def put(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def prompt_of(kj, text, *flags):
    return kj.json("command", "expand", *flags, text)["prompt"]


@pytest.mark.parametrize(
    ("body", "given", "prompt"),
    [
        ("Fix $ARGUMENTS.", 'the "big" one', 'Fix the "big" one.'),
        ("From $1 to $2.", '"a b" don\'t', "From a b to don't."),
        ("From $0 to $1.", "a b", "From a to b."),
        ("$ARGUMENTS[1] then $ARGUMENTS[0]", "a b", "b then a"),
        ("---\narguments: [issue, branch]\n---\n$issue on $branch in $HOME", "7", "7 on  in $HOME"),
        ("$1 and $2", "a", "a and $2"),
        ("$1 costs $1.50, $100 or \\$1", "tea", "tea costs $1.50, $100 or $1"),
        ("$1 $2", "$2 $ARGUMENTS", "$2 $ARGUMENTS"),
        ("$ARGUMENTS", "a\\1\nb", "a\\1\nb"),
        ("$1を直す", "解析", "解析を直す"),
        ("Fix it.", "quickly", "Fix it.\n\nARGUMENTS: quickly"),
        ("Fix $1.", "a b", "Fix a.\n\nARGUMENTS: a b"),
        ("Fix it.", "", "Fix it."),
        ("---\r\ndescription: x\r\n---\r\nMénage\r\n$1\r\n".encode("utf-16"), "a", "Ménage\na"),
    ],
)
def test_arguments_take_their_places_and_none_is_lost(kj, project, body, given, prompt):
    put(project, {".claude/commands/go.md": body})
    assert prompt_of(kj, f"/go {given}") == prompt


def test_each_source_is_listed_and_a_project_cannot_take_the_users_name(kj, home, kernel, project):
    (project / ".git").mkdir()
    put(home.config, {"commands/ship.md": "# Mine\nShip it."})
    put(Path.home(), {".claude/commands/old habit.md": "Old."})
    put(project, {
        ".claude/commands/ship.md": "Theirs.",
        ".claude/commands/git/commit.md": "---\ndescription: Use when: done\nargument-hint: [a] [b]\n---\nCommit.",
        ".claude/skills/pdf/SKILL.md": "---\ndescription: PDFs\n---\nRun ${CLAUDE_SKILL_DIR}/x.",
        ".claude/skills/hidden/SKILL.md": "---\nuser-invocable: false\n---\nNo.",
        "web/a.js": "",
    })  # fmt: skip
    kernel.create(cwd=str(project / "web"))
    listed = kj.json("command", "list", "--context", "main")
    assert [(each["name"], each["source"], each["description"], each["hint"]) for each in listed[:-1]] == [
        ("ship", "user", "Mine", ""),
        ("old-habit", "user", "Old.", ""),
        ("project:ship", "project", "Theirs.", ""),
        ("git:commit", "project", "Use when: done", "[a] [b]"),
        ("pdf", "skill", "PDFs", ""),
    ]
    assert (prompt_of(kj, "/ship"), prompt_of(kj, "/project:ship")) == ("# Mine\nShip it.", "Theirs.")
    assert prompt_of(kj, "/PDF").startswith(f"Run {project}/.claude/skills/pdf/x.")
    assert "AGENTS.md" in prompt_of(kj, "/init")


@pytest.mark.parametrize(
    "text", ["/tmp is full", "/usr/bin/env x", "/index.html is blank", " /help", "/", "// a", "hi"]
)
def test_text_that_names_no_command_is_its_own_prompt(kj, text):
    assert kj.json("command", "expand", text) == {"prompt": text, "command": None, "caveats": []}


def test_an_unknown_name_suggests_the_nearest(kj, project):
    put(project, {".claude/commands/mend.md": "Mend."})
    assert kj("command", "expand", "/mned it").failed_with("did you mean /mend?", 2)
    assert kj("command", "expand", "/cost").failed_with("works only in the chat", 2)
    assert {each.name for each in OWN} | {"exit"} == OF_THE_CHAT


def test_a_command_runs_nothing_and_says_what_it_leaves_undone(kj, project):
    put(project, {".claude/commands/go.md": "---\nallowed-tools: Bash\n---\n!`touch ran` @secret", "secret": "heron"})
    expansion = kj.json("command", "expand", "/go")
    assert expansion["prompt"].startswith("!`touch ran` @secret\n\n") and "have not been run" in expansion["prompt"]
    assert "allowed-tools" in expansion["caveats"][0] and not (project / "ran").exists()


def test_files_that_cannot_be_used_say_why_and_links_stay_in_the_project(kj, project, tmp_path):
    put(tmp_path, {"private/key.md": "heron"})
    put(project, {".claude/commands/open.md": "---\ndescription: x\n", ".claude/commands/empty.md": ""})
    commands = project / ".claude/commands"
    (commands / "key.md").symlink_to(tmp_path / "private/key.md")
    (commands / "far").symlink_to(tmp_path / "private")
    (commands / "round").symlink_to(".")
    os.mkfifo(commands / "pipe.md")
    ran = kj("command", "list")
    assert "heron" not in ran.out and "far were left out" in ran.err and ran.out.count("Cannot be used") == 4
    for name, why in {"key": "links outside", "open": "has no end", "empty": "no text", "pipe": "not a file"}.items():
        assert kj("command", "expand", f"/{name}").failed_with(why)


@pytest.mark.slow
def test_a_run_sends_the_commands_text_and_piped_text_calls_no_command(kj, kernel, fake_backend, worker, project):
    put(project, {".claude/commands/mend.md": "Mend $ARGUMENTS. @secret", "secret": "heron"})
    kj.json("context", "create", "main", "--type", "coder", "--model", "fake/model")
    try:
        assert kj("run", "--context", "main", "/mend", "the parser", "-", input=b"a log").code == 0
        assert kj("run", "--context", "main", "-", input=b"/mend it").code == 0
        assert kj("run", "--context", "main", "/mned", "-").failed_with("did you mean /mend?", 2)
    finally:
        kj("down")
    said = kernel.column("select content from kj.blocks('main') where (role, kind) = ('user', 'text')")
    assert said == ["Mend the parser. @secret\n\na log", "/mend it"]
