import time

import psutil


def eventually(check, seconds=60):
    """The first true value of `check`. The limit only turns a hang into a failure."""
    deadline = time.monotonic() + seconds
    while not (value := check()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.01)
    return value


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def pid_in(path):
    return int(eventually(lambda: path.exists() and path.read_text().strip()))
