import hashlib
import json
import uuid
from pathlib import Path

import pytest
from psycopg.types.json import Jsonb

from tests.support.anthropic import runs, says, stream, uses
from tests.support.kernel import Kernel, refused, text

SAMPLE = Path(__file__).parents[1] / "upgrades" / "exports" / "version-2.jsonl"
TABLES = "select oid::regclass::text from pg_class where relnamespace = 'kernel'::regnamespace and relkind = 'r'"


@pytest.fixture
def other(postgres):
    """A second kernel, whose ids are all in use by rows of its own."""
    name = f"test_{uuid.uuid4().hex}"
    with Kernel(postgres.create(name, template="installed")) as fresh:
        fresh.run("select kj.set_backend('theirs', 'scripted', script => '/script')")
        fresh.create("own", "theirs/model")
        fresh.play("their prompt", context="own")
        yield fresh
    postgres.drop(name)


@pytest.fixture
def there(kj, other, monkeypatch):
    """Runs a command on the other kernel."""

    def run(*words, **options):
        with monkeypatch.context() as patched:
            patched.setenv("KJ_DATABASE_URL", other.url)
            return kj(*words, **options)

    return run


def exported(kj, context="main", *flags):
    ran = kj("export", context, "--format", "whole", *flags)
    assert ran.code == 0, ran
    return ran.out.encode()


def imported(run, raw):
    ran = run("--json", "import", "-", input=raw)
    assert ran.code == 0, ran
    return [(done["context"], done["added"] > 0) for done in json.loads(ran.out)["contexts"]]


def resealed(raw, change):
    """The export with other records and a checksum that fits them."""
    start, *records, _ = map(json.loads, raw.splitlines())
    change(records)
    lines = "".join(json.dumps(record) + "\n" for record in (start, *records)).encode()
    return lines + json.dumps({"type": "end", "sha256": hashlib.sha256(lines).hexdigest()}).encode()


def history(kernel, context, upto):
    columns = "role, kind, status, content, author, excluded, position, created_at, content_hash"
    return [kernel.rows(f"select {columns} from kj.blocks(%s, %s)", context, at) for at in range(1, upto + 1)]


def ledger(kernel):
    return kernel.column(
        "select to_jsonb(a) - '{turn_id,call_block_id,result_block_id}'::text[] from kj.asks a order by id"
    )


def everything(kernel):
    return {table: kernel.value(f"select count(*) from {table}") for table in kernel.column(TABLES)}


def test_history_usage_and_the_ledger_read_the_same_in_another_kernel(kj, kernel, other, there):
    kernel.run("select kj.create_character('aoi', 'model')")
    kernel.create(performer="aoi")
    kernel.run("select kj.set_budget('main', 1000000)")
    held = kernel.calling()
    held.finish_call(text("ab", held.append("b", held.append("a"))), usage={"input": 70, "output": 7})
    kernel.run("select kj.edit_block('main', %s, 'edited')", kernel.id_of("ab"))
    picture = kernel.value(
        "select hash from kj.put_object(%s, 'image/png')", large := b"\x89PNG" + bytes(range(256)) * 9000
    )
    kernel.run("select kj.create_block('main', 'a chart', content_hash => %s)", picture)
    kernel.fork("child")
    kernel.fork("few", include=["text"])
    kernel.play("more", context="child")
    kernel.run("select kj.deny(%s, 'no')", kernel.asking("rm x", context="child"))
    kernel.run("select kj.interrupt('child')")
    kernel.skip_rc()

    raw = exported(kj, "main", "--subtree")
    assert imported(there, raw) == [("main", True), ("child", True), ("few", True)]
    for context in ("main", "child", "few"):
        upto = kernel.version(context)
        assert history(other, context, upto) == history(kernel, context, upto)
        assert other.replay(context) == other.snapshot(context)
    assert ledger(other) == ledger(kernel) != []
    for by in ("context", "subtree", "character", "model", "day"):
        assert there("usage", "main", "--by", by).out == kj("usage", "main", "--by", by).out
    assert other.value("select kj.get_object(%s)", picture) == large
    prompts = "select t.context from kj.prompts('child') p join kj.turns t on t.id = p.turn order by p.block"
    assert other.column(prompts) == kernel.column(prompts) == ["main", "child", "child"]
    assert other.column("select name from kj.backends") == ["theirs"] and not other.rows("select * from kj.budgets")

    before = everything(other), everything(kernel)
    for run in (there, kj):
        assert imported(run, raw) == [("main", False), ("child", False), ("few", False)]
    assert (everything(other), everything(kernel)) == before


