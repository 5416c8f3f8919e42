import os

import pytest

from kaijutsu.gate.shell import plan_shell
from kaijutsu.gate.world import World
from kaijutsu.host.workspace import Workspace
from kaijutsu.verbs.effects import kj_verb


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    root = tmp_path_factory.mktemp("gate").resolve() / "workspace"
    for folder in ("src/deep", "links", "traps", "bare", "kernel"):
        (root / folder).mkdir(parents=True)
    for file in ("README.md", "src/a.py", "src/b.py", "traps/-delete", "bare/HEAD", "../secret"):
        (root / file).write_text("text\n")
    (root / "links/out").symlink_to("../../secret")
    (root / "links/up").symlink_to("../..")
    (root / "links/in").symlink_to("../README.md")
    return root


@pytest.fixture
def plan(workspace):
    def planned(source, **more):
        environment = {"HOME": "/home/someone", "PATH": os.defpath, "http_proxy": "x", **more}
        return plan_shell(
            source, World(Workspace(str(workspace), environment, [f"{workspace}/kernel"]), environment, kj_verb)
        )

    return planned
