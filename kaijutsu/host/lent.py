"""A folder that is lent to another machine, and that no path leads out of.

Each name is opened from its parent's descriptor and no link is followed in doing so. So a link that is swapped in
between a check and a use can only make the use fail.
"""

import errno
import os
import secrets
import stat
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Self

from kaijutsu.host import files, listing
from kaijutsu.host.workspace import within
from kaijutsu.types.errors import KjError
from kaijutsu.types.peers import LARGEST_FILE

_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
# Opening a pipe must not wait for a writer.
_FILE = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY
_DEEPEST = 100


class LentFolder:
    def __init__(self, root: str, is_writable: bool, private: Sequence[str] = ()) -> None:
        """`root` is a real path. Those in `private` are kept back even if they are inside it."""
        self.root = root
        self._is_writable = is_writable
        self.private = private
        self._identity: os.stat_result | None = None

    def __enter__(self) -> Self:
        """A search enters a copy again in its own process, and must find the same folder there."""
        with _explained("") if self._identity else nullcontext():
            self._top = os.open(self.root, _FOLDER)
        self._identity = self._identity or os.fstat(self._top)
        if not os.path.samestat(self._identity, os.fstat(self._top)):
            os.close(self._top)
            raise KjError("the shared folder has been moved or replaced", "its owner can share it again")
        return self

    def __exit__(self, *_: object) -> None:
        os.close(self._top)

    def load(self, path: str) -> bytes | None:
        """None if there is no such file."""
        *parents, name = self._resolved(path) or ["."]
        with _explained(path), suppress(FileNotFoundError), self._opened(parents) as folder:
            return _read(folder, name)
        return None

    def replace(self, path: str, expected: str | None, raw: bytes) -> None:
        """Put new bytes in the place of those with the expected hash, with the same mode."""
        if not self._is_writable:
            raise KjError("the folder is lent read-only")
        parts = self._resolved(path)
        if not parts or "/".join(parts) != path:
            raise KjError(f"{path or 'that'} is the folder itself, or goes through a link", "name the file itself")
        if ".git" in map(str.lower, parts):
            raise KjError("nothing under .git is written, since git would run what is put there")
        *parents, name = parts
        with _explained(path), self._opened(parents, creating=True) as folder:
            mode = None if expected is None else os.stat(name, dir_fd=folder, follow_symlinks=False).st_mode
            if mode is not None and not mode & 0o222:
                raise KjError(f"{path} is read-only")
            aside = f".kj-{secrets.token_hex(8)}"
            made = os.open(aside, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600 if mode else 0o666, dir_fd=folder)
            try:
                with os.fdopen(made, "wb") as file:
                    file.write(raw)
                    file.flush()
                    if mode is not None:
                        os.fchmod(made, mode & 0o777)
                    os.fsync(made)
                present = None
                with suppress(FileNotFoundError):
                    present = _read(folder, name)
                if files.digest(present) != expected:
                    raise KjError(f"{path} changed while it was being written", "read it again")
                os.rename(aside, name, src_dir_fd=folder, dst_dir_fd=folder)
            finally:
                with suppress(FileNotFoundError):
                    os.unlink(aside, dir_fd=folder)

    def real_path(self, path: str) -> Path:
        return Path(self.root, *self._resolved(path))

    def walk(self, path: str, pattern: str | None, guide: listing.Guide = listing.UNGUIDED) -> Iterator[str]:
        """The files under a path as git would see them, in name order and without links."""
        parts = self._resolved(path)
        is_wanted = listing.matcher(pattern.removeprefix("./")) if pattern else lambda _: True
        *parents, name = parts or ["."]
        with _explained(path):
            with self._opened(parents) as folder:
                is_file = stat.S_ISREG(os.stat(name, dir_fd=folder, follow_symlinks=False).st_mode)
            if is_file:
                yield from ["/".join(parts)] * is_wanted(name)
                return
            above = [rule for depth in range(len(parts)) for rule in self._ignores(parts[:depth])]
            for found in self._walk(parts, above, guide, len(parts)):
                if is_wanted("/".join(found[len(parts) :])):
                    yield "/".join(found)

    def _walk(self, parts: list[str], ignores: listing.Ignores, guide: listing.Guide, top: int) -> Iterator[list[str]]:
        """The walk began at the first `top` parts."""
        prefix = "".join(f"{part}/" for part in parts[top:])
        with self._opened(parts) as folder, os.scandir(folder) as entries:
            names = sorted(
                (entry.name, entry.is_dir(follow_symlinks=False), entry.is_symlink())
                for entry in entries
                if guide.admits(prefix + entry.name) and (entry.is_symlink() or entry.is_dir() or entry.is_file())
            )
        ignores = ignores + self._ignores(parts)
        for name, is_folder, is_link in names:
            whole = str(Path(self.root, *parts, name))
            if name == ".git" or self._is_private(whole) or listing.is_ignored(whole, is_folder, ignores):
                continue
            if is_link:
                guide.note_link(prefix + name)
            elif not is_folder:
                yield [*parts, name]
            elif len(parts) < _DEEPEST:
                with suppress(OSError):
                    yield from self._walk([*parts, name], ignores, guide, top)

    def _ignores(self, parts: list[str]) -> listing.Ignores:
        with suppress(OSError, KjError), self._opened(parts) as folder:
            return listing.ignores_in(Path(self.root, *parts), _read(folder, ".gitignore"))
        return []

    def _resolved(self, path: str) -> list[str]:
        """Where a path now leads, so that a link which stays inside still works. Nothing is opened by this name."""
        if "\0" in path or path.startswith("/") or ".." in path.split("/"):
            raise KjError("that is not a path inside the shared folder")
        with _explained(path):
            real = os.path.realpath(Path(self.root, path))
        if not within(real, self.root) or self._is_private(real):
            raise KjError(f"{path} leads out of what is shared")
        return list(Path(real).relative_to(self.root).parts)

    def _is_private(self, path: str) -> bool:
        return any(within(path.lower(), hidden.lower()) for hidden in self.private)

    @contextmanager
    def _opened(self, parts: Sequence[str], creating: bool = False) -> Iterator[int]:
        with ExitStack() as opened:
            folder = self._top
            # "." gives a descriptor of its own, whose place in the listing no other thread shares.
            for name in (".", *parts):
                if creating:
                    with suppress(FileExistsError):
                        os.mkdir(name, dir_fd=folder)
                folder = os.open(name, _FOLDER, dir_fd=folder)
                opened.callback(os.close, folder)
            yield folder


def _read(folder: int, name: str) -> bytes:
    with ExitStack() as opened:
        opened.callback(os.close, descriptor := os.open(name, _FILE, dir_fd=folder))
        if not stat.S_ISREG(os.fstat(descriptor).st_mode):
            raise KjError("that is a folder, or not a regular file", "list it with glob")
        raw = opened.enter_context(os.fdopen(descriptor, "rb", closefd=False)).read(LARGEST_FILE + 1)
    if len(raw) > LARGEST_FILE:
        raise KjError(f"{name} is over the {LARGEST_FILE} bytes that a shared file can hold")
    return raw


@contextmanager
def _explained(path: str) -> Iterator[None]:
    """Without the lender's own paths."""
    try:
        yield
    except OSError as error:
        cause = "it goes through a link" if error.errno == errno.ELOOP else error.strerror
        raise KjError(f"cannot use {path or 'the shared folder'}: {cause}") from error
