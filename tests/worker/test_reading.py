"""What read, glob and edit make of awkward files and near misses, through a real worker."""

import json
import re

import pytest

from tests.support.documents import pdf

pytestmark = pytest.mark.usefixtures("coder")


def test_lines_have_tags_only_where_a_cast_asks(kj, use, anthropic, project):
    def edits_by_anchor():
        return any("start" in tool["input_schema"]["properties"] for tool in anthropic.requests[-1]["tools"])

    (project / "f").write_text("one\n")
    assert use("read", path="f") == "1|one" and not edits_by_anchor()
    assert kj.json("cast", "set", "coder", "--line-tags", "yes")["line_tags"]
    assert re.fullmatch(r"1:\w{3}\|one", tagged := use("read", path="f")) and edits_by_anchor()
    kj.json("cast", "set", "coder", "--line-tags", "no")
    assert "+two" in use("edit", path="f", start=tagged[:5], new_string="two")


@pytest.mark.slow
def test_documents_and_long_lines_are_shown(use, project):
    (project / "a.pdf").write_bytes(pdf("one", "two"))
    (project / "a.ipynb").write_text(json.dumps({"cells": [{"cell_type": "code", "source": ["x = 1"]}]}))
    (project / "small").write_text("a" * 3000 + "end\n")
    (project / "large").write_text(("a" * 30_000 + "end\n") * 2)
    assert use("read", path="a.pdf", pages="2") == "[page 2]\ntwo"
    assert use("read", path="a.ipynb").startswith("[cell 1, code]\nx = 1\n")
    assert use("read", path="a.ipynb", raw=True).startswith('1|{"cells"')
    assert use("read", path="small").endswith("end") and use("read", path="large", offset=2, limit=1).endswith("end")
    assert use("read", path="large").endswith("[line cut, of 30003 characters; limit 1 shows more]")


def test_a_near_miss_is_told_what_is_there_but_only_in_the_workspace(use, project, tmp_path):
    (project / "src").mkdir()
    (project / "src/9.15\u202fAM.txt").write_text("total = price * count\n")
    (tmp_path / "private.txt").write_text("")
    assert '"src/9.15\u202fAM.txt" (with U+202F)' in use("read", path="src/9.15 AM.txt")
    assert "did you mean" in use("edit", path="Src/9.15\u202fAM.txt", old_string="a", new_string="b")
    assert "private.txt" not in use("read", asks=True, path="../privat.txt")
    told = use("edit", path="src/9.15\u202fAM.txt", old_string="total = price * cuont", new_string="")
    assert "1|total = price * count\n" in told


def test_a_glob_follows_a_link_that_it_names_only_inside_the_project(use, project, tmp_path):
    (project / "shared/deep").mkdir(parents=True)
    for name in ("shared/a.md", "shared/deep/b.md", "../outer.md"):
        (project / name).write_text("heron")
    (project / "docs").symlink_to("shared")
    (project / "out").symlink_to(tmp_path)
    assert use("glob", pattern="docs/*.md").partition("\n[")[0] == "shared/a.md"
    assert use("grep", pattern="heron", glob="docs/deep/*").startswith("shared/deep/b.md:1:")
    assert use("glob", pattern="out/*.md").startswith("[Nothing matches.]")


@pytest.mark.slow
def test_a_notebook_is_edited_as_it_was_shown_and_never_broken(use, project):
    def notebook(first, second):
        cells = [{"cell_type": "code", "metadata": {"source": "x = 1"}, "source": each} for each in (first, second)]
        return json.dumps({"cells": cells}, indent=1, ensure_ascii=False).replace("\n", "\r\n").encode()

    (file := project / "a.ipynb").write_bytes(notebook(['f("é")\n', "x = 1"], "y = 2"))
    use("edit", path="a.ipynb", old_string='f("é")\nx = 1', new_string='f("é", "\\d")\nx = 2\nz = 3')
    use("edit", path="a.ipynb", old_string="y = 2", new_string="y = 2\nw = '\\n'")
    use("edit", path="a.ipynb", old_string="z = 3", new_string='z = \\"3\\"')
    edited = notebook(['f("é", "\\d")\n', "x = 2\n", 'z = "3"'], "y = 2\nw = '\\n'")
    assert file.read_bytes() == edited
    assert "more than once" in use("edit", path="a.ipynb", old_string="= 2", new_string="= 4")
    assert "not in the file" in use("edit", path="a.ipynb", old_string="x = 2\nq", new_string="")
    assert "JSON broken" in use("edit", path="a.ipynb", old_string='"cells": [', new_string='"cells": ')
    patch = '*** Begin Patch\n*** Update File: a.ipynb\n- "cells": [\n+x\n*** End Patch'
    assert "JSON broken" in use("apply_patch", input=patch) and file.read_bytes() == edited


@pytest.mark.slow
def test_a_listed_skills_prose_is_read_unasked_from_a_subfolder(kj, use, project):
    skill, inner = project / ".agents/skills/log", project / "pkg/.agents/skills"
    for folder in (project / ".git", skill, inner, project / "other"):
        folder.mkdir(parents=True)
    for file in (skill / "SKILL.md", skill / "form.txt", skill / ".env", project / "other/SKILL.md"):
        file.write_text("words")
    (skill / "link.md").symlink_to(project / "other/SKILL.md")
    (inner / "planted").symlink_to(project / "other")
    kj.json("context", "set", "main", "--cwd", str(project / "pkg"))
    assert use("read", path=str(skill / "SKILL.md")) == use("read", path=str(skill / "form.txt")) == "1|words"
    use("read", asks=True, path=str(skill / ".env"))
    use("read", asks=True, path=str(skill / "link.md"))
    use("write", asks=True, path=str(skill / "form.txt"), content="")
