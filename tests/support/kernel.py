import json
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import msgspec
import psycopg
import pytest
from psycopg.rows import namedtuple_row
from psycopg.types.json import Jsonb

from kaijutsu.gate.policy import read_policy
from kaijutsu.gate.shell import plan_shell
from kaijutsu.gate.world import World
from kaijutsu.host.workspace import Workspace
from kaijutsu.verbs.effects import kj_verb
from tests.support.nowhere import NOWHERE
from tests.support.waiting import eventually

SHELL = '{"name": "shell", "description": "", "schema": {}}'
ENVIRONMENT = {"HOME": "/home/someone", "PATH": "/usr/bin"}


@contextmanager
def refused(code):
    with pytest.raises(psycopg.Error) as caught:
        yield caught
    assert caught.value.sqlstate == code, caught.value
    assert not code.startswith("KJ") or caught.value.diag.message_hint


class Kernel(ExitStack):
    """One connection, as psql would have."""

    def __init__(self, url):
        super().__init__()
        self.url = url
        # The limit turns a lock that is wrongly waited for into a failure instead of a hang.
        options = {"autocommit": True, "row_factory": namedtuple_row, "options": "-c statement_timeout=60s"}
        self.connection = self.enter_context(psycopg.connect(url, **options))

    def run(self, sql, *arguments):
        return self.connection.execute(sql, arguments or None)

    def rows(self, sql, *arguments):
        return self.run(sql, *arguments).fetchall()

    def row(self, sql, *arguments):
        [only] = self.rows(sql, *arguments)
        return only

    def column(self, sql, *arguments):
        return [row[0] for row in self.rows(sql, *arguments)]

    def value(self, sql, *arguments):
        return self.row(sql, *arguments)[0]

    def another(self, url=None):
        return self.enter_context(Kernel(url or self.url))

    def race(self, first, second, rival=None):
        """Run `second` until it really blocks on `first`'s open transaction, then commit. Gives both results."""
        rival = rival or self.another()
        with ThreadPoolExecutor(1) as pool:
            with self.connection.transaction():
                won = first(self)
                lost = pool.submit(second, rival)
                pid = rival.connection.info.backend_pid
                eventually(lambda: lost.done() or self.value("select pg_blocking_pids(%s) <> '{}'", pid))
                assert not lost.done(), "the second call did not wait for the first"
            return won, lost.result()

    @contextmanager
    def acting(self, context="main", requester="hajime"):
        """One transaction as a context's shell would make it."""
        with self.connection.transaction():
            self.run(
                "select kj_worker.act_as(performer_id, uid, %s) from kernel.context where label = %s",
                requester,
                context,
            )
            yield

    def set_clock_ahead(self, interval):
        self.run(
            "create or replace function kernel.now() returns timestamptz language sql"
            f" as $$ select clock_timestamp() + interval '{interval}' $$"
        )

    def create(self, label="main", model="fake/model", cwd="/project", **more):
        """A context whose set-up is done and added nothing."""
        if model == "fake/model":
            self.run(f"select kj.set_backend('fake', 'anthropic', '{NOWHERE}')")
        self.run("select kj_worker.offer_tools('{shell}', %s)", [SHELL])
        made = "kj.create_context(%s, 'coder', %s, %s, %s, %s)::text"
        more.get("by", self).run(
            f"select kj.bind({made}, 'shell')", label, model, cwd, more.get("performer"), more.get("sandbox", False)
        )
        self.skip_rc()
        return label

    def skip_rc(self):
        """Finish each rc job that is due, as if it had no files. Returns the other jobs, now claimed."""
        others = []
        while claimed := self.claims():
            for held in claimed:
                held.call("finish_rc") if held.job["kind"] == "rc" else others.append(held)
        return others

    def fork(self, label="child", context="main", **options):
        named = "".join(f", {name} => %s" for name in options)
        self.run(f"select kj.fork(%s, %s{named})", context, label, *options.values())
        self.skip_rc()
        return label

    def play(self, prompt, reply="ok", context="main"):
        """One whole turn. Returns the contents that the model was sent."""
        held = self.calling(prompt, context)
        held.finish_call(text(reply))
        return [entry["content"] for entry in held.sent()["entries"]]

    def id_of(self, content, context="main"):
        return next(block.id for block in self.blocks(context) if block.content == content)

    def say(self, text, context="main"):
        return self.value("select kj.say(%s, %s)", context, text)

    def drive(self, prompt="go", context="main"):
        return self.value("select kj.drive(%s, %s)", context, prompt)

    def claims(self, worker=None):
        worker = worker or uuid.uuid4()
        return [Held(self, worker, job) for job in self.column("select kj_worker.claim(%s, '15 s', 10)", worker)]

    def claim(self):
        [held] = self.claims()
        return held

    def calling(self, prompt="go", context="main"):
        """A turn whose model call has begun."""
        self.drive(prompt, context)
        [held] = self.skip_rc()
        held.began = held.next_step()
        assert held.began["step"] == "call"
        return held

    def outrun_feed(self):
        """Streams a reply and prunes its deltas, so that the feed cannot be read from its start."""
        held = self.calling()
        block = held.append("a")
        held.append("b", block)
        held.finish_call(text("ab", block))
        self.run("select kj.prune_deltas('0')")

    def asking(self, *commands, context="main", **how):
        """The ask of a turn whose model has called the shell."""
        held = self.calling(context=context)
        held.finish_call(*map(shell_call, commands or ["touch x"]))
        return held.raise_ask(**how)

    def blocks(self, context="main", at=None):
        return self.rows("select * from kj.blocks(%s, %s)", context, at)

    def contents(self, context="main", at=None):
        return [block.content for block in self.blocks(context, at)]

    def version(self, context="main"):
        return self.value("select version from kj.context(%s)", context)

    def turn(self, context="main"):
        return self.row("select * from kj.latest_turn(%s)", context)

    def ask(self, ask):
        return self.row("select * from kj.ask(%s)", str(ask))

    def replay(self, context="main"):
        """What a follower of the whole feed ends up with, as (id, status, excluded, content)."""
        changes = self.rows("select * from kj.changes(%s)", context)
        assert [change.version for change in changes] == list(range(1, self.version(context) + 1))
        texts, latest = {}, {}
        for change in changes:
            if change.change in ("created", "replaced"):
                texts[change.block_id] = change.text
            elif change.change == "appended":
                texts[change.block_id] += change.text
            if change.position:
                latest[change.block_id] = change
        ordered = sorted((c for c in latest.values() if c.change != "removed"), key=lambda change: change.position)
        return [(c.block_id, c.status, c.excluded, texts[c.block_id]) for c in ordered]

    def snapshot(self, context="main"):
        return [(b.id, b.status, b.excluded, b.content) for b in self.blocks(context)]


