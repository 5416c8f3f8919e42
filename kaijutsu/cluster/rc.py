"""The rc folder: config/rc/TYPE/STEP/SNN-name.{md,sql,sh}, seeded from what ships and kept up with it."""

import hashlib
import os
import re
import shutil
import tempfile
import time
import uuid
from contextlib import ExitStack, suppress
from functools import lru_cache
from pathlib import Path

import msgspec
from msgspec import Struct

from kaijutsu.cluster import config
from kaijutsu.kernel.release import SHIPPED
from kaijutsu.types.errors import KjError
from kaijutsu.types.text import decode, storable

STEPS = ("create", "fork", "attach", "drift", "tick", "rotate")

_ORIGINALS = SHIPPED / "rc"
_SHARED = "_shared"
_TYPE = re.compile(r"[^\W_][\w.-]{0,63}(?<!\.parent)")
_FILE = re.compile(r"S\d\d-(.+\.(?i:md|sql|sh))")
# What editors, patches and file managers leave behind.
_LITTER = re.compile(r"[.#].*|.*(~|\.(bak|orig|rej|swp|off))|Thumbs\.db|README.*")
_LARGEST = 1024 * 1024
# What shipped when the folder was last brought up to date. Whatever differs from it is the user's doing.
_RECORD = ".shipped.json"
# The same for each release that left no record, oldest first. It never grows.
_UNRECORDED = Path(__file__).with_name("rc_unrecorded.json")

# By path: a hash of the file's text, or where it links to.
_Fingerprints = dict[str, str]


class RcFile(Struct, frozen=True):
    path: str
    status: str
    link: str | None = None
    problem: str | None = None


class Reseeded(Struct, frozen=True):
    installed: list[str]
    backup: str | None


class Upgraded(Struct, frozen=True):
    changed: list[str]
    # Edited files of which a newer version ships.
    kept: list[str]


def types(root: Path) -> list[str]:
    return [path.name for path in _listed(root) if _TYPE.fullmatch(path.name) and path.is_dir()]


def files(step: Path) -> list[Path]:
    """In the order that they run. A misnamed file is among them, so that it fails where it can be seen."""
    return [path for path in _listed(step) if not _LITTER.fullmatch(path.name) and not path.is_dir()]


def read(file: Path) -> str:
    if not _FILE.fullmatch(file.name):
        raise KjError("its name is not SNN-name.md, .sql or .sh", "rename it, or end its name with .off")
    return _text(file)


def seed(root: Path) -> None:
    """Only where there is no rc folder at all: a file that the user removed stays removed."""
    if not os.path.lexists(root):
        root.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=root.parent) as aside:
            for path in _within(_ORIGINALS):
                _install(Path(aside, "rc"), path)
            _record(Path(aside, "rc"), _shipped())
            with suppress(OSError):  # Another process got there first.
                Path(aside, "rc").rename(root)


def upgrade(root: Path) -> Upgraded:
    """Add, replace and remove the files that changed in what ships, except where the user has had a hand."""
    shipped, done = _shipped(), Upgraded([], [])
    if not root.is_dir() or (recorded := _recorded(root)) == shipped:
        return done
    before = _likely_origin(root) if recorded is None else recorded
    # Shared files first, so that a new link finds its file.
    for name in sorted(before.keys() | shipped.keys(), key=lambda name: (not name.startswith(_SHARED), name)):
        was, now, here = before.get(name), shipped.get(name), _fingerprint(root / name)
        if now in (was, here):
            continue
        if here != was:
            done.kept.extend([name] if here and now else [])
        elif now is not None and _has_a_place(root, Path(name), before):
            _install(root, Path(name))
            done.changed.append(name)
        # A type of the user's own may link to a shared file.
        elif now is None and not name.startswith(_SHARED):
            (root / name).unlink(missing_ok=True)
            done.changed.append(name)
    _record(root, shipped)
    return done


def survey(root: Path) -> list[RcFile]:
    shipped, present = set(_within(_ORIGINALS)), set(_within(root))
    return [_describe(root, path, path in shipped, path in present) for path in sorted(shipped | present)]


def mentions(root: Path, word: str) -> bool:
    for path in _within(root):
        with suppress(KjError):
            if word in _text(root / path):
                return True
    return False


def commands(script: str) -> list[str]:
    """A script's lines, without those that are blank or only a comment."""
    return [line for line in map(str.strip, script.split("\n")) if line and not line.startswith("#")]


def step_mentions(step: Path, command: str) -> bool:
    for file in files(step):
        with suppress(KjError):
            if file.suffix.lower() == ".sh" and any(command in line for line in commands(read(file))):
                return True
    return False


def reseed(root: Path, under: list[str]) -> Reseeded:
    """Put back the shipped files under these paths, or all of them. What they replace is kept in a backup."""
    shipped = _within(_ORIGINALS)
    for prefix in under:
        if not any(path.is_relative_to(prefix) for path in shipped):
            raise KjError(f"no shipped rc file is under {prefix}", "use a path from `kj rc list`, or the start of one")
    chosen = [path for path in shipped if not under or any(path.is_relative_to(prefix) for prefix in under)]
    linked = {Path(_SHARED, link.name) for path in chosen if (link := _shipped_link(path))}
    backup, installed = None, []
    with ExitStack() as undo:
        # Shared files first, so that a link to one is not taken for a file that differs.
        for path in dict.fromkeys([*sorted(path for path in linked if not (root / path).exists()), *chosen]):
            if _describe(root, path, True, os.path.lexists(root / path)).status == "in sync":
                continue
            in_the_way = [up for up in path.parents if os.path.lexists(root / up) and not (root / up).is_dir()]
            for old in in_the_way or [path] * os.path.lexists(root / path):
                if backup is None:
                    backup = Path(tempfile.mkdtemp(prefix=time.strftime("rc-backup-%Y%m%d-%H%M%S-"), dir=root.parent))
                    undo.callback(backup.rmdir)
                _make_folders(backup / old, undo)
                shutil.move(root / old, backup / old)
                undo.callback(shutil.move, backup / old, root / old)
            _make_folders(root / path, undo)
            _install(root, path)
            undo.callback((root / path).unlink)
            installed.append(str(path))
        undo.pop_all()
    return Reseeded(installed, str(backup) if backup else None)


