"""What has been done in a fork's folder, by anyone: its files as they started, and as they are."""

import asyncio
import os
import tempfile
from collections.abc import Iterable
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path
from sqlite3 import Error as CacheError

from kaijutsu.checkpoints import cache, disk, manifest, patches, restore, survey
from kaijutsu.checkpoints.manifest import Manifest
from kaijutsu.checkpoints.reversal import LARGEST
from kaijutsu.cluster.home import Home
from kaijutsu.host.git import Git
from kaijutsu.host.worktrees import Place, Worktree
from kaijutsu.kernel.database import Database
from kaijutsu.types.checkpoints import ABSENT, Change, FileDiff, State
from kaijutsu.types.errors import KjError

_IN_REPOSITORY = State(skipped="it is a repository of its own, in a fork that was made without --files")


@dataclass(frozen=True)
class Work:
    place: Place
    manifest: Manifest
    # By name. These two may both leave out a file that has not changed.
    start: dict[str, State]
    now: dict[str, State]
    # By hash, the bytes that are at hand so far.
    contents: dict[str, bytes] = field(default_factory=dict)

    @property
    def changes(self) -> list[Change]:
        """Each has a name for its path."""
        names = sorted(self.start.keys() | self.now.keys())
        pairs = (Change(name, self.start.get(name, ABSENT), self.now.get(name, ABSENT)) for name in names)
        return [change for change in pairs if change.before != change.after]

    async def fetch(self, db: Database, home: Home, wanted: Iterable[tuple[str, State]]) -> None:
        """Add to `contents` the bytes of some named files' states, as far as they can be found."""
        names = {state.hash: name for name, state in wanted if state.hash and not state.skipped}
        await asyncio.to_thread(self._read_nearby, home, names)
        self.contents.update(await restore.contents_of(db, names.keys() - self.contents.keys()))

    def _read_nearby(self, home: Home, names: dict[str, str]) -> None:
        for hash, name in names.items():
            for folder in (self.place.folder, self.place.home):
                if hash not in self.contents:
                    state, raw = disk.present(f"{folder}/{name}", LARGEST)
                    if state.hash == hash and raw is not None:
                        self.contents[hash] = raw
        # A version that the parent has since overwritten is only there until that change has been recorded.
        if (file := cache.file_for(home, str(self.place.home))).exists():
            with suppress(CacheError), closing(cache.Cache(file)) as kept:
                for hash in names.keys() - self.contents.keys():
                    if (raw := kept.content(hash)) is not None:
                        self.contents[hash] = raw

    async def diffs(self, db: Database, home: Home) -> list[FileDiff]:
        changes = self.changes
        await self.fetch(db, home, ((c.path, state) for c in changes for state in (c.before, c.after)))
        return await asyncio.to_thread(patches.of_changes, changes, self.contents, str(self.place.home))


def read(place: Place) -> Work:
    known = manifest.read(place)
    if known.start is not None:
        return Work(place, known, known.start, survey.states(place.folder, {*known.start, *known.applied}))
    if isinstance(place, Worktree):
        return _since_commit(place, known)
    raise KjError(
        f"what {place.folder} started with is not known, since {place.manifest.name} is gone from beside it",
        "`kj diff` shows its context's work, and `kj worktree remove --force` saves and discards the folder",
    )


def _since_commit(tree: Worktree, known: Manifest) -> Work:
    git, base = Git(tree.folder, "no work was discarded", "lfs"), tree.base()

    def listed(*arguments: str, index: Path | None = None) -> set[str]:
        return set(os.fsdecode(git.run(*arguments, index=index)[1]).split("\0")[:-1])

    files = listed("diff", "--name-only", "--no-renames", "--no-ext-diff", "--ignore-submodules=none", "-z", base, "--")
    untracked = {name.removesuffix("/") for name in listed("ls-files", "--others", "--exclude-standard", "-z")}
    coverage = survey.Coverage(tree.folder)
    files |= {name for name in untracked if not coverage.ignores(name, False)} | known.applied.keys()
    files = set(filter(survey.is_name, files))
    names = files | {str(folder) for name in files for folder in Path(name).parents[:-1]}
    # Checked out, so that they have the line ends and modes that the worktree's files started with.
    with tempfile.TemporaryDirectory(prefix="kj-base-") as temporary:
        index, old = Path(temporary, "index"), Path(temporary, "files").resolve()
        git.run("read-tree", "--no-sparse-checkout", base, index=index)
        wanted = b"".join(os.fsencode(name) + b"\0" for name in files & listed("ls-files", "-z", index=index))
        git.run("checkout-index", f"--prefix={old}/", "-z", "--stdin", input=wanted, index=index)
        start = survey.states_of(old, names)
        read = (disk.present(f"{old}/{name}", LARGEST) for name in start)
        contents = {state.hash: raw for state, raw in read if state.hash and raw is not None}
    inner = {name: _IN_REPOSITORY for name in files if os.path.lexists(tree.folder / name / ".git")}
    return Work(tree, known, start, survey.states_of(tree.folder, names) | inner, contents)
