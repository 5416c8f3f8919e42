import json
import os
import stat
import uuid
import zipfile
from pathlib import Path

import pytest

from kaijutsu.cluster.keyless import without_keys
from tests.support.kernel import Kernel, refused, shell_call
from tests.support.waiting import eventually, is_gone
from tests.support.worker import Worker
from tests.upgrades.fill import fill

# What a restore ends, or a backup leaves out, and so all that may differ.
ENDED = {"job", "worker", "login_code", "question", "keyed_request", "reader", "attachment", "token", "release"}
SETTLED = {"head", "turn", "background", "track", "booking", "model_call", "segment", "hold", "schedule"}


@pytest.fixture
def elsewhere(empty_url, tmp_path, monkeypatch):
    """Moves `kj` to an empty home and database."""

    def move():
        monkeypatch.setenv("KJ_HOME", str(tmp_path / "restored"))
        monkeypatch.setenv("KJ_DATABASE_URL", empty_url)
        return tmp_path / "restored"

    return move


def everything(kernel):
    tables = kernel.column("select tablename from pg_tables where schemaname = 'kernel'")
    return {table: set(kernel.column(f"select t::text from kernel.{table} t")) for table in tables}


def files(root):
    return {
        str(path.relative_to(root)): str(path.readlink()) if path.is_symlink() else (path.read_bytes(), mode & 0o111)
        for path in root.rglob("*")
        if not stat.S_ISDIR(mode := path.lstat().st_mode)
    }


@pytest.mark.slow
def test_a_full_kernel_comes_back_whole_and_starts_nothing(kj, kernel, home, project, elsewhere, empty_url):
    (hook := home.policy.with_name("check.sh")).write_text("#!/bin/sh\n")
    hook.chmod(0o700)
    kernel.run("create view public.mine as select label from kj.contexts")
    with Worker(home):
        fill(kj, project)
        process = kernel.value("select process -> 'pid' from kernel.background")
        live = kj.json("db", "backup", "live.zip")
        restored_home = elsewhere()
        assert kj.json("db", "restore", live["path"])["ended"]["voided_asks"] == 1

        restored = kernel.another(empty_url)
        with Worker(type(home).from_environment(os.environ)):
            assert kj.turn("Go on", "asking").code == kj.turn("Go on", "running").code == 0
        assert not is_gone(process), "the restored kernel killed a process of the one that was backed up"
        assert (project / "started").read_text() == "once\n" and not (project / "asked").exists()
        assert restored.column("select state from kj.tracks") == ["stopped", "stopped"]
        assert restored.rows("select * from mine")
    eventually(lambda: is_gone(process))
    assert files(restored_home / "config") == files(home.path / "config")
    assert stat.S_IMODE((project / "live.zip").stat().st_mode) == 0o600

    # Now that nothing writes, every row can be compared.
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KJ_DATABASE_URL", kernel.url)
        kj.json("db", "backup", "still.zip")
    restored.run("drop schema kj, kj_worker, kernel cascade; drop table schema_migrations")
    kj.json("db", "restore", "still.zip")
    before, after = everything(kernel), everything(restored)
    assert before.keys() == after.keys() and len(before["revision"]) > 100
    assert {table for table in before if not before[table] <= after[table]} <= ENDED | SETTLED
    for sql in (
        "select * from kernel.turn where ended_at < (select max(created_at) from kernel.block where kind = 'text')",
        "select * from kernel.model_call where state = 'done'",
        "select id, character_id, digest, note from kernel.token where expires_at is null",
    ):
        assert set(map(str, kernel.rows(sql))) <= set(map(str, restored.rows(sql)))
    assert restored.say("a new block", "talk") > kernel.value("select max(id) from kernel.block")


