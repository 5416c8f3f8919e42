import uuid

import pytest
from psycopg.types.json import Jsonb

from tests.support.kernel import text
from tests.support.nowhere import NOWHERE

EPOCH = 1_800_000_000


class Band:
    """A track of four-second phrases on a clock that stands still, with the test playing every worker."""

    def __init__(self, kernel):
        self.kernel, self.worker, self.now, self.waiting = kernel, uuid.uuid4(), 0, {}
        kernel.run("create table public.clock (at timestamptz); insert into public.clock values (null)")
        kernel.run(
            "create or replace function kernel.now() returns timestamptz language sql volatile"
            " as $$ select at from public.clock $$"
        )
        self.at(0)
        kernel.run(f"select kj.set_backend('fake', 'anthropic', '{NOWHERE}')")
        kernel.run("select kj.create_track('jam', 60, '4/4', 1)")

    def at(self, seconds):
        self.now = seconds
        self.kernel.run("update public.clock set at = to_timestamp(%s)", EPOCH + seconds)
        # Nobody's lease runs out while the test moves the clock.
        self.kernel.run("update kernel.job set available_at = kernel.now() + '1 hour' where worker_id is not null")
        return self

    def do(self, function, *arguments):
        return self.kernel.row(f"select * from kj.{function}('jam'{', %s' * len(arguments)})", *arguments)

    def seat(self, *names):
        for name in names:
            self.kernel.run("select kj.attach_player('jam', %s, model => 'fake/model', program => 33)", name)
        self.kernel.skip_rc()

    def time_at(self, beat):
        seconds = self.kernel.value("select extract(epoch from kj.time_at('jam', %s))::float8", beat)
        return None if seconds is None else round(seconds - EPOCH, 5)

    def conduct(self, worker=None):
        return self.kernel.value(
            "select kj_worker.conduct(id, %s) from kernel.track where name = 'jam'", worker or self.worker
        )

    def tick(self):
        """Conduct, and run each tick up to its model call. Returns the briefs by player."""
        self.conduct()
        briefs = {}
        while claimed := self.kernel.claims():
            for held in claimed:
                context = held.job["context"]["id"]
                if held.job["kind"] == "turn":
                    held.next_step()
                    self.waiting[self.kernel.value("select name from kj.players where context_id = %s", context)] = held
                    continue
                if held.job["kind"] == "phrase":
                    held.call("finish_phrase", None, None, "no reply")
                    continue
                if held.job.get("step") == "tick":
                    sql = "select b.* from kj.book_phrase(%s) b, kj.request_phrase(%s, 'Play ' || b.phrase)"
                    briefs |= {brief.player: brief for brief in self.kernel.rows(sql, context, context)}
                held.call("finish_rc")
        return briefs

    def reply(self, player, pitch=60, beats=4):
        """With no pitch, the reply is unreadable."""
        self.waiting.pop(player).finish_call(text("music"))
        self.judge(pitch, beats)

    def judge(self, pitch=None, beats=4):
        notes = Jsonb([{"pitch": pitch, "onset": 0, "length": 1}]) if pitch else None
        self.kernel.claim().call("finish_phrase", notes, beats, f"pitch {pitch}")

    def play_until(self, seconds):
        """Every player answers at once, with 60 plus the phrase's number."""
        while self.now < seconds:
            for player, brief in self.at(self.now + 1).tick().items():
                self.reply(player, 60 + brief.phrase)

    def cells(self, player="bass"):
        sql = "select phrase, source, (notes -> 0 ->> 'pitch')::int from kj.cells where player = %s order by phrase"
        return [tuple(row) for row in self.kernel.rows(sql, player)]

    def errors(self, player="bass"):
        return [block.content for block in self.kernel.blocks(f"jam/{player}") if block.kind == "error"]

    def player(self, name="bass"):
        return self.kernel.row("select * from kj.players where name = %s", name)


@pytest.fixture
def band(kernel):
    return Band(kernel)


@pytest.fixture
def playing(band):
    """Phrase N begins at 8 + 4N seconds, and the bass has just played phrase 0 in no time."""
    band.seat("bass")
    band.do("play_track", "8 s")
    assert band.tick()["bass"].phrase == 0
    band.reply("bass", 60)
    return band
