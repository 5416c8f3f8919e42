"""`kj` inside a model's shell or an rc script: one call to the socket that its worker serves."""

import socket

import msgspec

from kaijutsu.types.calls import Answer, Call
from kaijutsu.types.errors import KjError

VARIABLE = "KJ_SOCKET"


def ask(path: str, call: Call) -> Answer:
    try:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.connect(path)
            connection.sendall(msgspec.json.encode(call) + b"\n")
            return msgspec.json.decode(connection.makefile("rb").read(), type=Answer)
    except (OSError, msgspec.DecodeError) as error:
        raise KjError(
            "the worker no longer answers for this command",
            "kj works only while the command that started it is running",
        ) from error