@pytest.mark.slow
def test_nothing_that_was_under_way_can_go_on(kj, kernel, elsewhere, empty_url):
    for label in ("pending", "approved", "started", "unreviewed", "calling", "queued"):
        kernel.create(label)
    pending, approved, started = (kernel.asking(context=label) for label in ("pending", "approved", "started"))
    kernel.run("select kj.allow(%s)", started)
    running = kernel.claim()
    running.next_step()
    running.redeem(started)
    kernel.calling(context="unreviewed").finish_call(shell_call("ls"))
    kernel.run("select kj.set_budget('calling', 100000)")
    kernel.calling(context="calling")
    kernel.say("a note", "queued")
    kernel.run("select kj.pull_drift('pending', 'queued')")
    kernel.run("select kj.allow(%s), kj.drive('queued', 'go'), kj.create_context('unset')", approved)
    cookie = kernel.value("select token from kj_worker.redeem_login((kj.add_login()).code, 'a browser')")
    kernel.run("insert into kernel.peer_request values (default, gen_random_uuid(), 'editor', 'infinity', '{}')")
    link, token = kernel.row("select (kj.add_login()).code, (kj.add_key('hajime')).token")

    kj.json("db", "backup", "b.zip")
    elsewhere()
    said = kj("db", "restore", "b.zip").out
    assert "works again" not in said and "kj key add --as hajime\n" in said and "kj up" in said
    restored = kernel.another(empty_url)

    restored.set_clock_ahead("1 minute")
    assert restored.claims() == [] and restored.rows("select from kernel.job") == []
    assert restored.rows("select from kernel.peer_request") == []
    assert set(restored.column("select state from kj.turns")) == {"cancelled"}
    assert [(restored.ask(ask).state, restored.ask(ask).outcome) for ask in (pending, approved, started)] == [
        ("void", None),
        ("allowed", None),
        ("allowed", "unknown"),
    ]
    for label in ("pending", "approved", "started", "unreviewed"):
        assert restored.contents(label)[-1].startswith("[Outcome unknown"), label
    assert "rc create did not finish" in restored.contents("unset")[0]
    assert restored.column("select state from kj.drifts") == ["failed"]
    assert restored.column("select is_settled from kernel.hold") == [True]
    with refused("KJ603"):
        restored.run("select kj.allow(%s)", pending)
    with refused("KJ501"):
        running.on(restored).next_step()
    with refused("KJ605"):
        restored.calling(context="approved").redeem(approved)
    for ended in (cookie, token):
        with refused("KJ112"):
            restored.run("select kj_worker.act_with_token(%s)", ended)
    with refused("KJA01"):
        restored.run("select kj_worker.redeem_login(%s, '')", link)
    assert not restored.value("select has_function_privilege('guest', 'kj.say(text, text)', 'execute')")


@pytest.mark.slow
@pytest.mark.parametrize(("is_older", "flags"), [(True, []), (True, ["--keep-tokens"]), (False, ["--keep-tokens"])])
def test_a_backups_tokens_work_only_if_they_are_asked_for(kj, kernel, elsewhere, empty_url, is_older, flags):
    kj.json("key", "add", "--as", "hajime", "--note", "amy's phone")
    kj.json("key", "revoke", kj.json("key", "add", "--as", "hajime")["id"])
    if is_older:
        kernel.run("alter function kj.settle_restored rename to settle")
        kernel.run("create function kj.settle_restored() returns kj.restoration return kj.settle(keep_tokens => true)")
    kj.json("db", "backup", "b.zip")
    elsewhere()
    done = kj.json("db", "restore", "b.zip", *flags)
    assert [key["note"] for key in done["revoked"]] == ([] if flags else ["amy's phone"])
    live = kernel.another(empty_url).value("select count(*) from kernel.live_token")
    assert live == done["ended"]["live_tokens"] == len(flags)


@pytest.mark.slow
def test_no_key_goes_into_a_backup(kj, kernel, home):
    config = home.policy.parent
    for name in ("provider", ".env", "mcp.json.bak"):
        (config / name).write_text("sesame")
    server = {"url": "https://example.com/mcp", "headers": {"X-Own": "sesame"}, "disabled": True}
    (config / "mcp.json").write_text(json.dumps({"mcpServers": {"far": server}}))
    kj.json("backend", "set", "far", "--kind", "anthropic", "--api-key-file", config / "provider")
    kernel.run("insert into kernel.reader values (true, 'guest', 'sesame')")
    kernel.run("select kj_worker.claim_request('k', 'f'), kj_worker.finish_request('k', 'sesame')")
    made = kj.json("db", "backup")
    with zipfile.ZipFile(made["path"]) as archive:
        whole = b"".join(map(archive.read, archive.namelist()))
    assert b"sesame" not in whole and b"sesame".hex().encode() not in whole
    assert "${FAR_X_OWN} in config/mcp.json" in made["left_out"]


