"""An address that refuses every call. This process holds the port and never listens, so no other can have it."""

import atexit
import socket

_held = socket.socket()
_held.bind(("127.0.0.1", 0))
atexit.register(_held.close)

NOWHERE = f"http://127.0.0.1:{_held.getsockname()[1]}"
