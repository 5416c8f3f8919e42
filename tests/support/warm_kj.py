"""`kj` for a shell, forked from a process that has done the imports, which are most of a short command's time."""

import gc
import marshal
import os
import socket
import subprocess
import sys
import tempfile
import traceback
from contextlib import contextmanager, suppress
from pathlib import Path
from socketserver import BaseRequestHandler, ForkingMixIn, UnixStreamServer

from kaijutsu.cli import launch
from kaijutsu.cli.main import NOUNS, main
from kaijutsu.kernel.release import SHIPPED, ours
from kaijutsu.verbs.first_run import offer_keys
from kaijutsu.verbs.parse import verbs_of

_CLIENT = """#!{python} -IS
import _socket, marshal, os, sys
server = _socket.socket(_socket.AF_UNIX)
server.connect({address!r})
streams = b"".join(number.to_bytes(4, sys.byteorder) for number in range(3))
server.sendmsg([b"."], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, streams)])
server.sendall(marshal.dumps([sys.argv, os.getcwd(), dict(os.environ)]))
server.shutdown(_socket.SHUT_WR)
sys.exit(server.recv(1)[0])
"""


@contextmanager
def warm_kj():
    """A folder to put on PATH."""
    with tempfile.TemporaryDirectory(prefix="kj-test-") as folder:
        address, program = f"{folder}/socket", Path(folder, "kj")
        program.write_text(_CLIENT.format(python=os.path.realpath(sys.executable), address=address))
        program.chmod(0o755)
        with subprocess.Popen([sys.executable, "-m", __name__, address], cwd=SHIPPED, stdout=subprocess.PIPE) as server:
            try:
                assert server.stdout.readline() == b"ready\n"
                yield folder
            finally:
                server.terminate()


class _Server(ForkingMixIn, UnixStreamServer):
    pass


class _Handler(BaseRequestHandler):
    def handle(self):
        _, streams, *_ = socket.recv_fds(self.request, 1, 3)
        argv, cwd, environ = marshal.loads(self.request.makefile("rb").read())
        # A process of its own, since `kj psql` becomes psql.
        if not (child := os.fork()):
            os._exit(_run(argv, cwd, environ, streams))
        self.request.send(bytes([os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) % 256]))


def _run(argv, cwd, environ, streams):
    try:
        for number, stream in enumerate(streams):
            os.dup2(stream, number)
        os.chdir(cwd)
        os.environ.clear()
        os.environ.update(environ)
        sys.argv = argv
        if "KJ_DATABASE_URL" in environ:
            # That is a test's kernel, which has its worker.
            launch.bring_up = offer_keys
        return main()
    except BaseException:
        traceback.print_exc()
        return 70
    finally:
        with suppress(OSError):
            sys.stdout.flush()


if __name__ == "__main__":
    for noun in NOUNS:
        verbs_of(NOUNS, noun)
    ours()
    gc.freeze()
    with _Server(sys.argv[1], _Handler) as listening:
        print("ready", flush=True)
        listening.serve_forever()
