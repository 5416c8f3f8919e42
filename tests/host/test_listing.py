import os
import subprocess
import sys

import pytest

_WALK = (
    "from pathlib import Path; from kaijutsu.host.listing import walk; here = Path.cwd();"
    "print(*(path.name for path in walk(here, here, None, [])))"
)


def test_what_cannot_be_read_does_not_hide_the_rest(project):
    for name in ("a/.gitignore", "a/kept", "closed/lost", "listed/lost", "z"):
        (project / name).parent.mkdir(exist_ok=True)
        (project / name).touch()
    modes = {"a/.gitignore": 0, "closed": 0, "listed": 0o400}
    # In a user namespace of its own, root obeys modes too.
    unprivileged = ["unshare", "--user"] * (os.geteuid() == 0)
    if subprocess.run(["env", *unprivileged, "true"]).returncode:
        pytest.skip("root can read everything, and has no user namespace here")
    for name, mode in modes.items():
        (project / name).chmod(mode)
    ran = subprocess.run([*unprivileged, sys.executable, "-c", _WALK], cwd=project, capture_output=True, text=True)
    for name in modes:
        (project / name).chmod(0o700)
    assert ran.stdout.split() == [".gitignore", "kept", "z"], ran.stderr
