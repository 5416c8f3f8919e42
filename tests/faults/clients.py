"""People at work, through SQL or the API. They learn of asks only from the feed, and keep what they were told."""

import asyncio
import itertools
from collections import defaultdict
from contextlib import aclosing, suppress
from dataclasses import dataclass, field
from functools import partial

from kaijutsu.types.errors import Code, KjError, Refusal, Unreachable
from kaijutsu.types.presence import Snapshot

MODEL = "fake/model"
TYPE = "player"
_ENDS = ("completed", "failed", "cancelled")
# The API could not say whether a write was done, or gave up waiting for a frozen process's lock.
_UNANSWERED = (Code.STILL_RUNNING, Code.LOCK_TIMEOUT)
_numbers = itertools.count(1)


@dataclass
class Journal:
    """Kept outside the database. A write is entered only once it has been acknowledged."""

    # By context: (block, text). A prompt's block is not known, so it is None.
    texts: dict = field(default_factory=dict)
    turns: set = field(default_factory=set)
    answers: list = field(default_factory=list)
    # These two are entered before they are sent.
    meant_to_allow: set = field(default_factory=set)
    meant_to_stop: set = field(default_factory=set)
    # By prompt, the tries that were acknowledged.
    tries: dict = field(default_factory=dict)
    followers: list = field(default_factory=list)
    approvals: int = 0
    unanswered: int = 0
    surprises: list = field(default_factory=list)


class Replay:
    """A context's blocks, as built from its changes alone."""

    def __init__(self):
        self.version, self.gaps, self.history = 0, [], []
        self._texts, self._latest = defaultdict(str), {}

    def apply(self, change):
        if change.version != self.version + 1:
            self.gaps.append(f"{change.version} came after {self.version}")
        self.version = change.version
        self.history.append((change.change, change.block_id, change.text))
        if change.change == "appended":
            self._texts[change.block_id] += change.text
        elif change.change in ("created", "replaced"):
            self._texts[change.block_id] = change.text
        if change.change == "removed":
            self._latest.pop(change.block_id, None)
        elif change.position:
            self._latest[change.block_id] = (change.position, change.block_id, change.status)

    def blocks(self):
        return [(block, status, self._texts[block]) for _, block, status in sorted(self._latest.values())]


class Follower(Replay):
    def __init__(self, context):
        super().__init__()
        self.context, self.turns, self.changed = context, {}, asyncio.Event()

    async def follow(self, client):
        while True:
            with suppress(Unreachable):
                async with aclosing(client.follow(self.context, self.version)) as changes:
                    async for change in changes:
                        if isinstance(change, Snapshot):
                            self.gaps.append(f"the feed could not go on from {self.version}")
                            return
                        self.apply(change)
                        if change.change == "turn":
                            self.turns[change.detail["turn"]] = change.detail
                            self.changed.set()
            await asyncio.sleep(0.2)


class SqlSeat:
    def __init__(self, db, feeds):
        self._db, self.feeds = db, feeds

    async def _call(self, expression, *arguments):
        [result] = await self._db.values(f"select {expression}", *arguments)
        return result

    def create(self, label, cwd):
        return self._call("kj.create_context($1, $2, $3, $4)", label, TYPE, MODEL, cwd)

    def fork(self, context, label):
        return self._call("kj.fork($1, $2)", context, label)

    def say(self, context, text):
        return self._call("kj.say($1, $2)", context, text)

    def edit(self, context, block, text):
        return self._call("(kj.edit_block($1, $2, $3)).id", context, block, text)

    def drive(self, context, text):
        return self._call("kj.drive($1, $2)", context, text)

    def answer(self, ask, verdict):
        return self._call(f"(kj.{verdict}($1)).tool", ask)

    def interrupt(self, context):
        return self._call("(kj.interrupt($1)).id", context)

    def set_budget(self, context):
        return self._call("(kj.set_budget($1, 1000000000)).tokens", context)

    def start_try(self, context, prompt, label):
        check = "sleep 0.3; ls seed-0 seed-199 && [[ $KJ_ATTEMPT = *-2 ]]"
        sql = "min(try_label) from kj.start_try($1, $2, $3, $4, protect => '{seed-0}', sandbox => false)"
        return self._call(sql, label, context, prompt, check)

    def asks_of_try(self, label, _):
        """None once it has ended."""
        asks = "array_remove(array_agg(ask_id::text), null)"
        return self._call(f"case when min(try_state) <> 'done' then {asks} end from kj.attempts_of($1)", label)

    def archive(self, context):
        return self._call("(kj.archive_context($1)).id", context)


class HttpSeat:
    """Its client sends a write again, under the same key, when it is cut off."""

    def __init__(self, client):
        self.feeds = client

    async def _call(self, path, body, wanted="id", method="POST"):
        return (await self.feeds.request(dict, method, f"/v1/{path}", body))[wanted]

    def create(self, label, cwd):
        return self._call("contexts", {"label": label, "type": TYPE, "model": MODEL, "cwd": cwd})

    def fork(self, context, label):
        return self._call(f"contexts/{context}/forks", {"label": label})

    def say(self, context, text):
        return self._call(f"contexts/{context}/blocks", {"content": text})

    def edit(self, context, block, text):
        return self._call(f"contexts/{context}/blocks/{block}", {"content": text}, method="PATCH")

    def drive(self, context, text):
        return self._call(f"contexts/{context}/turns", {"prompt": text})

    def answer(self, ask, verdict):
        return self._call(f"asks/{ask}/{verdict}", {}, "tool")

    def interrupt(self, context):
        return self._call(f"contexts/{context}/interrupt", {})


