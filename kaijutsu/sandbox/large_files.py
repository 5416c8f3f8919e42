"""Brings over what Git LFS stored in a sandbox's copy of a repository, of which a commit holds only hashes."""

import hashlib
import os
import re
import shutil
import stat
import tempfile
from pathlib import Path


def carry(copy: Path, real: Path) -> None:
    for folder, _, names, opened in os.fwalk(copy / "lfs/objects") if (copy / "lfs/objects").is_dir() else ():
        for name in names:
            target = real / "lfs/objects" / name[:2] / name[2:4] / name
            if re.fullmatch("[0-9a-f]{64}", name) and folder.endswith(name[2:4]) and not target.exists():
                _copy_if_true(os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=opened), target)


def _copy_if_true(source: int, target: Path) -> None:
    with open(source, "rb") as given:
        if not stat.S_ISREG(os.fstat(source).st_mode):
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent) as aside, Path(aside, "object").open("w+b") as copied:
            shutil.copyfileobj(given, copied)
            copied.seek(0)
            if hashlib.file_digest(copied, "sha256").hexdigest() == target.name:
                Path(copied.name).replace(target)
