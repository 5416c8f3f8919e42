import asyncio
import os

import pytest

from kaijutsu.cluster import variables
from kaijutsu.cluster.home import Home
from kaijutsu.host import bash
from kaijutsu.host.environment import command_environment, toolchain


@pytest.fixture
def settings(tmp_path, monkeypatch):
    monkeypatch.setenv("KJ_HOME", str(tmp_path))
    (tmp_path / "config").mkdir()
    return tmp_path / "config/environment.toml"


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("stored = [", "not valid TOML"),
        ('pass = ["A"]', "not a list named stored or secret"),
        ('secret = "A"', "not a list named stored or secret"),
        ('secret = ["A=hush"]', "item 1 of secret is not just a variable's name"),
        ('secret = ["BASH_ENV"]', "steers bash or kj"),
        ('stored = ["GITHUB_TOKEN"]', "may be secret"),
        ('stored = ["A"]\nsecret = ["A"]', "may be secret"),
        ('stored = ["A"]\nsecret = 1', "not a list named stored or secret"),
    ],
)
def test_a_wrong_list_is_refused_and_passes_nothing(settings, tmp_path, text, problem):
    settings.write_text(text)
    found = variables.load(Home(tmp_path))
    assert problem in found.problem.message and "hush" not in found.problem.message and found.entries == []


def test_kjs_own_programs_get_no_secret_and_no_libraries(settings):
    settings.write_text('secret = ["NPM_TOKEN", "AWS_PROFILE"]')
    environ = {"NPM_TOKEN": "hush", "AWS_PROFILE": "dev", "LD_LIBRARY_PATH": "/a:"}
    assert toolchain(environ) == {"LD_LIBRARY_PATH": "/a"}
    assert not {"NPM_TOKEN", "LD_LIBRARY_PATH"} & command_environment(environ).keys()
    assert command_environment(environ, {}).items() >= (environ | {"LD_LIBRARY_PATH": "/a"}).items()


def test_what_confines_a_shell_does_not_load_its_libraries(tmp_path):
    async def printed():
        chunks, prefix = [], ["/bin/sh", "-c", 'echo "outside:$LD_LIBRARY_PATH"; exec "$@"', "-"]
        async with bash.standing_by(str(tmp_path), {"PATH": os.defpath, "LD_LIBRARY_PATH": "/a"}, prefix) as shell:
            await shell.run('echo "inside:$LD_LIBRARY_PATH"', chunks.append, 60)
        return b"".join(chunks).split()

    assert asyncio.run(printed()) == [b"outside:", b"inside:/a"]
