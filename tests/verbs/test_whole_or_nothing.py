"""A verb that fails has changed nothing, or else says exactly what it changed."""

import asyncio
import json
from pathlib import Path
from types import SimpleNamespace

import asyncpg
import pytest

from kaijutsu.cli import local_model
from kaijutsu.cluster import llama, logs
from kaijutsu.host import files
from kaijutsu.host.worktrees import Worktree
from kaijutsu.kernel import contexts, database
from kaijutsu.seats.contexts import toggle_seat
from kaijutsu.types.errors import KjError, Refusal
from kaijutsu.verbs import NOUNS
from kaijutsu.verbs.caller import Caller
from kaijutsu.workflows import desktop
from tests.support.git import git
from tests.support.kernel import refused

NO_OBJECT = "0" * 64


def everything(kernel):
    """Every row of every table."""
    tables = kernel.column("select tablename from pg_tables where schemaname = 'kernel'")
    return {name: kernel.column(f"select t::text from kernel.{name} t order by 1") for name in tables}


@pytest.fixture
def set_up(kj, kernel, home):
    kernel.create()
    kernel.run("select kj.set_planning('main', true), kj.set_budget('main', money => 5), kj.create_track('old')")
    kernel.run("select kj.register_types('{default}'), kj.create_track('led')")
    kernel.run("update kernel.track set clock = 'follow', clock_port = 'keys' where name = 'led'")


@pytest.mark.usefixtures("set_up")
def test_a_verb_that_is_refused_at_its_last_step_leaves_every_table_as_it_was(kj, kernel):
    refusals = {
        "start --context main --edit --money 9 --model nope/x": "nope",
        f"start --context main --edit --sandbox --model fake/other --attach {NO_OBJECT} go": NO_OBJECT,
        "start --context main --money 9": "main has no turn under way",
        f"start --model fake/model --plan --money 9 --attach {NO_OBJECT} go": NO_OBJECT,
        "track set led --key Dm --tempo 90": "clock that it follows",
        "transport attach new bass --model nope/x": "nope",
        "track seat old --players bass,no/good": "no/good",
        "track seat new --create --scripted --chords H7": "H7",
        "track seat old --scripted --tempo 90 --bars 7": "never changes",
        "evidence log \x07 -- true": "name",
    }
    before = everything(kernel)
    for line, words in refusals.items():
        ran = kj(*line.split())
        assert ran.code != 0 and words in ran.err and "Traceback" not in ran.err, (line, ran)
        assert everything(kernel) == before, line


@pytest.mark.usefixtures("set_up")
def test_the_same_verbs_apply_every_part_when_nothing_is_refused(kj, kernel):
    kj.json("start", "--context", "main", "--edit", "--money", 9, "--model", "fake/other")
    assert kernel.row("select planning, model from kj.context('main')") == (False, "fake/other")
    assert (kernel.value("select money from kj.budgets"), kernel.contents()[-1]) == (9, "Carry out the plan.")
    assert kj.json("start", "--context", "main")["id"] == kernel.turn().id
    led = kj.json("track", "set", "old", "--key", "Dm", "--tempo", 90)
    assert (led["key"], led["bpm"]) == ("Dm", 90)
    band = kj.json("track", "seat", "new", "--create", "--scripted", "--tempo", 80, "--bars", 2, "--key", "G")["track"]
    assert (band["bpm"], band["bars"], band["key"], len(band["players"])) == (80, 2, "G", 3)


def test_a_start_is_in_one_context_and_never_drops_an_attachment(kernel):
    kernel.create()
    for arguments in ("'go'", "'go', 'main', 'new'", "'go', 'main', cwd => '/x'"):
        with refused("KJ520"):
            kernel.run(f"select kj.start({arguments})")
    kernel.drive()
    with refused("KJ503"):
        kernel.run("select kj.start(context => 'main', attachments => %s)", [NO_OBJECT])


def test_a_character_is_not_made_for_a_token_that_is_refused(kj, kernel, monkeypatch):
    kj.json("character", "create", "amy")
    assert kj.json("key", "add", "--as", "agent", "--create")["character"] == "agent"
    monkeypatch.setenv("KJ_TOKEN", kj.json("key", "add", "--as", "amy", "--create")["token"])
    assert kj("key", "add", "--as", "other", "--create").failed_with("only")
    assert kernel.column("select name from kj.characters where name = 'other'") == []


def test_an_import_whose_blocks_are_refused_leaves_no_empty_context(kj, kernel):
    kernel.run(
        """create function kernel.refuse() returns trigger language plpgsql as $$ begin raise 'full'; end $$;
        create trigger refuse before insert on kernel.revision execute function kernel.refuse()"""
    )
    Path("log.jsonl").write_text(
        json.dumps({"type": "user", "sessionId": "s", "uuid": "u", "message": {"role": "user", "content": "hello"}})
    )
    assert "full" in kj("import", "log.jsonl").err
    assert kernel.rows("select * from kj.contexts") == []


def test_a_visitors_transaction_starts_again_after_a_passing_lock(kj, kernel, monkeypatch):
    kernel.create("main")
    kernel.create("busy")
    token = kj.json("key", "add", "--as", "hajime")["token"]

    def stand_aside(*_):
        kernel.run("commit")
        return 0

    async def work(db):
        await db.values("select kj.say('main', 'once')")
        await contexts.hold_idle(db, "busy")

    async def visit():
        async with database.Database(kernel.url) as db:
            await db.with_token(token, 60).atomically(work)

    monkeypatch.setattr(database.random, "uniform", stand_aside)
    kernel.run("begin; select kj.say('busy', 'slowly')")
    asyncio.run(visit())
    assert kernel.contents() == ["once"]


