import asyncio
import pkgutil
import sys
from types import SimpleNamespace

from msgspec.structs import replace

from kaijutsu.cli.worker_parts import SHELL_WRAPPERS
from kaijutsu.tools import registry, shell
from kaijutsu.tools.tool import Result, Site
from kaijutsu.workflows import commands


def test_every_wrapper_is_in_the_list():
    names = [module.name for module in pkgutil.iter_modules(commands.__path__, f"{commands.__name__}.")]
    wrappers = [getattr(pkgutil.resolve_name(name), "WRAPPER", None) for name in names]
    assert [wrapper for wrapper in wrappers if wrapper] == SHELL_WRAPPERS


def test_an_ordinary_shell_call_runs_no_workflow_module(monkeypatch):
    async def run(*_):
        return Result("hello")

    monkeypatch.setattr(shell, "TOOL", replace(shell.TOOL, run=run))
    step = SimpleNamespace(tool="shell", options={"timeout": 5})
    site = Site(None, None, "main", "/", {}, False, None, {}, asyncio.create_task)
    ran, before = set(), sys.getprofile()
    sys.setprofile(lambda frame, *_: ran.add(frame.f_globals.get("__name__", "")))
    try:
        result = asyncio.run(registry.allowed(None, step, SHELL_WRAPPERS).run(step, site, None))
    finally:
        sys.setprofile(before)
    assert result.output == "hello" and "kaijutsu.tools.metrics" in ran
    assert not [module for module in ran if module.startswith("kaijutsu.workflows")]