def _make_folders(file: Path, undo: ExitStack) -> None:
    for folder in reversed(file.parents):
        if not folder.is_dir():
            folder.mkdir()
            undo.callback(folder.rmdir)


def _listed(folder: Path) -> list[Path]:
    try:
        return sorted(folder.iterdir())
    except (FileNotFoundError, NotADirectoryError):
        return []


def _within(root: Path) -> list[Path]:
    found = [*files(root / _SHARED)]
    for kind in types(root):
        found += files(root / kind)
        for step in _listed(root / kind):
            found += files(step)
    return [path.relative_to(root) for path in found]


def _shipped_link(path: Path) -> Path | None:
    """A wheel turns links into copies, so a file that equals the shared one of its name is taken for a link to it."""
    match = _FILE.fullmatch(path.name)
    shared = _ORIGINALS / _SHARED / match[1] if match else None
    if shared and shared.exists() and shared.read_bytes() == (_ORIGINALS / path).read_bytes():
        return Path("..", "..", _SHARED, shared.name)
    return None


def _install(root: Path, path: Path) -> None:
    """All at once, since a worker may be reading it."""
    (root / path).parent.mkdir(parents=True, exist_ok=True)
    aside = (root / path).with_name(f".{uuid.uuid4()}")
    if link := _shipped_link(path):
        aside.symlink_to(link)
    else:
        aside.write_bytes((_ORIGINALS / path).read_bytes())
    aside.replace(root / path)


def _shipped() -> _Fingerprints:
    return {
        str(path): f"-> {link}" if (link := _shipped_link(path)) else _digest(_ORIGINALS / path)
        for path in _within(_ORIGINALS)
    }


def _digest(file: Path) -> str:
    return hashlib.sha256(_text(file).rstrip().encode()).hexdigest()[:16]


def _fingerprint(file: Path) -> str | None:
    if not os.path.lexists(file):
        return None
    try:
        return f"-> {file.readlink()}" if file.is_symlink() else _digest(file)
    except KjError:
        return "unreadable"


def _recorded(root: Path) -> _Fingerprints | None:
    if not os.path.lexists(root / _RECORD):
        return None
    try:
        return msgspec.json.decode(config.read(root / _RECORD), type=_Fingerprints)
    except msgspec.DecodeError as error:
        raise KjError(f"{root / _RECORD} is damaged: {error}", "restore it, or remove it") from error


def _record(root: Path, shipped: _Fingerprints) -> None:
    config.write(root / _RECORD, msgspec.json.format(msgspec.json.encode(shipped)).decode() + "\n")


def _likely_origin(root: Path) -> _Fingerprints:
    """The newest, unless a file shows otherwise. So in doubt, what is missing counts as removed."""
    *older, newest = msgspec.json.decode(_UNRECORDED.read_bytes(), type=list[_Fingerprints])
    for release in older:
        if any(was != newest.get(name) and was == _fingerprint(root / name) for name, was in release.items()):
            return release
    return newest


def _has_a_place(root: Path, path: Path, before: _Fingerprints) -> bool:
    """Not in a folder that the user removed or put a file in place of, nor as a link to a file that they removed."""
    for folder in path.parents[:-1]:
        was_there = os.path.lexists(root / folder) or any(Path(name).is_relative_to(folder) for name in before)
        if was_there and not (root / folder).is_dir():
            return False
    link = _shipped_link(path)
    return link is None or (root / _SHARED / link.name).exists()


def _text(file: Path) -> str:
    try:
        with file.open("rb") as opened:
            raw = opened.read(_LARGEST + 1)
        if len(raw) > _LARGEST:
            raise KjError("it is over 1 MiB")
        return _decoded(raw)
    except OSError as error:
        raise KjError("it links to nothing" if not file.exists() else f"it cannot be read: {error.strerror}") from error
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise KjError(f"line {line} is not UTF-8", "save it as UTF-8") from error


@lru_cache(maxsize=32)
def _decoded(raw: bytes) -> str:
    return storable(re.sub(r"\r\n?", "\n", decode(raw)))


def _describe(root: Path, path: Path, is_shipped: bool, is_present: bool) -> RcFile:
    shown = storable(str(path))
    if not is_present:
        return RcFile(shown, "not installed")
    file, text, problem = root / path, None, None
    try:
        text = _text(file) if path.parts[0] == _SHARED else read(file)
    except KjError as error:
        problem = error.message
    if path.parts[0] != _SHARED and (len(path.parts) != 3 or path.parts[1] not in STEPS):
        problem = f"it never runs: it is not in a folder named {', '.join(STEPS)}"
    is_same = is_shipped and text is not None and text.rstrip() == _text(_ORIGINALS / path).rstrip()
    status = "in sync" if is_same else "differs" if is_shipped else "local"
    return RcFile(shown, status, storable(str(file.readlink())) if file.is_symlink() else None, problem)
