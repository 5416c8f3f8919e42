"""make dump: saves a small database of this schema version, which every later version must be able to upgrade.

To save a past release's, put its tree first on PYTHONPATH.
"""

import contextlib
import io
import lzma
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

from kaijutsu.cli.main import main
from kaijutsu.kernel import release
from tests.support.command import Command, Ran
from tests.support.postgres import Postgres
from tests.upgrades.fill import fill

DUMPS = Path(__file__).with_name("dumps")


class _Here(Command):
    def __call__(self, *words):
        sys.argv = ["kj", *map(str, words)]
        out, err = (io.TextIOWrapper(io.BytesIO(), write_through=True) for _ in range(2))
        with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
            code = main()
        return Ran(code, out.buffer.getvalue().decode(), err.buffer.getvalue().decode())


def save(programs):
    """On the oldest Postgres that is supported, so that the dump loads into any."""
    version, kj = release.ours().migration, _Here()
    with Postgres(programs) as server, tempfile.TemporaryDirectory(dir="/tmp", prefix="kj-dump-") as folder:
        url = server.create("filled")
        kept = {name: os.environ[name] for name in ["PYTHONPATH"] if name in os.environ}
        os.environ.clear()
        os.environ.update(kept, PATH="/usr/bin:/bin", HOME=folder, KJ_HOME=f"{folder}/home", KJ_DATABASE_URL=url)
        (project := Path(folder, "project")).mkdir()
        os.chdir(project)
        kj.json("up", "--detach", "--port", 0)
        os.environ.pop("PYTHONPATH", None)
        try:
            fill(kj, project)
            dump = subprocess.check_output([programs / "pg_dump", "--inserts", "--no-owner", url], text=True)
        finally:
            kj("down")
    dump = re.sub(r"^\\(un)?restrict .*\n", "", dump, flags=re.M).replace(folder, "/tmp/kj-dump")
    dump = dump.replace(str(release.SHIPPED), "/opt/kaijutsu")
    dump = re.sub(rf"""(?<=['"]){re.escape(socket.gethostname())}(?=['"])""", "elsewhere", dump)
    DUMPS.mkdir(exist_ok=True)
    (path := DUMPS / f"{version}.sql.xz").write_bytes(lzma.compress(dump.encode()))
    print(f"saved {path.name}, {path.stat().st_size // 1024} KiB")


if __name__ == "__main__":
    oldest = Path(os.environ.get("TEST_POSTGRES_BIN") or "/usr/lib/postgresql/15/bin")
    if not shutil.which("pg_dump", path=oldest):
        sys.exit("install postgresql-15, or name its programs' folder in TEST_POSTGRES_BIN")
    save(oldest)
