"""Input far past each limit is refused in words, by a process that has 512 MiB and ten seconds."""

import json
import os
import secrets
import subprocess
import sys
from contextlib import suppress

import psycopg
import pytest

from kaijutsu.kernel.release import SHIPPED
from tests.support.kernel import Kernel

MIB = 1024 * 1024


@pytest.mark.slow
def test_each_limit_refuses_within_a_cap_on_memory_and_time(kj, kernel, home, project):
    kernel.create()
    for name in ("huge", "huge.abc", "huge.mid", "huge.jsonl", "huge.json", "huge.toml", "huge.png"):
        with (project / name).open("wb") as sparse:
            sparse.truncate(8192 * MIB)
    texts = {
        "block": "x" * 17 * MIB,
        "long.abc": "K:C\n" + "C" * 2_000_000,
        "parts.abc": "X:1\nP:(((A99)99)99)99\nK:C\nP:A\nC",
        "voices.abc": "K:C\n" + "".join(f"V:{n}\nC\n" for n in range(5000)),
        "tuplets.abc": "K:C\n" + "(3" * 5000 + "C",
    }
    for name, text in texts.items():
        (project / name).write_text(text)
    gate = ["gate", "check", "--"]
    cases = [
        ("16 MiB", ["say", "main", "-"], "huge"),
        ("16 MiB", ["say", "main", "-"], "block"),
        ("256 MiB", ["cas", "put", "huge"]),
        ("1,024 MiB", ["import", "huge.jsonl"]),
        ("256 MiB", ["import", "-"], "huge"),
        ("16 MiB", ["server", "import", "huge.json"]),
        ("16 MiB", ["backend", "set", "s", "--kind", "scripted", "--script", "huge.toml"]),
        ("16 MiB", ["abc", "notes", "huge.abc"]),
        ("1,000,000", ["abc", "notes", "long.abc"]),
        ("parts", ["abc", "notes", "parts.abc"]),
        ("voices", ["abc", "notes", "voices.abc"]),
        ("tuplet", ["abc", "notes", "tuplets.abc"]),
        ("1 MiB", [*gate, "x" * 2 * MIB]),
        ("too ", [*gate, "$(" * 20_000 + ")" * 20_000]),
        ("too ", [*gate, "a;" * 100_000]),
        ("too ", [*gate, "env " * 20_000 + "ls"]),
        ("too ", [*gate, "a=xx;" + "a=$a$a;" * 40]),
        ("20000", ["sql", "select " + "1+" * MIB + "1"]),
        ("2,000", ["search", "word " * MIB]),
        ("100", ["context", "create", "x" * MIB]),
        ("16,384", ["block", "redact", "x" * MIB, "--confirm"]),
        ("not a whole backup", ["db", "restore", "huge"]),
    ]
    (listed := project / "cases").write_text(json.dumps([(case[1], (*case, os.devnull)[2]) for case in cases]))
    ran = subprocess.run([sys.executable, SHIPPED / "tests/operations/capped.py", listed], capture_output=True)
    assert ran.returncode == 0, ran.stderr
    unclear = [
        (" ".join(case[1])[:30], result["status"], result["cpu"], len(result["said"]), result["said"][-200:])
        for case, result in zip(cases, json.loads(ran.stdout), strict=True)
        if result["status"]
        or case[0] not in result["said"]
        or "Traceback" in result["said"]
        or len(result["said"]) > 2000
    ]
    assert not unclear, "\n".join(map(str, unclear))


@pytest.fixture
def small_disk(installed):
    """The installed command's home, on 128 MiB of memory."""
    disk = installed.home
    disk.mkdir()
    if subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=128m,mode=700", "kj-test", disk], capture_output=True
    ).returncode:
        pytest.skip("mounting a tmpfs needs root")
    yield disk
    (disk / "ballast").unlink(missing_ok=True)
    installed("down")
    subprocess.run(["umount", "--lazy", disk], check=True)


@pytest.mark.slow
def test_a_full_disk_refuses_writes_and_loses_nothing(installed, small_disk):
    url = installed.json("up", "--detach", "--no-api", "--workers", 0)["database_url"]
    acknowledged = []
    with Kernel(url) as kernel:
        kernel.run("select kj.create_context('main')")
        with suppress(OSError), (small_disk / "ballast").open("wb", buffering=0) as ballast:
            while ballast.write(bytes(MIB)):
                pass
        with pytest.raises(psycopg.Error):
            for _ in range(1000):
                kernel.say(text := secrets.token_hex(500))
                acknowledged.append(text)
    assert installed("say", "main", "-", input=secrets.token_hex(MIB)).failed_with("No space left on device")
    assert installed("db", "backup", small_disk / "backup.zip").failed_with("No space left on device")
    assert "failed   disk" in installed("doctor").out
    assert [path.name for path in small_disk.glob("*backup*")] == []
    with Kernel(url) as kernel, pytest.raises(psycopg.Error):
        for _ in range(100):
            kernel.run("select pg_logical_emit_message(true, 'filler', 'x'), pg_switch_wal()")
    assert "PANIC" in (small_disk / "logs/postgres.log").read_text(), "the write-ahead log never ran out of room"

    (small_disk / "ballast").unlink()
    installed.json("up", "--detach", "--no-api", "--workers", 0)
    with Kernel(url) as kernel:
        kernel.say("after")
        assert kernel.contents() == [*acknowledged, "after"] and kernel.replay() == kernel.snapshot()
        kernel.run("create extension amcheck")
        ours = "from pg_class where relnamespace = 'kernel'::regnamespace"
        assert kernel.rows(f"select verify_heapam(oid) {ours} and relkind = 'r'") == []
        assert kernel.rows(f"select bt_index_check(oid, true) {ours} and relam = 403")
