"""Holding a context idle while its folder is changed."""

import asyncio

from kaijutsu.host.worktrees import Worktree
from kaijutsu.kernel import contexts, database


def test_a_fault_in_a_held_folder_is_not_told_as_the_databases(kj, kernel, monkeypatch):
    def closed(_):
        raise PermissionError(13, "Permission denied", "/project/file")

    kernel.create("main")
    monkeypatch.setattr(Worktree, "at", closed)
    assert kj("worktree", "merge", "main").failed_with("cannot use /project/file: Permission denied")
    assert kernel.drive()


def test_a_visitor_waits_out_a_passing_lock_to_hold_a_context(kj, kernel, monkeypatch):
    kernel.create("main")
    token = kj.json("key", "add", "--as", "hajime")["token"]

    def stand_aside(*_):
        kernel.run("commit")
        return 0

    async def hold():
        async with database.Database(kernel.url) as db, contexts.held_idle(db.with_token(token, 60), "main") as held:
            return held.label

    monkeypatch.setattr(database.random, "uniform", stand_aside)
    kernel.run("begin; select kj.say('main', 'slowly')")
    assert asyncio.run(hold()) == "main"
