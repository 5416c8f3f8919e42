"""A project or a PATH may hold what its user cannot read, such as a container's volume."""

import os
import subprocess
import sys

import pytest


@pytest.fixture
def python(project):
    """Runs code in the project while some of its paths have other modes, and gives the words that it printed."""
    # In a user namespace of its own, root obeys modes too.
    unprivileged = ["unshare", "--user"] * (os.geteuid() == 0)
    if subprocess.run(["env", *unprivileged, "true"]).returncode:
        pytest.skip("root can read everything, and has no user namespace here")

    def run(code, modes):
        for name, mode in modes.items():
            (project / name).chmod(mode)
        ran = subprocess.run([*unprivileged, sys.executable, "-c", code], cwd=project, capture_output=True, text=True)
        for name in modes:
            (project / name).chmod(0o700)
        assert ran.returncode == 0, ran.stderr
        return ran.stdout.split()

    return run


def test_what_cannot_be_read_does_not_hide_the_rest_from_a_search(python, project):
    for name in ("a/.gitignore", "a/kept", "closed/lost", "listed/lost", "z"):
        (project / name).parent.mkdir(exist_ok=True)
        (project / name).touch()
    walk = (
        "from pathlib import Path; from kaijutsu.host.listing import walk; here = Path.cwd();"
        "print(*(path.name for path in walk(here, here, None, [])))"
    )
    assert python(walk, {"a/.gitignore": 0, "closed": 0, "listed": 0o400}) == [".gitignore", "kept", "z"]


def test_a_program_that_links_into_a_closed_folder_does_not_stop_the_sandbox(python, project):
    for name in ("tools/bin", "closed"):
        (project / name).mkdir(parents=True)
    (project / "tools/bin/theirs").symlink_to(project / "closed/theirs")
    shown = f"from kaijutsu.host.sandbox import _toolchains as t; print(*t({{'PATH': '{project}/tools/bin'}}, '/none'))"
    assert str(project / "tools") in python(shown, {"closed": 0})