def test_nothing_that_was_under_way_comes_alive(kj, kernel, other, there):
    kernel.create()
    for label in ("waiting", "allowed", "running", "streaming"):
        kernel.fork(label)
    waiting = kernel.asking("touch w", context="waiting")
    kernel.calling(context="streaming").append("half")
    kernel.run("select kj.allow(%s)", running := kernel.asking("touch r", context="running"))
    held = kernel.claim()
    held.next_step()
    held.redeem(running)
    kernel.run("select kj.allow(%s, 'always')", allowed := kernel.asking("touch a", context="allowed"))

    imported(there, exported(kj, "main", "--subtree"))
    assert [other.ask(ask).state for ask in (waiting, allowed)] == ["void", "allowed"]
    assert other.ask(running).outcome == "unknown"
    assert set(other.column("select state from kj.turns where context <> 'own'")) == {"cancelled"}
    assert other.snapshot("streaming")[-1][1:] == ("error", False, "half")
    for label in ("waiting", "allowed", "running", "streaming"):
        assert {block.status for block in other.blocks(label)} <= {"done", "error"}
        assert other.replay(label) == other.snapshot(label)
    assert not other.claims() and not other.rows("select * from kj.rules")
    assert other.value("select kj.suggest_rules()")["approvals"] == 0
    assert {turn["context"] for turn in json.loads(there("--json", "ps").out)} <= {"own"}
    assert other.column("select label from kj.latest_context('/project')") == ["own"]
    with refused("KJ603"):
        other.run("select kj.allow(%s)", waiting)

    assert there("context", "set", "allowed", "--model", "theirs/model").code == 0
    taken_up = other.calling("go on", "allowed")
    with refused("KJ605"):
        taken_up.redeem(allowed)
    with refused("23514"):
        other.run("update kernel.turn set state = 'queued', ended_at = null where id = %s", other.ask(allowed).turn_id)


def test_a_fork_alone_brings_what_it_inherited_and_nothing_later(kj, kernel, other, there):
    kernel.create()
    kernel.play("shared")
    kernel.fork("child")
    kernel.play("said afterwards")
    kernel.play("its own", context="child")
    raw = exported(kj, "child")
    assert b"said afterwards" not in raw and imported(there, raw) == [("child", True)]
    assert history(other, "child", upto := kernel.version("child")) == history(kernel, "child", upto)
    assert there("usage", "child").out == kj("usage", "child").out
    assert imported(there, exported(kj)) == [("main", True)]


def test_names_that_are_taken_and_exports_that_have_grown(kj, kernel, other, there):
    kernel.run("select kj.create_character('aoi', 'model')")
    other.run("select kj.create_character('aoi', 'human')")
    kernel.create("own", performer="aoi")
    kernel.run("select kj.deny(%s)", kernel.asking(context="own"))
    kernel.run("select kj.interrupt('own')")
    first = exported(kj, "own")
    assert imported(there, first) == [("own-2", True)]
    assert other.column("select performer from kj.asks") == ["aoi (imported)"]

    kernel.say("later", "own")
    ran = there("import", "-", input=exported(kj, "own"))
    assert "second copies" in ran.err and other.contents("own-3")[-1] == "later"
    assert imported(there, first) == [("own-3", False)]
    for label in ("own-2", "own-3"):
        assert there("context", "delete", label, "--confirm").code == 0
    assert imported(there, first) == [("own-2", True)]


def test_a_redacted_secret_does_not_travel(kj, kernel, other, there):
    kernel.create()
    secret = "hunter2-hunter2-hunter2"
    stored = kernel.value("select hash from kj.put_object(%s, 'text/plain')", secret.encode())
    kernel.run("select kj.create_block('main', 'a file', content_hash => %s)", stored)
    kernel.run("select kj.edit_block('main', %s, 'gone')", kernel.say(f"it is {secret}"))
    earlier = exported(kj)
    kernel.run("select kj.redact(%s)", secret)
    ran = kj("export", "main", "--format", "whole")
    assert secret not in ran.out and '"chunk"' not in ran.out and stored in ran.err
    imported(there, ran.out.encode())
    assert other.contents() == kernel.contents()

    # Nor does an export from before the redaction mend the object that it blanked.
    kj.json("context", "delete", "main", "--confirm")
    kernel.run("select kj.put_object(%s)", secret.encode())
    kernel.run("select kj.redact(%s)", secret)
    imported(kj, earlier)
    with refused("KJ854"):
        kernel.run("select kj.get_object(%s)", stored)