def text(content, block=None):
    return {"kind": "text", "content": content, "detail": {}, "block": block}


def shell_call(command):
    return {"kind": "tool_call", "content": json.dumps({"command": command}), "detail": {"tool": "shell"}}


class Held:
    """A job in the hands of a worker that the test plays."""

    def __init__(self, kernel, worker, job):
        self.kernel, self.worker, self.job = kernel, worker, job
        self.lease = (job["lease"]["context"], job["lease"]["fence"])

    def on(self, kernel):
        return Held(kernel, self.worker, self.job)

    def call(self, function, *arguments):
        places = ", ".join(["%s"] * (len(arguments) + 2))
        return self.kernel.value(f"select kj_worker.{function}({places})", *self.lease, *arguments)

    def next_step(self):
        """No server is listening, so a model at an address of its own is noted as telling nothing. Files are empty."""
        step = self.call("next_step")
        if step and step["step"] == "look_up" and step["backend"]["base_url"]:
            model = f"{step['backend']['name']}/{step['model']}"
            self.kernel.run("select kj_worker.list_model(%s, %s)", model, Jsonb({"server": "silent"}))
            return self.next_step()
        if step and step["step"] == "copy":
            self.kernel.run(
                "select kj_worker.store_copy(h, '', null, null, null, false) from unnest(%s::text[]) h", step["objects"]
            )
            return self.next_step()
        return step

    def append(self, words, block=None, kind="text"):
        sql = "select kj_worker.append_deltas(%s, %s, %s::bigint[], %s, %s)"
        return self.kernel.value(sql, [self.lease[0]], [self.lease[1]], [block], [kind], [words])[0]

    def finish_call(self, *parts, usage=None):
        return self.call("finish_call", Jsonb(list(parts)), "end_turn", Jsonb(usage or {}), None, None)

    def fail_call(self, fault="transient", retry_after=None):
        return self.call("fail_call", fault, "it broke", "try again", retry_after, Jsonb({}))

    def review(self, step, command, policy=b"", **options):
        world = World(Workspace(step["cwd"], ENVIRONMENT, []), ENVIRONMENT, kj_verb)
        planned = [options, plan_shell(command, world), read_policy(policy, "policy.toml")]
        jsons = [Jsonb(msgspec.to_builtins(value)) for value in planned]
        return self.call("review_call", step["block"], "shell", command, step["cwd"], *jsons, None)

    def raise_ask(self, **how):
        """Put the next call through the gate."""
        step = self.next_step()
        self.review(step, json.loads(step["input"])["command"], **how)
        sql = "select id::text from kj.asks where call_block_id = %s"
        return next(iter(self.kernel.column(sql, step["block"])), None)

    def redeem(self, ask):
        return self.call("redeem", ask, Jsonb({"host": "here", "pid": 1, "mark": ""}), None)

    def heartbeat(self):
        sql = "select * from kj_worker.heartbeat(%s, 'here', 1, '15 s', %s, %s)"
        return self.lease in self.kernel.rows(sql, self.worker, [self.lease[0]], [self.lease[1]])

    def sent(self, step=None):
        step = step or self.began
        return self.kernel.value("select kj_worker.read_conversation(%s, 0, %s)", step["conversation"], step["length"])