@pytest.mark.parametrize("fault", [PermissionError(13, "Permission denied"), Refusal("KJ000", "no", None)])
def test_a_fault_in_a_transaction_takes_it_back_and_stays_what_it_was(kernel, fault):
    kernel.create()

    async def work(db):
        await db.values("select kj.say('main', 'never')")
        raise fault

    async def attempt():
        async with database.Database(kernel.url) as db:
            await db.atomically(work)

    with pytest.raises(type(fault)):
        asyncio.run(attempt())
    assert kernel.contents() == []


@pytest.mark.parametrize("is_crowded", [False, True])
def test_a_connection_cut_just_as_it_is_closed_is_no_failure(kernel, monkeypatch, is_crowded):
    kernel.create()
    close, cuts = asyncpg.Connection.close, []

    async def cut_and_close(connection, **options):
        cuts.append(kernel.value(f"select pg_terminate_backend({connection.get_server_pid()}, 60000)"))
        await close(connection, **options)

    async def say():
        async with database.Database(kernel.url) as db:
            if is_crowded:
                db.crowded.set()
            await db.values("select kj.say('main', 'kept')")

    monkeypatch.setattr(asyncpg.Connection, "close", cut_and_close)
    asyncio.run(say())
    assert (cuts, kernel.contents()) == ([True], ["kept"])


def test_when_one_file_cannot_be_changed_the_others_go_back(tmp_path):
    edited, removed, made, locked = (tmp_path / name for name in "abcd")
    for path, mode in ((edited, 0o644), (removed, 0o755), (locked, 0o444)):
        path.write_bytes(b"old")
        path.chmod(mode)
    changes = {edited: (b"old", b"new"), removed: (b"old", None), made: (None, b"new"), locked: (b"old", b"new")}
    with pytest.raises(KjError, match="read-only"):
        files.replace_all(changes)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == dict.fromkeys("abd", b"old")
    assert removed.stat().st_mode & 0o777 == 0o755


def test_a_redaction_that_cannot_reach_the_logs_says_that_the_database_is_done(kj, kernel, monkeypatch):
    def closed(*_):
        raise PermissionError(13, "Permission denied", "worker.log")

    kernel.create()
    kernel.run("select kj.say('main', 'it is hunter2hunter2')")
    monkeypatch.setattr(logs, "mask", closed)
    assert kj("block", "redact", "-", "--confirm", input=b"hunter2hunter2").failed_with(
        "the database is redacted, but the logs"
    )
    assert "hunter2" not in kernel.contents()[0]


def test_a_merge_that_git_refuses_says_that_the_work_was_committed(project):
    git(project, "init", "--quiet")
    git(project, "commit", "--allow-empty", "--message", "first")
    tree = Worktree.add(str(project.resolve()), "side")
    (tree.folder / "a").write_text("theirs")
    (project / "a").write_text("mine")
    with pytest.raises(KjError) as raised:
        tree.merge("coder", "work")
    assert raised.value.hint == "nothing was merged; the work is committed on kj/side"
    assert ((project / "a").read_text(), git(project, "show", "kj/side:a")) == ("mine", "theirs")


def test_a_click_that_fails_says_that_it_is_on_record(kj, monkeypatch):
    def gone(*_):
        raise KjError("xdotool failed", "start the desktop again")

    async def found(*_):
        return SimpleNamespace(width=9, height=9, drive=gone)

    monkeypatch.setattr(desktop, "live_screen", found)
    monkeypatch.setattr(desktop, "note", found)
    assert kj("evidence", "desktop", "click", "demo", 1, 1).failed_with("on the desktop's record, but was not done")


def test_a_context_stays_beyond_the_horizon_if_no_seat_is_free(kernel, home):
    async def toggle():
        async with Caller(home, NOUNS, {}, print, str) as caller:
            client = await caller.client()
            return await toggle_seat(client, await client.context("far"))

    kernel.run("select kj.promote(kj.create_context('c' || n)::text, n) from generate_series(0, 9) n")
    kernel.run("select kj.demote(kj.create_context('far')::text)")
    with pytest.raises(Refusal, match="not free"):
        asyncio.run(toggle())
    assert kernel.value("select placement from kj.context('far')") == "horizon"
    kernel.run("select kj.demote('c4')")
    assert asyncio.run(toggle()).seat == 4


def test_a_local_model_whose_backend_is_refused_gives_way_to_the_one_before(kj, kernel, home, monkeypatch):
    async def nothing(*_):
        return "llama-server"

    async def start(home, model):
        llama.choose(home, model)
        return {"default_generation_settings": {"n_ctx": 4096}}

    monkeypatch.setattr(local_model.binaries, "llama_server", nothing)
    monkeypatch.setattr(local_model.launch, "bring_up", nothing)
    monkeypatch.setattr(local_model, "_start", start)
    for name in ("old.gguf", "new.gguf"):
        Path(name).write_bytes(b"GGUF")
    assert kj.json("backend", "local", "old.gguf")["model"] == "local/old"
    kernel.run(
        """create function kernel.refuse() returns trigger language plpgsql as $$ begin raise 'full'; end $$;
        create trigger refuse before insert or update on kernel.backend execute function kernel.refuse()"""
    )
    before = everything(kernel)
    assert "full" in kj("backend", "local", "new.gguf").err
    assert (llama.chosen(home).name, everything(kernel)) == ("old", before)
