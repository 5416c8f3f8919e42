"""Mixes all that changes a folder with all that takes it back, and holds the disk against a model after each step.

MACHINE_SEEDS=100-199 runs the slow test on other seeds. A failure prints the steps that led to it.
"""

import os
import random
import stat
import subprocess
from pathlib import Path

import pytest

from kaijutsu.worker.crash_points import Point
from tests.checkpoints import model
from tests.checkpoints.edits import Edits
from tests.checkpoints.model import Refused, Restore, Turn, steps_between
from tests.support.anthropic import stream, uses
from tests.support.killable import KillableWorker, run_cut_off
from tests.support.trees import commit_all, tree
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow

_TYPES = {"file": stat.S_IFREG, "folder": stat.S_IFDIR, "link": stat.S_IFLNK}
_MID_COMMAND = "mid-command"
_ROWS = """select concat_ws(' ', checkpoint_id, cause, prompt_id, kernel.relative_path(path, folder), (before).mode,
  left((before).hash, 4), '>', (after).mode, left((after).hash, 4), is_unsure) from kernel.path_changes order by id"""
_RECORD = """select (select count(*) from kj.contexts) contexts, (select sum(version) from kj.contexts) versions,
  (select count(*) from kj.checkpoints) checkpoints, (select count(undone_at) from kj.file_changes) undone"""


def as_on_disk(nodes):
    return {name: (oct(_TYPES[node.kind] | node.mode), node.held) for name, node in nodes.items()}


