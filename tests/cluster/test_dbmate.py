import os
import shlex
import shutil
import subprocess

import pytest

from kaijutsu.kernel.release import SHIPPED

DBMATE = os.environ.get("DBMATE") or shutil.which("dbmate")
pytestmark = pytest.mark.skipif(not DBMATE, reason="needs dbmate; `make dbmate-check` fetches it")


def dbmate(url, command):
    options = ["--url", url + "&sslmode=disable", "--migrations-dir", SHIPPED / "db/migrations", "--no-dump-schema"]
    return subprocess.run(
        [*shlex.split(DBMATE), *options, command], check=True, stdout=subprocess.PIPE, text=True
    ).stdout


def schema_of(postgres, url):
    dump = subprocess.run(
        [postgres.programs / "pg_dump", "--schema-only", url], check=True, capture_output=True, text=True
    )
    return [line for line in dump.stdout.splitlines() if not line.startswith("\\")]


def test_dbmate_then_kj_gives_the_schema_that_kj_gives_alone(postgres, kj, kernel, empty_url, monkeypatch):
    dbmate(empty_url, "up")
    monkeypatch.setenv("KJ_DATABASE_URL", empty_url)
    assert kj.json("db", "migrate") == {"migrations": [], "functions_reloaded": True}
    assert schema_of(postgres, empty_url) == schema_of(postgres, kernel.url)


def test_dbmate_finds_nothing_to_do_after_kj(kernel):
    assert "Pending: 0" in dbmate(kernel.url, "status")
