"""Deals out faults in a seeded order, spread evenly over the approvals. Several may be under way at once."""

import asyncio
import signal
import time
from collections import Counter
from contextlib import suppress

from kaijutsu.types.errors import Unreachable
from kaijutsu.worker.crash_points import Point
from tests.support.kernel import Kernel

WEIGHTS = {
    **{f"worker killed at {point}": 3 for point in Point},
    **{f"worker frozen at {point}": 2 for point in Point},
    "worker killed": 8,
    "worker frozen": 7,
    "worker hung": 3,
    "worker drained": 4,
    "worker's connections cut": 14,
    "api killed": 6,
    "api frozen": 3,
    "api's connections cut": 10,
    "sessions terminated": 10,
    "postgres stopped": 3,
    "clock jumped": 4,
}
# In all they stay under a day, after which workers would prune the changes that the checker reads.
_LONGEST_JUMP_SECONDS = 3600
_ALL_JUMPS_SECONDS = 20 * 3600
_HOLDS_NOTHING = """select not exists (select from kj.workers() where pid = $1) and not exists (
    select from kj.jobs j join kernel.worker w on w.id = j.worker_id where w.pid = $1)"""


async def until(holds):
    while not holds():
        await asyncio.sleep(0.05)


class Injector:
    def __init__(self, rng, layout, db, workers, apis, lease):
        # A fault is counted once it has struck.
        self.counts = Counter()
        self._rng, self._layout, self._db, self._lease = rng, layout, db, lease
        self._services = {"worker": workers, "api": apis}
        self._ahead = 0.0
        self.disturbing_postgres = asyncio.Lock()

    async def run(self, kinds, faults, progress):
        """`progress` gives the share of the approvals that have been made."""
        deck = []
        async with asyncio.TaskGroup() as tasks:
            for dealt in range(faults):
                await until(lambda dealt=dealt: progress() >= dealt / faults)
                # The first deck has one of each, so that a short run meets them all.
                deck = deck or [kind for kind in kinds for _ in range(WEIGHTS[kind] if dealt else 1)]
                kind, luck = deck.pop(self._rng.randrange(len(deck))), self._rng.random()
                if kind.startswith(("worker", "api")):
                    tasks.create_task(self._strike(await self._victim(kind, luck), kind, luck))
                else:
                    await asyncio.shield(asyncio.create_task(self._strike_postgres(kind, luck)))

    async def _victim(self, kind, luck):
        """One of each sort is always left alone."""
        services = self._services["api" if kind.startswith("api") else "worker"]
        await until(lambda: sum(each.is_up and not each.is_taken for each in services) > 1)
        free = [each for each in services if each.is_up and not each.is_taken]
        victim = free[int(luck * 1000) % len(free)]
        victim.is_taken = True
        return victim

    async def _strike(self, victim, kind, luck):
        what, _, point = kind.partition(" at ")
        numbers = {"killed": signal.SIGKILL, "drained": signal.SIGTERM, "frozen": signal.SIGSTOP, "cut": signal.SIGUSR1}
        numbers["hung"] = signal.SIGUSR2
        number, pid = numbers[what.split()[-1]], victim.pid
        victim.may_exit = number in (signal.SIGKILL, signal.SIGTERM)
        try:
            if point:
                victim.set_trap(Point(point), number)
                await until(lambda: victim.has_sprung)
            else:
                victim.signal(number)
            self.counts[kind] += 1
            if number == signal.SIGSTOP:
                await until(lambda: victim.is_frozen or victim.pid != pid)
                if kind.startswith("worker"):
                    await self._until_taken_over(pid)
                await asyncio.sleep(luck)
            elif number == signal.SIGUSR2:
                # It never comes back, so it is killed as a supervisor would, at some moment after its lease.
                await self._until_taken_over(pid)
                await asyncio.sleep(luck)
                victim.may_exit = True
                victim.signal(signal.SIGKILL)
            await until(lambda: not victim.may_exit)
        finally:
            victim.set_trap(Point.CLAIMED, 0)
            victim.signal(signal.SIGCONT)
            victim.is_taken = False

    async def _until_taken_over(self, pid):
        """One that froze inside a transaction may keep a job for longer than this waits."""
        deadline = time.monotonic() + 3 * self._lease
        while time.monotonic() < deadline:
            await asyncio.sleep(0.2)
            with suppress(Unreachable):
                if await self._db.value(bool, _HOLDS_NOTHING, pid):
                    return

    async def _jump(self, luck):
        """As after a sleep, the kernel's clock is ahead and no process's monotonic one is. From a second to an hour."""
        self._ahead += min(_LONGEST_JUMP_SECONDS**luck, (_ALL_JUMPS_SECONDS - self._ahead) / 2)

        def jump():
            with Kernel(self._layout.primary.url()) as kernel:
                kernel.set_clock_ahead(f"{self._ahead} seconds")

        await asyncio.to_thread(jump)

    async def _strike_postgres(self, kind, luck):
        async with self.disturbing_postgres:
            if kind == "postgres stopped":
                await asyncio.to_thread(self._layout.crash)
            elif kind == "clock jumped":
                await self._jump(luck)
            else:
                # Those that are in the middle of something go first.
                sql = f"""select pg_terminate_backend(pid) from (select pid from pg_stat_activity
                    where usename = 'owner' order by state = 'idle', state_change desc limit {1 + int(luck * 8)}) s"""
                await asyncio.to_thread(self._layout.primary.sql, sql)
            self.counts[kind] += 1
