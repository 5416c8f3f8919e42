"""The program that `child.run` starts. Its standard input is a socket, on which calls come and answers go."""

import copyreg
import math
import pickle
import resource
import signal
import socket
import struct
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import Any

MEMORY = 512 * 2**20
# After OutOfTime is raised in it, a function has this long to answer before it is killed.
GRACE_SECONDS = 2
IDLE_SECONDS = 600
LENGTH = struct.Struct("!Q")


class OutOfTime(BaseException):
    """Raised inside the function when its time is up. It may catch this, and return what it has so far."""


def framed(message: object) -> bytes:
    pickled = pickle.dumps(message)
    return LENGTH.pack(len(pickled)) + pickled


def set_limit(kind: int, most: int) -> None:
    """Within any lower limit that this process was given."""
    _, hard = resource.getrlimit(kind)
    # macOS refuses limits on memory.
    with suppress(ValueError):
        resource.setrlimit(kind, (most if hard == resource.RLIM_INFINITY else min(most, hard), hard))


def _raise_out_of_time(*_: object) -> None:
    raise OutOfTime


def _answer(function: Callable[..., Any], arguments: tuple[Any, ...], seconds: float, memory: int) -> bytes:
    set_limit(resource.RLIMIT_DATA, memory)
    # This ends native code that heeds no signal, even if the parent is no longer there to kill it.
    set_limit(resource.RLIMIT_CPU, math.ceil(time.process_time() + seconds + 2 * GRACE_SECONDS))
    try:
        signal.setitimer(signal.ITIMER_REAL, seconds)
        try:
            return framed((function(*arguments), None))
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
    except MemoryError:
        pass  # Leaving the handler frees what the function held.
    except (Exception, OutOfTime) as error:
        error.add_note("".join(traceback.format_tb(error.__traceback__, -10)))
        if not isinstance(error, OSError):
            # Pickle would call the class with `args`, which few constructors of errors take.
            copyreg.pickle(type(error), _reduced)
        return framed((None, error))
    return framed((None, MemoryError()))


def _reduced(error: BaseException) -> Any:
    return _rebuilt, (type(error), error.args), vars(error)


def _rebuilt(kind: type[BaseException], arguments: tuple[Any, ...]) -> BaseException:
    return kind.__new__(kind, *arguments)


def serve() -> None:
    signal.signal(signal.SIGALRM, _raise_out_of_time)
    set_limit(resource.RLIMIT_CORE, 0)
    with socket.socket(fileno=0) as parent, parent.makefile("rb") as calls, suppress(ConnectionError, TimeoutError):
        parent.settimeout(IDLE_SECONDS)
        while header := calls.read(LENGTH.size):
            call = pickle.loads(calls.read(*LENGTH.unpack(header)))
            parent.sendall(b".")
            parent.sendall(_answer(*call))
            del call


if __name__ == "__main__":
    # Under its own name, so that OutOfTime is the class that other modules import.
    from kaijutsu.host import child_main

    child_main.serve()
