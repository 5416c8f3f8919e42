"""A project's files as they were last seen, in one SQLite file that its worktrees and all workers on the host share.

A command's victim is gone by the time that the change is seen, so its bytes must have been kept somewhere. Nothing here
is needed to put files back: a change stays only until the kernel has it.
"""

import hashlib
import re
import sqlite3
import time
import uuid
import weakref
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from kaijutsu.cluster.home import Home
from kaijutsu.types.checkpoints import Change, Circumstances, State

WAIT_SECONDS = 30
_UNUSED_SECONDS = 14 * 24 * 3600
_IN_USE_SECONDS = 3600
_SCHEMA = """
pragma auto_vacuum = full;
pragma journal_mode = wal;
pragma journal_size_limit = 4194304;
pragma synchronous = normal;
pragma foreign_keys = on;
create table if not exists root (path text primary key, looked_at integer, size integer, is_whole integer);
create table if not exists entry (
  folder text, name text, mode integer, hash text, skipped text, signature integer, is_whole integer,
  primary key (folder, name)
) without rowid;
create table if not exists content (hash text primary key, data blob);
create table if not exists batch (
  id integer primary key, key text, root text, stage text, circumstances blob, fence integer
);
create table if not exists change (
  batch integer references batch on delete cascade, path text,
  before_mode integer, before_hash text, before_skipped text, after_mode integer, after_hash text, after_skipped text,
  primary key (batch, path)
) without rowid;
"""

# An open batch belongs to a running call and takes each change that is seen. A found one belongs to no call.
Stage = Literal["open", "closed", "found"]


class Root(NamedTuple):
    # In nanoseconds, when the last look began.
    looked_at: int
    # How many entries are under it.
    size: int
    is_whole: bool


class Entry(NamedTuple):
    state: State
    # Of its status. It is read again when this differs.
    signature: int
    # False for a folder that may hold names which have no entry.
    is_whole: bool = True


class Batch(NamedTuple):
    id: int
    key: str
    stage: Stage
    circumstances: Circumstances


def project_of(folder: str) -> str:
    return re.sub(r"(/\.kj/worktrees/[^/]+)+$", "", folder)


def file_for(home: Home, folder: str) -> Path:
    return home.checkpoint_cache / f"{hashlib.sha256(project_of(folder).encode()).hexdigest()[:16]}.sqlite"


