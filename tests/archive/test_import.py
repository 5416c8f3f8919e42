import json
import re
import shutil
from pathlib import Path

import pytest
from psycopg.types.json import Jsonb

from kaijutsu.verbs import importing
from tests.support.api import Api
from tests.support.kernel import refused
from tests.support.nowhere import NOWHERE

SAMPLES = Path(__file__).with_name("samples")
CLAUDE, LABEL = SAMPLES / "claude.jsonl", "claude-checkout-retry-bug"
PNG = b"\x89PNG\r\n\x1a\nnot really"


def counts(report):
    return [(done["added"], done["already_there"]) for done in report["contexts"]]


def whole(kernel, context):
    """All that a block is, with references as places in the list."""
    blocks = kernel.blocks(context)
    places = {name: n for n, block in enumerate(blocks) for name in (block.id, block.position)}

    def portable(block):
        detail = dict(block.detail or {})
        if "covers" in detail:
            detail |= {"covers": places[detail["covers"]], "keeps": [places[id] for id in detail["keeps"]]}
        if "turn" in detail:
            detail["turn"] = None
        return block._replace(id=0, position="", version=0, parent_id=places.get(block.parent_id), detail=detail)

    return [portable(block) for block in blocks]


@pytest.mark.parametrize("format", ["markdown", "jsonl"])
def test_a_subtree_is_read_back_whole_and_only_once(kj, kernel, format):
    kernel.create()
    kernel.play("why?", "Because:\r\n```\n<script>\n<!-- kj {} -->")
    hidden, picture = kernel.say("\x1b[2J 秘密\n"), kernel.value("select hash from kj.put_object(%s, 'image/png')", PNG)
    kernel.run("select kj.create_block('main', 'a chart', content_hash => %s)", picture)
    kernel.run("select kj.add_task('main', 'part', (kj.add_task('main', 'all')).id)")
    kernel.run("select kj.add_task('main', 'crumb', %s)", kernel.id_of("part"))
    for child in ("part", "crumb"):
        kernel.run("select kj.move_block('main', %s, after => %s)", kernel.id_of(child), hidden)
    kernel.run("select kj.exclude_block('main', %s)", hidden)
    kernel.run("select kj.move_block('main', %s, before => %s)", hidden, kernel.id_of("why?"))
    kernel.run(
        """select kernel.add_block(c.id, 1, 'user', 'drift', 'in short',
          detail => jsonb_build_object('covers', b.position, 'keeps', array[%s]))
        from kernel.context c, kj.blocks('main') b where b.content = 'a chart'""",
        hidden,
    )
    kernel.fork()
    kernel.run("select kj.edit_block('child', %s, 'why not?')", kernel.id_of("why?"))
    kernel.run("select kj.deny(%s)", kernel.asking(context="child"))
    kernel.run("select kj.archive_context('child')")
    kernel.run("select kj.create_context('empty'); select kj.move_context('empty', 'main')")
    stored = "select count(*) from kj.history"
    before = kernel.value(stored)

    text = kj("export", "main", "--subtree", f"--format={format}").out
    Path("saved").write_text(text)
    assert text.count("a chart") == 1 and kj.json("import", "saved")["problems"] == []
    for label in ("main", "child", "empty"):
        assert whole(kernel, f"{label}-2") == whole(kernel, label)
        assert kernel.replay(f"{label}-2") == kernel.snapshot(f"{label}-2")
    child = kernel.row("select * from kj.context('child-2')")
    assert (child.parent, child.state, child.type, child.cwd) == ("main-2", "archived", "coder", "/project")
    assert kernel.value(stored) == 2 * before

    version = kernel.version("main-2")
    assert [added for added, _ in counts(kj.json("import", "-", input=text.encode()))] == [0, 0, 0]
    assert kernel.version("main-2") == version


def test_media_travels_in_the_file(kj, kernel, postgres, monkeypatch):
    kj.json("import", CLAUDE)
    text = kj("export", LABEL).out
    assert re.search(r"^\[(\w+)\]: data:image/png;base64,.*^!\[media\]\[\1\]$", text, re.M | re.S)
    other = kernel.another(postgres.create("second_kernel", template="installed"))
    monkeypatch.setenv("KJ_DATABASE_URL", other.url)
    kj.json("import", "-", input=text.encode())
    assert whole(other, LABEL) == whole(kernel, LABEL)
    assert other.column("select distinct kj.get_object(content_hash) from kj.history where kind = 'media'") == [PNG]