def setting(type, **fields):
    return lambda records: next(record for record in records if record["type"] == type).update(fields)


def below_itself(records):
    context = next(record for record in records if record["type"] == "context")
    context["parent"] = context["id"]


def test_a_damaged_or_hostile_export_changes_nothing(other, there):
    raw = SAMPLE.read_bytes()
    lines = raw.splitlines(keepends=True)
    changes = [
        below_itself,
        setting("context", label="--force"),
        setting("context", version=1),
        setting("context", created_at="infinity"),
        setting("revision", block_id=10**9),
        setting("revision", position="abc"),
        setting("revision", detail=[1]),
        setting("body", content="\0"),
        setting("turn", context=str(other.value("select id from kj.context('own')"))),
        setting("model_call", cost="NaN"),
        setting("model_call", input_tokens=-1),
        setting("ask", statements=[3]),
        setting("ask", verdict="denied"),
        setting("checkpoint", cause="first"),
        setting("chunk", data="AAAA"),
        lambda records: records.append({"type": "rule", "id": 1}),
        lambda records: records.append(records[0]),
        list.clear,
    ]
    files = [resealed(raw, change) for change in changes]
    files += [raw[:-200], b"".join(lines[:-1]), b"".join(lines[:9] + lines[10:]), raw + raw]
    files += [raw.replace(b"Rename", b"Remove"), raw.replace(b"Rename", b"\xff"), lines[0] + b"[" * 100_000]
    before = everything(other)
    for number, file in enumerate(files):
        ran = there("import", "-", input=file)
        assert ran.failed_with("could not import") and everything(other) == before, number
    assert "a newer kj" in there("import", "-", input=raw.replace(b'"version":2', b'"version":3', 1)).err


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_released_export_imports_however_it_was_saved(kj, tmp_path, encoding):
    (saved := tmp_path / "saved.jsonl").write_bytes(SAMPLE.read_text().replace("\n", "\r\n").encode(encoding))
    assert [done["context"] for done in kj.json("import", saved)["contexts"]] == ["main", "helper"]
    assert [(diff["path"], diff["added"]) for diff in kj.json("diff", "main")] == [("a.py", 1), ("b.md", 1), ("c", 0)]


def test_only_people_export_and_only_the_default_reviewer_imports(kj, kernel):
    kernel.create()
    assert kj("--json", "export", "main", "--format", "whole").failed_with("JSON Lines", 2)
    assert kj("export", "nowhere", "--format", "whole").out == ""
    with refused("KJ319"), kernel.acting():
        kernel.run("select kj.export_whole('main')")
    kernel.run("select kj.create_character('mika', 'human')")
    kernel.run("select kj.set_default_reviewer('mika')")
    with refused("KJ106"):
        kernel.run("select kj.stage_import(array[%s])", Jsonb({"type": "character", "id": "mika", "kind": "human"}))


@pytest.mark.slow
def test_changed_files_read_the_same_and_are_never_written(kj, kernel, other, there, worker, fake_backend, project):
    kj.json("cast", "set", "coder", "fake/claude-sonnet-5")
    kj.json("context", "create", "main", "--type", "coder", "--cwd", project)
    (project / "a.py").write_text("one\n")
    fake_backend.will(
        stream(uses("edit", path="a.py", old_string="one", new_string="1")),
        stream(uses("delegate", prompt="Write b.", name="helper")),
        stream(uses("write", path="b.md", content="new\n")),
        stream(says("Written.")),
        stream(runs("touch c")),
    )
    assert kj.turn("Rename").code == 3
    kj.allow()
    assert kj.wait().code == 0
    raw = exported(kj)
    assert imported(there, raw) == [("main", True), ("helper", True)]
    assert there("diff", "main").out == kj("diff", "main").out and "+new" in kj("diff", "main").out
    assert ledger(other) == ledger(kernel)

    assert there("undo", "main").failed_with("were imported")
    prompt = other.id_of("Rename")
    assert there("rewind", "main", "--before", prompt, "--force").failed_with("were imported")
    assert (project / "a.py").read_text() == "1\n"
    assert [line["context"] for line in json.loads(there("--json", "blame", "a.py").out)] == [None]

    kj.turn("Again")
    fork = kj.json("rewind", "main", "--before", kernel.id_of("Again"))["label"]
    assert imported(there, exported(kj, fork)) == [(fork, True)]
    assert there("diff", fork).out == kj("diff", fork).out != ""