@pytest.mark.parametrize(
    "entry",
    [
        {"command": "c", "env": {"GITHUB_TOKEN": "sesame", "DEBUG": "kept"}},
        {"command": "c", "env": {"DB": "postgres://kept:sesame@host/db"}},
        {"command": "c", "args": ["--api-key", "sesame", "kept"]},
        {"command": "c", "args": ["--token=sesame", "--header", "Authorization: Bearer sesame", "kept"]},
        {"url": "https://sesame@example.com/?apiKey=sesame&kept=1"},
        {"url": "https://example.com/kept", "headers": {"A": "${KEY:-sesame}"}},
    ],
)
def test_a_key_in_a_servers_settings_becomes_a_variable(entry):
    stripped, variables = without_keys(json.dumps({"mcpServers": {"s": entry}}))
    assert "sesame" not in stripped and "kept" in stripped and variables
    assert without_keys(stripped) == (stripped, [])


@pytest.mark.slow
def test_a_restore_replaces_nothing_and_a_bad_backup_leaves_nothing(kj, kernel, project, elsewhere, empty_url):
    kj.json("db", "backup", "b.zip")
    assert kj("db", "backup", "b.zip").failed_with("exists")
    assert kj("db", "backup", "nowhere/b.zip").failed_with("cannot write")
    assert kj("db", "restore", "b.zip").failed_with("already a kernel")
    (mine := elsewhere() / "config" / "policy.toml").parent.mkdir(parents=True)
    mine.write_text("# mine")
    whole = (project / "b.zip").read_bytes()
    middle = len(whole) // 2
    for damaged in (b"", whole[:middle], whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :]):
        (project / "bad.zip").write_bytes(damaged)
        assert kj("db", "restore", "bad.zip").failed_with("not a whole backup")
    assert kj("db", "restore", "none.zip").failed_with("cannot read")

    with zipfile.ZipFile(project / "b.zip") as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    newer = json.loads(members["manifest.json"])
    newer["release"]["version"] = "99.0"
    for words, changed in {
        "is older than": {"manifest.json": json.dumps(newer)},
        "outside its config": {"config/../escaped": ""},
        "division by zero": {"database.sql": members["database.sql"] + b"select 1 / 0;\n"},
    }.items():
        with zipfile.ZipFile(path := project / f"{uuid.uuid4()}.zip", "w") as archive:
            for name, content in (members | changed).items():
                archive.writestr(name, content)
        assert kj("db", "restore", path).failed_with(words)
    with Kernel(empty_url) as untouched:
        assert untouched.value("select to_regnamespace('kernel')") is None
    assert list(mine.parent.iterdir()) == [mine]
    assert Path(kj.json("db", "restore", "b.zip")["old_config"], mine.name).read_text() == "# mine"


def test_neither_a_model_nor_a_visitor_can_end_all_that_is_under_way(kernel, stranger):
    kernel.create()
    with refused("KJ109"), kernel.acting():
        kernel.run("select kj.settle_restored()")
    with refused("KJ102"):
        stranger.run("select kj.settle_restored()")


@pytest.mark.slow
def test_a_backup_moves_from_your_own_postgres_into_the_embedded_one(kj, kernel, installed, monkeypatch):
    kernel.say("kept", kernel.create())
    path = kj.json("db", "backup", "backups/")["path"]
    assert "/backups/kaijutsu-" in path
    monkeypatch.undo()
    for name in ("KJ_DATABASE_URL", "KJ_URL"):
        monkeypatch.delenv(name, raising=False)
    installed.json("db", "restore", path)
    installed.json("up", "--detach", "--no-api", "--workers", 0)
    assert installed.json("sql", "select content from kj.blocks('main')")["rows"] == [{"content": "kept"}]