def test_a_transcript_that_has_grown_adds_only_what_is_new(kj, kernel, monkeypatch):
    monkeypatch.setattr(importing, "_BATCH_BLOCKS", 5)
    lines = CLAUDE.read_bytes().splitlines(keepends=True)
    Path("talk.jsonl").write_bytes(b"".join([*lines[:9], b'{"type": "novelty", "text": "hi"}\n', lines[9][:50]]))
    ran = kj("import", "talk.jsonl")
    assert ran.code == 0 and ran.err.splitlines() == [
        'talk.jsonl, line 10: the type "novelty" is unknown, or lacks a field',
        "talk.jsonl, line 11: it is cut short, or is not JSON",
        "Passed over 1 record of bookkeeping; --json counts them by type.",
    ]
    kernel.run("select kj.rename_context(%s, 'mine')", LABEL)
    assert counts(kj.json("import", CLAUDE)) == [(6, 8), (1, 0)]
    assert counts(kj.json("import", CLAUDE)) == [(0, 14), (0, 1)]
    assert kernel.contents("mine").count("ok") == 2 and kernel.replay("mine") == kernel.snapshot("mine")
    assert [tuple(row) for row in kernel.rows("select tool, status, author from kj.tool_calls order by id")] == [
        ("Bash", "error", "claude"),
        ("Read", "done", "claude"),
    ]
    assert kernel.value("select max(created_at) < '2026-03-03' from kj.history")


def test_a_folder_is_read_past_what_is_not_a_transcript(kj, kernel):
    shutil.copytree(SAMPLES, "history/deep")
    Path("history/prompts.jsonl").write_text('{"display": "hello"}\n')
    Path("history/empty.jsonl").touch()
    ran = kj("import", "history", "missing.jsonl")
    ran.failed_with("could not import history/prompts.jsonl, and 1 more")
    assert "missing.jsonl: No such file" in ran.err
    assert kernel.column("select tool from kj.imports order by 1") == ["claude", "claude", "codex"]
    kj("import-batch", '{"tool": "x"}').failed_with("not a batch", code=2)


@pytest.mark.parametrize("format", ["markdown", "jsonl"])
def test_a_damaged_context_line_sends_no_block_to_another_context(kj, kernel, format):
    kernel.say("of main", kernel.create())
    kernel.say("of child", kernel.fork())
    text = kj("export", "main", "--subtree", f"--format={format}").out.replace('"label":"child"', '"label')
    assert kj.json("import", "-", input=text.encode())["problems"]
    assert (kernel.contents("main-2"), kernel.contents("recovered")) == (["of main"], ["of child"])


def test_an_import_runs_nothing_until_it_is_taken_up(kj, kernel):
    kernel.run(f"select kj.set_backend('fake', 'anthropic', '{NOWHERE}')")
    kj.json("import", CLAUDE)
    assert kernel.rows("select * from kj.jobs") == []
    assert kernel.column("select distinct placement from kj.contexts") == ["horizon"]
    kernel.run("select kj.set_context(%s, model => 'fake/model')", LABEL)
    kernel.drive("go on", LABEL)
    assert kernel.column("select kind from kj.jobs order by id") == ["rc", "turn"]
    [held] = kernel.skip_rc()
    sent = [entry["content"] for entry in held.sent(held.next_step())["entries"]]
    assert (sent[0], sent[-1], len(sent)) == ("So far: the retry needs a key.", "go on", 5)
    kernel.run("select kj.promote('claude-a71c')")
    assert kernel.column("select kind from kj.jobs where context = 'claude-a71c'") == ["rc"]


def test_racing_imports_make_one_context_and_one_block(kernel):
    block = Jsonb([{"key": "a", "role": "user", "kind": "text", "content": "hi"}])
    first, second = kernel.race(*[lambda k: k.value("select id from kj.import_context('t', 'c', 'talk')")] * 2)
    assert first == second
    assert kernel.race(*[lambda k: k.value("select kj.import_blocks('talk', %s)", block)] * 2) == (1, 0)
    with refused("KJX03"):
        kernel.run("select kj.import_blocks(%s, %s)", kernel.create(), block)
    with refused("KJX04"):
        kernel.run("""select kj.import_blocks('talk', '[{"key": "b", "status": "running"}]')""")


def test_a_visitor_queries_exports_and_imports_but_speaks_for_no_one_else(kj, kernel, home, reader, monkeypatch):
    kernel.say("mine", kernel.create())
    with Api(home) as api:
        monkeypatch.setenv("KJ_TOKEN", api.token("visitor"))
        monkeypatch.setenv("KJ_URL", api.url)
        monkeypatch.delenv("KJ_DATABASE_URL")
        kj.json("import", "-", SAMPLES / "codex.jsonl", input=kj("export", "main").out.encode())
        ran = kj("sql", "--csv", "select author from history where role = 'user' and kind = 'text' order by id")
        assert ran.out.split("\r\n") == ["author", "hajime", "hajime (imported)", "visitor", ""]
        assert api.http().post("/v1/kj", json={"argv": ["sql", "select 1 as n"]}).json()["rows"] == [{"n": 1}]
        kj("sql", "--timeout=0.05", "select count(*) from generate_series(1, 1e9)").failed_with("limit", code=4)


def test_what_is_in_flight_is_left_out_with_a_notice(kj, kernel):
    kernel.calling("go", kernel.create()).append("half a")
    ran = kj("export", "main", "--format=jsonl")
    assert [json.loads(line).get("content") for line in ran.out.splitlines()] == [None, None, "go", None]
    assert "in flight" in ran.err