class Person:
    def __init__(self, rng, journal, seat, colleague, cwd):
        """`colleague` is an SqlSeat that sometimes answers the same ask at the same moment."""
        self._rng, self._journal, self._seat, self._colleague, self._cwd = rng, journal, seat, colleague, cwd
        self._forks = []

    async def work(self):
        while True:
            follower = Follower(self._forks.pop() if self._forks else await self._create())
            self._journal.followers.append(follower)
            async with asyncio.TaskGroup() as tasks:
                following = tasks.create_task(follower.follow(self._seat.feeds))
                try:
                    await self._play(follower)
                except KjError as error:
                    self._journal.surprises.append(f"{follower.context}: {error.message}")
                following.cancel()

    async def _create(self):
        _, context = await self._insist("context", lambda label: self._seat.create(label, self._cwd))
        self._journal.texts[context] = []
        await self._insist("", lambda _: self._colleague.set_budget(context))
        return context

    async def _play(self, follower):
        context, answered = follower.context, set()
        for _ in range(self._rng.randint(1, 3)):
            text, turn = await self._insist("prompt", lambda text: self._seat.drive(context, text))
            self._journal.texts[context].append((None, text))
            self._journal.turns.add(turn)
            while (news := follower.turns.get(turn, {})).get("state") not in _ENDS:
                if news.get("ask") in (None, *answered):
                    await follower.changed.wait()
                    follower.changed.clear()
                elif self._rng.random() < 0.003:
                    return  # This ask is left to outlast the rest of the run.
                else:
                    answered.add(news["ask"])
                    await self._answer(news["ask"])
                    await self._meddle(context)
        # A prompt that was never acknowledged may have started a turn after all, which this would cancel.
        self._journal.meant_to_stop.add(context)
        await self._insist("", lambda _: self._colleague.archive(context), "KJ309")

    async def _answer(self, ask):
        async def answer(seat, verdict):
            if verdict == "allow":
                self._journal.meant_to_allow.add(ask)
            _, tool = await self._insist("", lambda _: seat.answer(ask, verdict), Code.ALREADY_ANSWERED)
            if tool:
                self._journal.answers.append((ask, verdict))
                self._journal.approvals += verdict == "allow" and tool != "result"

        luck = self._rng.random()
        rivals = [answer(self._colleague, self._rng.choice(["allow", "deny"]))] if luck > 0.95 else []
        await asyncio.gather(answer(self._seat, "deny" if luck < 0.03 else "allow"), *rivals)

    async def _meddle(self, context):
        """While the turn goes on."""
        luck, texts = self._rng.random(), self._journal.texts[context]
        if luck < 0.15:
            text, block = await self._insist("note", lambda text: self._seat.say(context, text))
            texts.append((block, text))
            if luck < 0.05:
                text, _ = await self._insist("edit", lambda text: self._seat.edit(context, block, text))
                texts.append((block, text))
        elif luck < 0.18 and not self._forks:
            _, child = await self._insist("fork", lambda label: self._seat.fork(context, label))
            self._journal.texts[child] = list(texts)
            self._forks.append(child)
        elif luck > 0.99:
            self._journal.meant_to_stop.add(context)
            await asyncio.sleep(self._rng.random() / 5)
            await self._insist("", lambda _: self._seat.interrupt(context), Code.NO_LIVE_TURN)

    async def _insist(self, kind, write, *already_done):
        """Try until there is an answer. Each try has a text of its own, so that no text should be stored twice."""
        while True:
            text = f"{kind}-{next(_numbers)}"
            try:
                return text, await write(text)
            except Refusal as refusal:
                if refusal.code in already_done:
                    return text, None
                if refusal.code not in _UNANSWERED:
                    raise
            except Unreachable:
                pass
            self._journal.unanswered += 1
            await asyncio.sleep(0.3)


class Trier(Person):
    """Tries one job after another several ways, in a folder of its own. Only the second attempt can pass."""

    async def work(self):
        _, source = await self._insist("context", lambda label: self._colleague.create(label, self._cwd))
        while True:
            prompt = f"job-{next(_numbers)}"
            # A start that got no answer is made again under another label, as by typing the command again.
            _, made = await self._insist("try", partial(self._colleague.start_try, source, prompt))
            self._journal.tries[prompt] = made
            while (asks := (await self._insist("", partial(self._colleague.asks_of_try, made)))[1]) is not None:
                await asyncio.gather(asyncio.sleep(0.1), *map(self._answer, asks))


class Onlooker:
    """Follows the kernel-wide feed."""

    def __init__(self):
        self.versions, self.asks = {}, set()

    async def follow(self, client):
        while True:
            with suppress(Unreachable):
                async for news in client.news():
                    self.versions = {} if news.whole else self.versions
                    for context in news.contexts:
                        self.versions[context.id] = context.version
                        if context.state == "archived":
                            del self.versions[context.id]
                    self.asks = self.asks if news.asks is None else {ask.id for ask in news.asks}
            await asyncio.sleep(0.2)
