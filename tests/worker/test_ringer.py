import asyncio

from kaijutsu.kernel.database import Database
from kaijutsu.worker.ringer import Ringer


def test_a_write_in_the_middle_of_a_job_is_rung_for_though_nothing_follows(kernel):
    kernel.create()
    context, uid = kernel.row("select id, uid::text from kernel.context")
    kernel.run("listen kj_context")

    async def write_twice():
        async with Database(kernel.url) as db:
            ringer = Ringer(db)
            running = asyncio.create_task(ringer.run())
            heard = []
            for _ in range(2):
                ringer.changing(context)
                heard += await asyncio.to_thread(lambda: list(kernel.connection.notifies(timeout=60, stop_after=1)))
            running.cancel()
            return heard

    assert [ring.payload for ring in asyncio.run(write_twice())] == [uid, uid]
