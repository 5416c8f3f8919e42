import os

import pytest

from kaijutsu.host import front_matter, skills
from kaijutsu.host.project import Project
from kaijutsu.host.prose import Unreadable


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "someone"))
    return tmp_path / "someone"


def skill(base, name, text, place=".claude"):
    (file := base / place / "skills" / name / "SKILL.md").parent.mkdir(parents=True)
    file.write_bytes(text if isinstance(text, bytes) else text.encode())
    return file


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("about: >-\n  Cut a\n  release.", "Cut a release."),
        ('About: "Say \\"no\\": twice" # why', 'Say "no": twice'),
        ("about: no", "no"),
        ("about: 1.10", "1.10"),
        ("about: [file]", "[file]"),
        ("about: [number] [priority]", "[number] [priority]"),
        ("about: Use when: asked\n  or told", "Use when: asked or told"),
        ("other: a: b\nabout: 'It''s'", "It's"),
        ("about: !!python/object/apply:os.getcwd x", "x"),
        ('about: "\\0 \\ud800"', "\ufffd \ufffd"),
        pytest.param("about: " + "[" * 600, "[" * 600, id="deep"),
        ("", ""),
    ],
)
def test_a_field_is_read_as_its_writer_meant(written, meant):
    document = front_matter.parse(f"---\n{written}\n---\nBody\n---\nMore\n")
    assert (document.text("about"), document.body) == (meant, "Body\n---\nMore")


def test_front_matter_may_be_missing_but_not_left_open():
    assert front_matter.parse("Just text\n") == front_matter.Document(None, "Just text")
    with pytest.raises(Unreadable, match="no end"):
        front_matter.parse("---\nname: x\n")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_skill_saved_on_windows_keeps_its_whole_description(tmp_path, encoding):
    about = "Réserve une table au café. " * 30 + "Fin."
    file = skill(tmp_path / "p", "book", f"---\r\ndescription: {about}\r\n---\r\nSteps".encode(encoding))
    assert skills.discover(tmp_path / "p") == skills.Skills([skills.Skill("book", about, file)], [])


def test_colour_codes_pasted_from_a_terminal_hide_no_field(tmp_path):
    skill(tmp_path / "p", "ship", "---\n\x1b[31mdescription: Cut it\x1b[0m\n---\nSteps")
    assert skills.discover(tmp_path / "p").found[0].description == "Cut it"


def test_the_nearest_skill_of_a_name_hides_the_others(tmp_path, home):
    (tmp_path / "p/.git").mkdir(parents=True)
    skill(tmp_path / "p/api", "ship", "Near")
    skill(tmp_path / "p", "ship", "Far")
    skill(tmp_path / "p", "lint", "# Lint it\n\nSteps", ".agents")
    skill(home, "x", "---\nname: mine\ndescription: Own\ndisable-model-invocation: true\n---\n")
    assert [(s.name, s.description, s.is_for_models) for s in skills.discover(tmp_path / "p/api").found] == [
        ("ship", "Near", True),
        ("lint", "Lint it", True),
        ("mine", "Own", False),
    ]


def test_a_skill_that_cannot_be_used_is_named(tmp_path):
    (tmp_path / "secret").write_text("private")
    (linked := skill(tmp_path / "p", "linked", "")).unlink()
    linked.symlink_to(tmp_path / "secret")
    (pipe := skill(tmp_path / "p", "pipe", "")).unlink()
    os.mkfifo(pipe)
    skill(tmp_path / "p", "void", "")
    assert skills.discover(tmp_path / "p") == skills.Skills(
        [],
        [
            "The skill .claude/skills/linked/SKILL.md was left out: it links outside the project.",
            "The skill .claude/skills/pipe/SKILL.md was left out: it is not a file.",
            "The skill .claude/skills/void/SKILL.md was left out: it is empty.",
        ],
    )


def test_a_repository_of_dotfiles_is_not_the_project(home):
    (home / ".git").mkdir(parents=True)
    (home / "notes").mkdir()
    assert Project.around(home / "notes").top == home / "notes"
