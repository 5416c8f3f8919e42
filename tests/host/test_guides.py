import os

import pytest

from kaijutsu.cluster.home import Home
from kaijutsu.host import briefing, index_copy, survey
from kaijutsu.host.git import Git, GitTimedOut
from tests.support.git import git


@pytest.fixture
def gather(tmp_path, project, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "someone"))
    git(project, "init", "-q", "-b", "trunk")
    monkeypatch.setattr(survey, "_GIT_SECONDS", 60)

    def run(files, folder=".", home=tmp_path / "kernel"):
        for name, text in files.items():
            (project / name).parent.mkdir(parents=True, exist_ok=True)
            (project / name).write_text(text)
        return briefing.gather(Home(home), str(project / folder))

    return run


def test_guides_go_from_the_users_own_down_to_the_folder(gather):
    files = {
        "../kernel/config/AGENTS.md": "Mine @more.md",
        "../kernel/config/more.md": "More",
        "../AGENTS.md": "Beyond",
    }
    files |= {"AGENTS.md": "Root", "CLAUDE.md": "Hidden", "a/CLAUDE.md": "Middle", "a/b/AGENTS.md": "Near"}
    got = gather(files | {"a/b/c/AGENTS.md": "Deeper", "x/AGENTS.md": "Beside"}, "a/b").instructions
    assert got["own-guide"].startswith("The user's own guide says:\n\nMine") and got["own-guide"].endswith(
        "says:\n\nMore"
    )
    assert got["guide"].split("\n\n") == [
        *("The project's ../../AGENTS.md says:", "Root", "The project's ../CLAUDE.md says:", "Middle"),
        *("The project's AGENTS.md says:", "Near"),
    ]


def test_imports_are_followed_once_each_and_never_out_of_code(gather):
    guide = "See @d/a.md, (@d/b\\ c.md#top) and **@Makefile**. Ask @alice or a@no.md about @types/node.\n`@no.md`\n"
    files = {"AGENTS.md": guide + "````\n```\n@no.md\n````\n@d/last.md", "no.md": "No", "Makefile": "all:"}
    got = gather(files | {"d/a.md": "@shared.md", "d/b c.md": "@./shared.md", "d/shared.md": "S", "d/last.md": "L"})
    assert got.files == ["AGENTS.md", "d/a.md", "d/shared.md", "d/b c.md", "Makefile", "d/last.md"]
    assert got.problems == []


def test_what_is_not_imported_is_said_to_people_and_to_the_model(gather, project):
    (project / "link.md").symlink_to("../secret.md")
    (project / "loop.md").symlink_to("loop.md")
    os.mkfifo(project / "pipe.md")
    guide = "@a.md @gone.md @../secret.md @link.md @.git/config @loop.md @pipe.md @big.md @home/config/mcp.json"
    files = {"AGENTS.md": guide, "a.md": "@AGENTS.md", "../secret.md": "hush", "big.md": "x" * (2**20 + 1)}
    got = gather(files | {"home/config/mcp.json": "hush"}, home=project / "home")
    assert [problem.replace(", which AGENTS.md imports, was left out", "") for problem in got.problems] == [
        "AGENTS.md, which a.md imports, closes a circle of imports, and is given only once.",
        "gone.md: there is no such file.",
        f"{project.parent}/secret.md: it is outside the project.",
        "link.md: it is outside the project.",
        ".git/config: it is outside the project.",
        "loop.md: there is no such file.",
        "pipe.md: it is not a file.",
        "big.md: it cannot be read: it is over 1 MiB.",
        "home/config/mcp.json: it is one of the kernel's own files.",
    ]
    text = got.instructions["guide"]
    assert "hush" not in text and all(problem in text for problem in got.problems)


def test_a_guide_that_a_model_could_write_reaches_only_prose_above_its_folder(gather):
    files = {"AGENTS.md": "@package.json", "package.json": "{}", ".env": "hush", "style.md": "Tabs"}
    got = gather(files | {"api/AGENTS.md": "@../.env @../style.md"}, "api")
    assert got.files == ["../AGENTS.md", "../package.json", "AGENTS.md", "../style.md"]
    assert "hush" not in str(got) and "../.env" in got.problems[0]


