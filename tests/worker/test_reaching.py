"""`kj run` skips the start only for a kernel that is whole, and of this release and database."""

from unittest.mock import AsyncMock

import pytest
from msgspec.structs import replace

from kaijutsu.cli import launch
from kaijutsu.kernel import release
from tests.support.waiting import eventually

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("coder")]


def test_only_a_whole_kernel_is_used_as_it_is(kj, kernel, home, monkeypatch):
    control = launch.control
    home.create()
    control.socket_path(home).touch()
    workers = eventually(lambda: kernel.column("select id::text from kernel.worker"))
    url = launch.without_password(home.database_url)
    whole = control.Supervision(1, launch.DEFAULTS, workers, url, release.build(), is_sound=True)

    def starts(greeting):
        monkeypatch.setattr(control, "greet", AsyncMock(return_value=greeting))
        monkeypatch.setattr(launch, "bring_up", bring_up := AsyncMock())
        assert kj("run", "--context", "main", "go").code == 0
        return bring_up.called

    assert not starts(whole)
    assert starts(None)
    for flaw in ({"build": "older"}, {"database_url": "other"}, {"is_sound": False}, {"worker_ids": ["starting"]}):
        assert starts(replace(whole, **flaw)), flaw
