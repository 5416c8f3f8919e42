import asyncio

import psycopg
import pytest

from kaijutsu.cluster import capacity, server, sizing
from kaijutsu.cluster.home import Home
from tests.support.trees import put

MB = 2**20


@pytest.mark.parametrize(
    ("groups", "files"),
    [
        (
            "0::/pod/app",
            {"pod/app/memory.max": "max", "pod/memory.max": 512 * MB, "pod/app/cpu.max": "50000 100000"},
        ),
        (
            "4:memory:/docker/abc\n2:cpu,cpuacct:/docker/abc\n0::/",
            {"memory/memory.limit_in_bytes": 512 * MB, "cpu/cpu.cfs_quota_us": 50000, "cpu/cpu.cfs_period_us": 100000},
        ),
    ],
)
def test_a_containers_limits_count_in_either_version_of_cgroups(tmp_path, groups, files):
    assert capacity.memory_bytes(tmp_path) > 512 * MB
    put(tmp_path, {"proc/self/cgroup": groups, **{f"sys/fs/cgroup/{name}": f"{v}\n" for name, v in files.items()}})
    assert (capacity.memory_bytes(tmp_path), capacity.cores(tmp_path)) == (512 * MB, 1)


def test_buffers_grow_with_the_machine_within_bounds():
    sizes = [sizing.settings(megabytes * MB, 4)["shared_buffers"] for megabytes in (128, 512, 8192, 2**20)]
    assert sizes == ["32MB", "64MB", "1024MB", "2048MB"]


@pytest.mark.slow
def test_each_start_sizes_the_server_anew_and_the_users_own_settings_win(tmp_path, monkeypatch):
    home = Home(tmp_path / "home")
    home.create()

    def started_with(megabytes, then="select"):
        monkeypatch.setattr(capacity, "memory_bytes", lambda: megabytes * MB)
        asyncio.run(server.start(home))
        try:
            with psycopg.connect(home.database_url, autocommit=True) as db:
                db.execute(then)
                names = ("shared_buffers", "maintenance_work_mem", "effective_cache_size")
                return [db.execute(f"show {name}").fetchone()[0] for name in names]
        finally:
            asyncio.run(server.stop(home))

    assert started_with(2048, "alter system set maintenance_work_mem = '77MB'") == ["256MB", "64MB", "1GB"]
    with (home.data / "postgresql.conf").open("a") as own:
        own.write("shared_buffers = 128MB\n")
    assert started_with(4096) == ["128MB", "77MB", "2GB"]