class Cache:
    """For one thread at a time."""

    def __init__(self, file: Path) -> None:
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._db = sqlite3.connect(file, timeout=WAIT_SECONDS, isolation_level=None, check_same_thread=False)
        weakref.finalize(self, self._db.close)
        self._db.executescript(_SCHEMA)
        if self._lacks_fences():
            with self.transaction():
                if self._lacks_fences():
                    self._db.execute("alter table batch add column fence integer default 0")

    def _lacks_fences(self) -> bool:
        """As a file that an earlier version made does."""
        return not self._db.execute("select 1 from pragma_table_info('batch') where name = 'fence'").fetchall()

    def close(self) -> None:
        self._db.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Workers take turns here, so each change is seen by exactly one look."""
        with self._db:
            self._db.execute("begin immediate")
            yield

    @property
    def size(self) -> int:
        return int(
            self._db.execute("select page_count * page_size from pragma_page_count, pragma_page_size").fetchone()[0]
        )

    def root(self, path: str) -> Root | None:
        row = self._db.execute("select looked_at, size, is_whole from root where path = ?", (path,)).fetchone()
        return Root(*row) if row else None

    def set_root(self, path: str, root: Root) -> None:
        self._db.execute("replace into root values (?, ?, ?, ?)", (path, *root))

    def drop_root(self, path: str) -> None:
        """Its worktrees' entries stay, since each is a root of its own."""
        under = "folder >= {0} || '/' and folder < {0} || '0'"
        worktrees = under.format("?1 || '/.kj'")
        self._db.execute(
            f"delete from entry where folder = ?1 or ({under.format('?1')} and not ({worktrees}))", (path,)
        )
        self._db.execute("delete from root where path = ?", (path,))
        self._db.execute("delete from batch where root = ?", (path,))

    def entries(self, folder: str, names: Iterable[str] | None = None) -> dict[str, Entry]:
        sql = "select name, mode, hash, skipped, signature, is_whole from entry where folder = ?"
        if names is None:
            rows = self._db.execute(sql, (folder,)).fetchall()
        else:
            rows = [row for name in names for row in self._db.execute(f"{sql} and name = ?", (folder, name))]
        return {row[0]: Entry(State(*row[1:4]), row[4], row[5]) for row in rows}

    def set_entry(self, folder: str, name: str, entry: Entry) -> None:
        row = (folder, name, *msgspec.structs.astuple(entry.state), entry.signature, entry.is_whole)
        self._db.execute("replace into entry values (?, ?, ?, ?, ?, ?, ?)", row)

    def drop_entry(self, folder: str, name: str) -> None:
        self._db.execute("delete from entry where folder = ? and name = ?", (folder, name))

    def has_content(self, hash: str) -> bool:
        return self._db.execute("select 1 from content where hash = ?", (hash,)).fetchone() is not None

    def add_content(self, hash: str, data: bytes) -> None:
        self._db.execute("insert into content values (?, ?)", (hash, data))

    def content(self, hash: str) -> bytes | None:
        row = self._db.execute("select data from content where hash = ?", (hash,)).fetchone()
        return row[0] if row else None

    def batches(self, root: str) -> list[Batch]:
        rows = self._db.execute("select id, key, stage, circumstances from batch where root = ? order by id", (root,))
        return [Batch(id, key, stage, msgspec.json.decode(when, type=Circumstances)) for id, key, stage, when in rows]

    def add_batch(self, root: str, key: str, stage: Stage, circumstances: Circumstances, fence: int = 0) -> int:
        sql = "insert into batch values (null, ?, ?, ?, ?, ?) returning id"
        return int(
            self._db.execute(sql, (key, root, stage, msgspec.json.encode(circumstances), fence)).fetchall()[0][0]
        )

    def open_batch(self, root: str, key: str, fence: int) -> None:
        """Afresh, unless a later holder of the call's lease has opened it."""
        sql = "select 1 from batch where root = ? and key = ? and fence > ?"
        if not self._db.execute(sql, (root, key, fence)).fetchall():
            self.drop_batch(root, key)
            self.add_batch(root, key, "open", Circumstances(), fence)

    def close_batch(self, batch: int) -> None:
        self._db.execute("update batch set stage = 'closed' where id = ?", (batch,))

    def disown_batch(self, root: str, key: str) -> None:
        """What another call also saw is left for that one to report."""
        sql = """delete from change as mine
            where batch = (select id from batch where root = :root and key = :key) and exists (
                select 1 from batch b join change c on c.batch = b.id and c.path = mine.path
                where b.root = :root and b.key <> :key and b.stage <> 'found'
                    and (c.before_mode, c.before_hash, c.after_mode, c.after_hash)
                    is (mine.before_mode, mine.before_hash, mine.after_mode, mine.after_hash)
            )"""
        self._db.execute(sql, {"root": root, "key": key})
        # A closed one keeps its key, since the kernel may have it already.
        sql = "update batch set stage = 'found', key = iif(stage = 'open', ?, key) where root = ? and key = ?"
        self._db.execute(sql, (str(uuid.uuid4()), root, key))

    def drop_batch(self, root: str, key: str) -> None:
        self._db.execute("delete from batch where root = ? and key = ?", (root, key))

    def add_changes(self, batch: int, changes: list[Change]) -> None:
        """A path that changes twice keeps its first state and its last."""
        sql = """insert into change values (?, ?, ?, ?, ?, ?, ?, ?) on conflict do update
            set after_mode = excluded.after_mode, after_hash = excluded.after_hash,
                after_skipped = excluded.after_skipped"""
        fields = msgspec.structs.astuple
        self._db.executemany(sql, ((batch, c.path, *fields(c.before), *fields(c.after)) for c in changes))

    def changes(self, batch: int) -> list[Change]:
        rows = self._db.execute("select * from change where batch = ?", (batch,))
        return [Change(row[1], State(*row[2:5]), State(*row[5:])) for row in rows]

    def roots(self) -> list[tuple[float, str]]:
        """Each with when it was last looked at, in seconds."""
        return self._db.execute("select looked_at / 1e9, path from root").fetchall()

    def drop_unused_contents(self) -> None:
        self._db.execute("""delete from content where hash in (
            select hash from content except select hash from entry
            except select before_hash from change except select after_hash from change)""")


def bytes_used(home: Home) -> int:
    return sum(file.stat().st_size for file in home.checkpoint_cache.glob("*.sqlite"))


def evict(home: Home, most_bytes: int) -> None:
    """Forget folders that are gone or long unused, and then the least recently used while the caches are too large."""
    now, idle = time.time(), []
    for file in home.checkpoint_cache.glob("*.sqlite"):
        with closing(Cache(file)) as cache, cache.transaction():
            for looked_at, root in cache.roots():
                if now - looked_at > _UNUSED_SECONDS or not Path(root).is_dir():
                    cache.drop_root(root)
                elif now - looked_at > _IN_USE_SECONDS:
                    idle.append((looked_at, root, file))
            cache.drop_unused_contents()
    for _, root, file in sorted(idle):
        if bytes_used(home) <= most_bytes:
            return
        with closing(Cache(file)) as cache, cache.transaction():
            cache.drop_root(root)
            cache.drop_unused_contents()
