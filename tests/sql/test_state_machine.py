"""Random writes, edits, moves, turns and forks, checked against plain lists."""

import copy
import itertools
from dataclasses import dataclass, field

import msgspec
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from kaijutsu.conversation.build import build_request
from kaijutsu.conversation.validate import validate
from kaijutsu.types.messages import Conversation
from tests.support.kernel import shell_call, text

words = st.sampled_from(["", " ", "a", "ab", "会術", "{"])
index = st.integers(0, 50)
labels = (f"c{n}" for n in itertools.count())


@dataclass
class Row:
    id: int
    content: str
    excluded: bool = False
    call: int | None = None


@dataclass
class Log:
    label: str
    rows: list = field(default_factory=list)
    past: dict = field(default_factory=dict)
    # What the model was last sent, while no boundary has come since.
    sent: list = field(default_factory=list)


@pytest.mark.parametrize("examples", [6, pytest.param(30, marks=pytest.mark.slow)])
def test_the_kernel_agrees_with_a_plain_model(kernel, examples):
    def next_messages(log):
        stored = kernel.value("select kj.request(%s)", log.label)["conversation"]
        request = build_request(msgspec.convert(stored, Conversation))
        validate(request)
        return request.messages

    class Machine(RuleBasedStateMachine):
        @initialize()
        def create(self):
            self.log = Log(kernel.create(next(labels)))
            self.logs = [self.log]
            self.say("first")

        def pick(self, n):
            return self.log.rows[n % len(self.log.rows)]

        def call(self, function, *arguments):
            return kernel.value(f"select kj.{function}(%s{', %s' * len(arguments)})", self.log.label, *arguments)

        @rule(n=index)
        def switch(self, n):
            self.log = self.logs[n % len(self.logs)]

        @rule(content=words)
        def say(self, content):
            self.log.rows.append(Row(self.call("say", content), content))

        @rule(n=index, content=words)
        def insert(self, n, content):
            after = self.pick(n)
            added = self.call("create_block", content, "text", None, after.id)
            self.log.rows.insert(self.log.rows.index(after) + 1, Row(added, content))

        @rule(n=index, content=words, appends=st.booleans())
        def edit(self, n, content, appends):
            row = self.pick(n)
            self.call("append_block" if appends else "edit_block", row.id, content)
            row.content = row.content * appends + content

        @rule(n=index, m=index, after=st.booleans())
        def move(self, n, m, after):
            row, anchor = self.pick(n), self.pick(m)
            self.call("move_block", row.id, *((anchor.id, None) if after else (None, anchor.id)))
            if row is not anchor:
                self.log.rows.remove(row)
                self.log.rows.insert(self.log.rows.index(anchor) + after, row)

        @rule(n=index)
        def toggle(self, n):
            row = self.pick(n)
            self.call("include_block" if row.excluded else "exclude_block", row.id)
            row.excluded = not row.excluded

        @rule(reply=words, uses_tool=st.booleans())
        def turn(self, reply, uses_tool):
            held = kernel.calling("prompt", self.log.label)
            streamed = text(reply, held.append("a"))
            expected = ["prompt", reply]
            if uses_tool:
                self.call("say", "note")
                held.finish_call(streamed, shell_call("x"))
                kernel.run("select kj.deny(%s)", held.raise_ask())
                (held := kernel.claim()).next_step()
                streamed = text("end")
                expected += ['{"command": "x"}', "[Nothing ran: hajime denied it]", "note", "end"]
            self.log.sent = next_messages(self.log)
            held.finish_call(streamed)
            added = kernel.blocks(self.log.label)[len(self.log.rows) :]
            self.log.rows += [Row(b.id, content, call=b.parent_id) for b, content in zip(added, expected, strict=True)]

        @rule()
        def hydrate(self):
            self.call("hydrate")
            self.log.sent = []

        @rule(n=st.none() | index, cut=st.none() | st.tuples(index, index))
        def fork(self, n, cut):
            at = None if n is None else sorted(self.log.past)[n % len(self.log.past)]
            rows, exclude = copy.deepcopy(self.log.past.get(at, self.log.rows)), None
            if cut:
                low, high = sorted(bound % (len(rows) + 1) for bound in cut)
                gone, exclude = {row.id for row in rows[low:high]}, [f"{low}:{high}"]
                rows = [row for row in rows if row.id not in gone and row.call not in gone]
            self.log = Log(kernel.fork(next(labels), self.log.label, at_version=at, exclude=exclude), rows)
            self.logs.append(self.log)
            self.say("forked")

        @invariant()
        def every_context_matches_its_model_its_feed_and_a_valid_request(self):
            self.log.past[kernel.version(self.log.label)] = copy.deepcopy(self.log.rows)
            # Moving on after each step makes parents change behind their children's backs.
            self.log = self.logs[self.logs.index(self.log) - 1]
            for log in self.logs:
                snapshot = kernel.snapshot(log.label)
                assert [(id, excluded, content) for id, _, excluded, content in snapshot] == [
                    (row.id, row.excluded, row.content) for row in log.rows
                ]
                assert kernel.replay(log.label) == snapshot
                assert next_messages(log)[: len(log.sent) - 1 if log.sent else 0] == log.sent[:-1]

        def teardown(self):
            for log in getattr(self, "logs", []):
                for version, rows in log.past.items():
                    assert kernel.contents(log.label, version) == [row.content for row in rows]

    run_state_machine_as_test(Machine, settings=settings(max_examples=examples, stateful_step_count=30))