class Machine:
    def __init__(self, seed, kj, kernel, anthropic, worker, project):
        self.rng, self.kj, self.kernel, self.anthropic = random.Random(seed), kj, kernel, anthropic
        self.worker, self.project, self.outside = worker, project, project.with_name("outside")
        self.outside.mkdir()
        self.edits, self.tree, self.log = Edits(self.rng, self.outside), {}, []
        # By label, a context's turns and restores, with those that it was forked with.
        self.pasts = {"main": [], "other": []}
        # The two contexts that are worked in. A rewind puts its fork in its context's place.
        self.seats = list(self.pasts)
        self.standing, self.copies = [], {}
        for label in self.seats:
            kj.json("context", "create", label, "--type", "coder", "--model", "fake/claude-sonnet-5")
        for _ in range(3):
            self.by_hand(None)
        if seed % 2:
            commit_all(project)

    def run(self, count):
        """Each kind of step comes once before any comes again."""
        kinds = [self.turn] * 5 + [self.by_hand] * 3 + [self.undo] * 2 + [self.take_back] * 2 + [self.overlap]
        kinds += [self.rewind, self.rewind_files, self.rewind_conversation, self.rewind_cut_off, self.fork]
        kinds += [self.killed_at_redeemed, self.killed_at_ran, self.killed_mid_command]
        steps = [self.turn] * 2
        while len(steps) < count:
            steps += self.rng.sample(kinds, len(kinds))
        try:
            for step in steps[:count]:
                label = self.seats[self.rng.random() < 0.25]
                self.log.append(f"{step.__name__} in {label}")
                step(label)
                assert tree(self.project) == as_on_disk(self.tree)
                assert {folder: tree(folder) for folder in self.copies} == self.copies
                assert not list(self.outside.iterdir())
        except BaseException:
            print(*self.log, *self.kernel.column(_ROWS), sep="\n")
            raise

    def by_hand(self, _):
        subprocess.run(["bash", "-c", self._command(most=2)], cwd=self.project, check=True)

    def turn(self, label):
        turn = Turn(0, dict(self.tree))
        self._play(label, turn, [call for _ in range(self.rng.randint(1, 3)) for call in self._calls(turn)])

    def killed_at_redeemed(self, label):
        """The call never runs, so it has changed nothing."""
        turn = Turn(0, dict(self.tree))
        calls = self._calls(Turn(0, {}))
        self.tree = dict(turn.tree)
        self._play(label, turn, calls, Point.REDEEMED)

    def killed_at_ran(self, label):
        turn = Turn(0, dict(self.tree))
        self._play(label, turn, self._calls(turn), Point.RAN)

    def killed_mid_command(self, label):
        turn = Turn(0, dict(self.tree))
        command = f"{self._command()} && touch ../reached && sleep 600 && touch never"
        turn.steps = steps_between(turn.tree, self.tree)
        self._play(label, turn, [uses("shell", command=command)], _MID_COMMAND)

    def overlap(self, label):
        """The other context has a whole turn while this one's command waits."""
        rival, outer, inner = self.seats[label == self.seats[0]], Turn(0, dict(self.tree)), Turn(0, dict(self.tree))
        first = self._command()
        inner.steps = steps_between(inner.tree, self.tree)
        command = f"touch ../reached; until rm ../go 2>&-; do sleep 0.01; done; {self._command()}"
        outer.steps = steps_between(outer.tree, self.tree)
        for step in inner.steps + outer.steps:
            step.is_unsure = any(step.name == theirs.name for theirs in inner.steps)
        self._prompt(label, outer, [uses("shell", command=command)])
        self._allow_until(self._has_reached)
        self._play(rival, inner, [uses("shell", command=first)])
        self.project.with_name("go").touch()
        self._allow_until(lambda: self._has_ended(label))

    def undo(self, label):
        is_forced = self.rng.random() < 0.3
        words = ["undo", label, *["--force"] * is_forced]
        left = [[step for step in turn.steps if not step.undone_by] for turn in self._turns(label)]
        try:
            if not (steps := next(filter(None, reversed(left)), None)):
                raise Refused("no file edits")
            new, unsure = model.put_back(self.tree, steps, is_forced)
            if unsure and new == self.tree:
                raise Refused("someone else may have")
        except Refused as refusal:
            return self._is_refused(words, refusal)
        self._run(words, may_be_cut_off=self.rng.random() < 0.3)
        return self._restored(label, new, [step for step in steps if step.name not in unsure], (label,))

    def rewind(self, label, only=None, may_be_cut_off=False):
        if not (turns := self._turns(label)):
            return self.turn(label)
        turn, past = self.rng.choice(turns[-3:]), self.pasts[label]
        is_forced = only != "conversation" and self.rng.random() < 0.4
        words = ["rewind", label, "--before", turn.block, *["--force"] * is_forced, *["--only", only] * bool(only)]
        steps = [step for event in past[past.index(turn) :] for step in event.steps if only != "conversation"]
        try:
            new, unsure = model.put_back(self.tree, steps, is_forced)
        except Refused as refusal:
            return self._is_refused(words, refusal)
        self._run(words, may_be_cut_off)
        labels = (label,)
        if only != "files":
            fork = self.kernel.value("select other_context from kj.checkpoints order by id desc limit 1")
            self.pasts[fork], labels = past[: past.index(turn)], (label, fork)
            self.seats[self.seats.index(label)] = fork
            blocks = self.kernel.column("select block from kj.prompts(%s)", fork)
            assert blocks == [turn.block for turn in self._turns(fork)]
        return self._restored(label, new, [step for step in steps if step.name not in unsure], labels)

    def rewind_files(self, label):
        self.rewind(label, "files")

    def rewind_conversation(self, label):
        self.rewind(label, "conversation")

    def rewind_cut_off(self, label):
        self.rewind(label, self.rng.choice([None, "files"]), may_be_cut_off=True)

    def take_back(self, label):
        is_forced = self.rng.random() < 0.3
        words = ["rewind", label, "--take-back", *["--force"] * is_forced]
        try:
            if not (last := next((each for each in reversed(self.standing) if label in each.labels), None)):
                raise Refused("no undo or rewind")
            new, _ = model.put_back(self.tree, last.steps, is_forced)
        except Refused as refusal:
            return self._is_refused(words, refusal)
        self._run(words, may_be_cut_off=self.rng.random() < 0.3)
        self.standing.remove(last)
        source = self.seats[self.seats.index(label)] = last.labels[0]
        for step in (step for event in self.pasts[source] for step in event.steps if step.undone_by is last):
            step.undone_by = None
        return self._restored(source, new, [], ())

    def fork(self, label):
        if not (turns := self._turns(label)):
            return self.turn(label)
        turn = self.rng.choice(turns)
        self.log.append(f"  --before {turn.block}")
        made = self.kj.json("fork", label, "--name", f"copy-{len(self.copies)}", "--files", "--before", turn.block)
        self.copies[Path(made["cwd"])] = as_on_disk(turn.tree)
        return None

    def _turns(self, label):
        return [event for event in self.pasts[label] if isinstance(event, Turn)]

    def _command(self, **more):
        command = self.edits.command(self.tree, **more)
        self.log.append(f"  {command}")
        return command

    def _calls(self, turn):
        """The last of them writes."""
        old = dict(self.tree)
        if calls := self.rng.random() < 0.4 and self.edits.tool_calls(self.tree):
            self.log.append(f"  {calls[-1][0]['name']} {''.join(part['partial_json'] for part in calls[-1][1])}")
        calls = calls or [uses("shell", command=self._command())]
        turn.steps += steps_between(old, self.tree)
        return calls

    def _prompt(self, label, turn, calls):
        self.anthropic.will(*map(stream, calls))
        self.kernel.run("select kj.drive(%s, 'go')", label)
        turn.block = self.kernel.value("select max(block) from kj.prompts(%s)", label)
        self.log.append(f"  was prompt {turn.block} of {label}")
        self.pasts[label].append(turn)

    def _play(self, label, turn, calls, death=None):
        is_trapped = isinstance(death, Point)
        if is_trapped and len(calls) > 1:
            # A read passes the same points, so it has a turn of its own.
            self._play(label, Turn(0, turn.tree), [calls.pop(0), uses("shell", command="rm -f nothing")])
        if is_trapped:
            self.worker.die_at(death)
        self._prompt(label, turn, calls)
        if death:
            self._allow_until(lambda: self.worker.is_dead if is_trapped else self._has_reached())
            self.worker.replace()
        self._allow_until(lambda: self._has_ended(label))

    def _allow_until(self, check):
        eventually(lambda: self.kernel.run("select kj.allow(id::text) from kj.pending_asks()") and check())

    def _has_reached(self):
        if has_reached := (mark := self.project.with_name("reached")).exists():
            mark.unlink()
        return has_reached

    def _has_ended(self, label):
        state = self.kernel.value("select state from kj.turns where context = %s order by id desc limit 1", label)
        assert state not in ("failed", "cancelled")
        return state == "completed"

    def _run(self, words, may_be_cut_off):
        self.log.append(f"  kj {' '.join(map(str, words))}")
        if may_be_cut_off:
            self.log.append(f"  cut off after {(writes := self.rng.randint(1, 8))} writes, and run again")
            if not run_cut_off(words, self.project, writes):
                return
        self.kj.json(*words)

    def _is_refused(self, words, refusal):
        self.log.append(f"  kj {' '.join(map(str, words))} is refused: {refusal}")
        record = self.kernel.row(_RECORD)
        assert self.kj(*words).failed_with(str(refusal))
        assert self.kernel.row(_RECORD) == record

    def _restored(self, label, new, undone, labels):
        restore = Restore(steps_between(self.tree, new), labels)
        marked = [step for step in undone if not step.undone_by]
        # Going back past an undo brings back what that undid.
        for step in (step for past in self.pasts.values() for event in past for step in event.steps):
            if step.undone_by and step not in undone:
                is_back = any(each.name == step.name and each in marked for each in step.undone_by.steps)
                step.undone_by = None if is_back else step.undone_by
        for step in marked:
            step.undone_by = restore
        self.pasts[label].append(restore)
        self.standing.append(restore)
        self.tree = new


@pytest.fixture
def machine(kj, kernel, home, fake_backend, project):
    umask = os.umask(0o022)
    with KillableWorker(kernel) as worker:
        yield lambda seed: Machine(seed, kj, kernel, fake_backend, worker, project)
    os.umask(umask)


def test_a_short_run_keeps_to_the_model(machine):
    machine(1).run(23)


def _seeds():
    first, last = map(int, os.environ.get("MACHINE_SEEDS", "2-2").split("-"))
    return range(first, last + 1)


@pytest.mark.parametrize("seed", _seeds())
def test_a_long_run_keeps_to_the_model(machine, seed):
    machine(seed).run(86)