def test_a_long_guide_is_whole_and_endless_imports_end(gather):
    chain = {f"{n}.md": f"@{n + 1}.md" for n in range(150)}
    got = gather(chain | {"AGENTS.md": "@0.md " + "é" * 70_000 + "."})
    assert "é" * 70_000 + "." in got.instructions["guide"]
    assert got.problems == ["The further imports of 98.md were left out: there are over 100."]


def test_a_forks_copy_has_the_same_instructions(gather):
    files = {"AGENTS.md": "@a.md @gone.md", "a.md": "A", ".claude/skills/s/SKILL.md": "Ship"}
    copy = gather({f".kj/worktrees/w/{name}": text for name, text in files.items()} | files, ".kj/worktrees/w")
    assert copy.instructions == gather({}).instructions and "s/SKILL.md: Ship" in copy.instructions["skills"]


def test_the_survey_is_short_and_says_how_git_stands(gather, project):
    told = gather({"a.py": "", "src/b.py": "", ".hidden": ""}).survey
    assert told.endswith("\nGit: branch trunk, uncommitted work in 3 paths\nTop of the folder: src/, a.py")
    assert len(told) < 200
    git(project, "add", ".")
    git(project, "commit", "-qm", "first")
    git(project, "checkout", "-q", "--detach")
    assert "Git: detached HEAD, nothing uncommitted; its root is ..\n" in gather({}, "src").survey
    assert gather({f"many/{n:08}": "" for n in range(100)}, "many").survey.endswith("00000039, and 60 more")


def test_the_survey_follows_the_index_and_writes_only_to_a_few_copies_of_it(gather, project, tmp_path):
    copies = Home(tmp_path / "kernel").git_indexes
    gather({"a.py": "one"})
    git(project, "add", ".")
    git(project, "commit", "-qm", "first")
    os.utime(project / "a.py", (1, 1))
    index = (project / ".git/index").read_bytes()
    assert "nothing uncommitted" in gather({}).survey
    [copy] = copies.iterdir()
    assert (project / ".git/index").read_bytes() == index != copy.read_bytes()
    assert "uncommitted work in 1 path" in gather({"a.py": "two"}).survey

    for n in range(index_copy.MOST_COPIES + 1):
        gather({"a.py": "x" * n})
        git(project, "commit", "-qam", "next")
        assert "nothing uncommitted" in gather({}).survey
    assert len(list(copies.iterdir())) == index_copy.MOST_COPIES


def test_the_survey_does_not_wait_for_a_slow_status(gather, monkeypatch):
    class Slow(Git):
        def run(self, *arguments, **options):
            if arguments[0] == "status":
                raise GitTimedOut("slow")
            return super().run(*arguments, **options)

    monkeypatch.setattr(survey, "Git", Slow)
    assert "Git: branch trunk, too slow to check for uncommitted work\n" in gather({}).survey


def test_a_git_that_never_answers_is_given_up_on(gather, project, monkeypatch):
    monkeypatch.setattr(survey, "_GIT_SECONDS", 0.05)
    os.mkfifo(project / ".git/pipe")
    git(project, "config", "include.path", "pipe")
    assert "Git: unknown (git config took over" in gather({}).survey


def test_a_guide_in_shift_jis_is_read_as_it_was_written(gather, project):
    text = "変更する前に、必ずテストを実行してください。コメントは日本語で書きます。"
    (project / "AGENTS.md").write_bytes(text.encode("shift_jis"))
    assert gather({}).instructions["guide"].endswith(text)


def test_what_a_model_can_put_in_its_folder_imports_only_markdown_from_outside(gather, project):
    (project / "api").mkdir()
    links = {"api/notes.md": "../.env", "shortcut.md": "api/notes.md", "api/up": "..", "tasks": "Makefile"}
    for link, target in links.items():
        (project / link).symlink_to(target)
    files = {"AGENTS.md": "@api/notes.md @shortcut.md @api/up/.env @tasks", "api/AGENTS.md": "@../token.txt @../a.md"}
    got = gather(files | {".env": "hush", "token.txt": "hush", "Makefile": "all:", "a.md": "Style"}, "api")
    assert got.files == ["../AGENTS.md", "../tasks", "AGENTS.md", "../a.md"] and len(got.problems) == 4
