"""Opens what a context made. A confined command can plant a link, so none is followed at any depth."""

import errno
import os
import stat
from io import BufferedReader
from pathlib import PurePosixPath
from typing import BinaryIO

from kaijutsu.types.errors import KjError

# Enough to look a name up in a folder, where the system offers it, without the right to list that folder.
_FOLDER = getattr(os, "O_PATH", os.O_RDONLY) | os.O_DIRECTORY | os.O_NOFOLLOW


def open_regular(path: str) -> BufferedReader:
    """`path` starts at the root."""
    _, *folders, name = PurePosixPath(path).parts
    above = os.open("/", _FOLDER)
    try:
        for folder in folders:
            below = os.open(folder, _FOLDER, dir_fd=above)
            os.close(above)
            above = below
        opened = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=above)
    except OSError as error:
        cause = "a link leads to it" if error.errno in (errno.ELOOP, errno.ENOTDIR) else error.strerror
        raise KjError(f"cannot read {path}: {cause}", "see `kj artefact list`") from error
    finally:
        os.close(above)
    if not stat.S_ISREG(os.fstat(opened).st_mode):
        os.close(opened)
        raise KjError(f"{path} is not a regular file", "see `kj artefact list`")
    return os.fdopen(opened, "rb")


def edition(file: BinaryIO) -> str:
    """Changes whenever the file is written."""
    status = os.fstat(file.fileno())
    return f"{status.st_size:x}-{status.st_mtime_ns:x}"
