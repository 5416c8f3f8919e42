"""One context, open in an editor. A single follower sends all that happens there, whoever caused it."""

import asyncio
import io
from collections.abc import Iterable, Sequence
from contextlib import AsyncExitStack, aclosing, suppress
from typing import Any

from acp import RequestError, schema
from acp.interfaces import Client as Editor

from kaijutsu.client.base import Client
from kaijutsu.seats import contexts
from kaijutsu.seats.editor import commands, permission, prompts, questions
from kaijutsu.seats.editor.children import Children
from kaijutsu.seats.editor.plan import Plan
from kaijutsu.seats.editor.thread import Thread, note
from kaijutsu.seats.question import Choice, decide
from kaijutsu.seats.transcript import changed_files, remark
from kaijutsu.types.commands import Invocation, invocation_in
from kaijutsu.types.errors import Code, KjError, Refusal, ignoring
from kaijutsu.types.presence import Snapshot
from kaijutsu.types.records import LIVE_STATES, Ask, Change, Turn
from kaijutsu.verbs import command as command_verbs
from kaijutsu.verbs import context as context_verbs
from kaijutsu.verbs import ledger as ledger_verbs
from kaijutsu.verbs import turn as turn_verbs
from kaijutsu.verbs.context import Described

# Of a session that is loaded, only so many of the latest turns have their changes drawn.
_TURNS_DRAWN = 10


class Session(AsyncExitStack):
    def __init__(
        self,
        id: str,
        editor: Editor,
        client: Client,
        me: str,
        info: Described,
        abilities: schema.ClientCapabilities | None = None,
    ) -> None:
        """`id` is the editor's name for the context."""
        super().__init__()
        self.id = id
        self.info = info
        # Said at the first prompt: an editor drops updates for a session whose id it has yet to be given.
        self.notices: list[str] = []
        self._editor = editor
        self._client = client
        self._me = me
        self._thread = Thread(me, info.cwd)
        self._has_forms = bool(abilities and abilities.elicitation and abilities.elicitation.form)
        self.children = (
            Children(editor, client, me, id, info, self._thread) if abilities and abilities.subagents else None
        )
        # The version up to which the editor has been told everything.
        self._delivered: int | None = None
        self._following: asyncio.Task[None] | None = None
        self._usage: schema.UsageUpdate | None = None
        self._plan = Plan(client, info.id)
        self._commands: list[schema.AvailableCommand] = []
        self._advertising: asyncio.Task[None] | None = None
        # The pending ask, the task that puts it to the person, and whether they have waved it away.
        self._ask: Ask | None = None
        self._asking: asyncio.Task[None] | None = None
        self._is_dismissed = False
        # One for each prompt under way: set when there is reason to look at its turn again.
        self._wakers: set[asyncio.Event] = set()
        self._returned = asyncio.Event()
        self._cancels = 0
        self.push_async_callback(self._leave)

    async def open(self, replays: bool) -> None:
        """Take up the context as it stands, showing it if asked to, and follow it from there."""
        await self.enter_async_context(self._client.attached("acp", self.info.id))
        snapshot = await contexts.snapshot(self._client, self.info.id)
        if not replays:
            for block in snapshot.blocks:
                list(self._thread.load(block))
            self._delivered = snapshot.version
        await self._load(snapshot)
        self._follow()
        # It has to wait for the kernel, so the answer that gives the editor this session's id goes out first.
        self._refresh_commands()

    async def prompt(self, parts: Sequence[prompts.Part]) -> schema.StopReason:
        cancels, woken = self._cancels, asyncio.Event()
        self._wakers.add(woken)
        try:
            while self.notices:
                await self.say(self.notices.pop(0))
            self._refresh_commands()
            text, pictures = prompts.read(parts)
            words, files = prompts.split(text)
            if (called := invocation_in(words.strip())) and called.name.lower() in commands.OWN:
                if not await self._run(called, cancels, woken):
                    return "cancelled"
                if not (called.name.lower() == "plan" and called.arguments):
                    return "end_turn"
                text = called.arguments + files
            replied = None if called or pictures else await self._reply(text)
            turn = replied or await self._drive(text, pictures)
            self._follow()
            if self._is_dismissed and self._ask and not replied:
                self._put(self._ask)
            return await self._see_out(turn, cancels, woken)
        finally:
            self._wakers.remove(woken)
            self._returned.set()

    def cancel(self) -> None:
        self._cancels += 1
        self._wake()

    async def end_prompts(self) -> None:
        while self._wakers:
            self._returned.clear()
            self.cancel()
            await self._returned.wait()

    async def say(self, text: str) -> None:
        await self._send([note(text)])

    async def refresh(self) -> None:
        """Tell the editor of any change in the context's use, mode or label."""
        before, info = self.info, await self._client.call(context_verbs.info, self.info.id)
        self.info, self._thread.cwd = info, info.cwd
        if info.planning != before.planning:
            await self._send([schema.CurrentModeUpdate(current_mode_id=mode_of(info))])
        if info.label != before.label:
            await self._send([schema.SessionInfoUpdate(title=info.label)])
        if info.context_window and info.window_used:
            cost = None if info.cost is None else schema.Cost(amount=info.cost, currency="USD")
            usage = schema.UsageUpdate(used=info.window_used, size=info.context_window, cost=cost)
            if usage != self._usage:
                self._usage = usage
                await self._send([usage])

    def _refresh_commands(self) -> None:
        """In the background, so that no prompt waits for the files to be read."""
        if self._advertising is None or self._advertising.done():
            self._advertising = asyncio.create_task(self._advertise())

    async def _advertise(self) -> None:
        """Tell the editor of the commands for its menu, if they have changed."""
        try:
            listed = await self._client.call(command_verbs.list_commands, context=self.info.id, quiet=True)
        except KjError as error:
            self.notices.append(f"The commands could not be listed: {error.in_one_line}")
            return
        if (menu := commands.menu(listed)) != self._commands:
            self._commands = menu
            await self._send([schema.AvailableCommandsUpdate(available_commands=menu)])

    async def _run(self, called: Invocation, cancels: int, woken: asyncio.Event) -> bool:
        """One of the built-in commands. False if the prompt was cancelled first."""
        await self.refresh()
        running = asyncio.create_task(commands.run(self._client, self.info, called))
        running.add_done_callback(lambda _: woken.set())
        try:
            while not running.done():
                if self._cancels > cancels:
                    return False
                await woken.wait()
                woken.clear()
        finally:
            running.cancel()
            await asyncio.wait([running])
        await self._send(running.result())
        await self.refresh()
        return True

    async def _reply(self, text: str) -> Turn | None:
        """If a question was left to be answered in words, answer it, and give the turn that waited."""
        ask = self._ask
        if not (ask and ask.is_question and self._is_dismissed):
            return None
        turn = next(
            (
                each
                for each in turn_verbs.turns_in(await self._client.call(turn_verbs.ps, no_schedules=True))
                if each.context_id == self.info.id
            ),
            None,
        )
        with ignoring(Code.ALREADY_ANSWERED):
            await decide(self._client, ask, Choice("reply", reason=text))
            return turn
        return None

    async def _drive(self, text: str, pictures: list[tuple[bytes, str]]) -> Turn:
        if text.startswith("/"):
            words, files = prompts.split(text)
            expansion = await self._client.call(command_verbs.expand, words, context=self.info.id)
            text = expansion.prompt + files
            await self._send(map(note, expansion.caveats))
        hashes = [(await self._client.put(io.BytesIO(raw).read, kind)).hash for raw, kind in pictures]
        self._thread.echoes += [*hashes, text]
        try:
            return await self._client.call(turn_verbs.drive, self.info.id, prompt=text, attach=hashes)
        except Refusal:
            for echo in (*hashes, text):
                self._thread.echoes.remove(echo)
            raise

    async def _see_out(self, turn: Turn, cancels: int, woken: asyncio.Event) -> schema.StopReason:
        while True:
            woken.clear()
            now = await self._client.call(turn_verbs.show, turn.id)
            is_cancelled = self._cancels > cancels
            # The turn's row can be ahead of the feed, whose last words must reach the editor first.
            if now.end_version is not None and now.end_version <= (self._delivered or 0):
                if now.state == "failed" and not is_cancelled:
                    raise KjError(now.error or "the turn failed", now.hint)
                return "cancelled" if is_cancelled or now.state == "cancelled" else "end_turn"
            if now.ask and self._ask and self._ask.id == now.ask.id and (is_cancelled or self._is_dismissed):
                # An editor dismisses a question by cancelling its prompt, and a dismissal decides nothing.
                self._withdraw()
                self._is_dismissed = True
                await self.say(_still_pending(now.ask, now.ask.reviewer == self._me))
                return "cancelled" if self._cancels > cancels else "end_turn"
            if is_cancelled and not (now.ended_at or now.ask):
                await contexts.interrupt(self._client, self.info.id)
            if self._following and self._following.done():
                if self._following.cancelled():
                    return "cancelled"
                self._following.result()
            await woken.wait()

    def _follow(self) -> None:
        """A follower that outlasted its patience goes on from where it was, at the next prompt."""
        if self._following is None or self._following.done():
            self._following = asyncio.create_task(self._deliver())
            self._following.add_done_callback(lambda _: self._wake())

    async def _deliver(self) -> None:
        try:
            async with aclosing(self._client.follow(self.info.id, self._delivered)) as changes:
                async for change in changes:
                    await (self._load(change) if isinstance(change, Snapshot) else self._apply(change))
        except KjError as error:
            await self.say(f"This thread no longer follows its context: {error.message}. The next prompt tries again.")
            raise

    async def _load(self, snapshot: Snapshot) -> None:
        told = self._delivered or 0
        endings = await contexts.endings(self._client, self.info.id, snapshot) if told != snapshot.version else {}
        drawn = sorted(ending.turn for ending in endings.values())[-_TURNS_DRAWN:]
        for block in snapshot.blocks:
            if self.children and block.version > told:
                await self.children.notice(block.id, block)
            await self._send(self._thread.load(block))
            if (ending := endings.get(block.id)) and ending.version > told:
                await self.say(ending.changed)
                if ending.turn in drawn:
                    await self._draw_changes(ending.turn)
        if self._plan.entries or any(block.kind == "task" for block in snapshot.blocks):
            await self._send(await self._plan.updates())
        await self.refresh()
        pending = await self._client.call(ledger_verbs.list_asks, context=self.info.id)
        # That of its turn may be a child's.
        turns = (
            turn_verbs.turns_in(await self._client.call(turn_verbs.ps, no_schedules=True))
            if self.info.turn_state == "waiting"
            else []
        )
        behind = {turn.ask_id for turn in turns if turn.context_id == self.info.id and turn.ask_id}
        for id in behind | {ask.id for ask in (*pending, self._ask) if ask}:
            await self._asked(id)
        self._delivered = snapshot.version
        self._wake()

    async def _apply(self, change: Change) -> None:
        detail = change.detail or {}
        if self.children:
            await self.children.notice(change.block_id, change)
        await self._send(self._thread.apply(change))
        if change.kind == "task":
            await self._send(await self._plan.updates())
        elif change.change == "ask" and (detail["state"] == "pending" or self._ask):
            await self._asked(detail["ask"])
        elif change.block_id is None and (said := remark(change) or changed_files(change)):
            await self.say(said)
            if changed_files(change):
                await self._draw_changes(detail["turn"])
        has_ended = change.change == "turn" and detail["state"] not in LIVE_STATES
        if has_ended or change.change == "context" or (change.change, change.kind) == ("created", "tool_call"):
            await self.refresh()
        self._delivered = change.version
        if has_ended or change.change == "ask":
            self._wake()

    async def _draw_changes(self, turn: int) -> None:
        """All that a turn did to files, its commands' and its children's work included."""
        try:
            flags = [f"--turn={turn}"]
            await self._send(
                [await commands.changed_files(self._client, self.info, f"turn-{turn}", "Changed in this turn", flags)]
            )
        except KjError as error:
            await self.say(f"The changes cannot be shown: {error.in_one_line}")

    async def _asked(self, id: str) -> None:
        """An ask was raised, passed on or answered."""
        ask, known = await self._client.call(ledger_verbs.show, id), self._ask
        if ask.state == "pending":
            if not (known and (known.id, known.reviewer) == (ask.id, ask.reviewer)):
                self._put(ask)
                if ask.reviewer != self._me:
                    await self.say(f"Waiting for {ask.reviewer} to answer ask {ask.short_id}.")
        elif known and known.id == id:
            self._withdraw()
            self._ask, self._is_dismissed = None, False
            if ask.decided_by != self._me and ask.state != "void":
                await self.say(f"Ask {ask.short_id} was {ask.state} by {ask.decided_by}.")

    def _put(self, ask: Ask) -> None:
        self._withdraw()
        self._ask, self._is_dismissed = ask, False
        if ask.reviewer == self._me:
            self._asking = asyncio.create_task(self._question(ask) if ask.is_question else self._permission(ask))

    def _withdraw(self) -> None:
        if self._asking:
            self._asking.cancel()

    async def _question(self, ask: Ask) -> None:
        call = self._thread.call_of(ask.call_block_id)
        put = questions.as_form if self._has_forms else questions.as_buttons if ask.choices else None
        choice = Choice("later")
        with suppress(RequestError, ConnectionError, ValueError):
            if put:
                choice = await put(self._editor, self.id, ask, call.id if call else None)
            elif not self._wakers:
                await self.say(_still_pending(ask, is_mine=True))
        if choice.answer != "later":
            try:
                with ignoring(Code.ALREADY_ANSWERED):
                    await asyncio.shield(decide(self._client, ask, choice))
                return
            except KjError as error:
                await self.say(error.in_one_line)
        self._is_dismissed = True
        self._wake()

    async def _permission(self, ask: Ask) -> None:
        subject = permission.subject(ask, self._thread.call_of(ask.call_block_id), ask.context_id != self.info.id)
        options = permission.options(ask)
        with suppress(RequestError, ConnectionError, ValueError):
            while True:
                outcome = (await self._editor.request_permission(self.id, subject, options)).outcome
                chosen = outcome.option_id if isinstance(outcome, schema.AllowedOutcome) else None
                if chosen is None or not any(option.option_id == chosen for option in options):
                    break
                try:
                    # Its own answer comes back on the feed and withdraws the question, perhaps before this returns.
                    return await asyncio.shield(self._answer(ask, chosen))
                except KjError as error:
                    if isinstance(error, Refusal) and error.code == Code.ALREADY_ANSWERED:
                        return None
                    await self.say(error.in_one_line)
                    if not (choice := permission.CHOICES.get(chosen)) or not choice.remember:
                        break
                    options = [option for option in options if option.option_id != chosen]
        self._is_dismissed = True
        return self._wake()

    async def _answer(self, ask: Ask, chosen: str) -> None:
        if chosen != permission.STOP:
            await decide(self._client, ask, permission.CHOICES[chosen])
        elif (await self._client.call(ledger_verbs.show, ask.id)).state == "pending":
            await contexts.interrupt(self._client, self.info.id)

    async def _send(self, updates: Iterable[Any]) -> None:
        for update in updates:
            await self._editor.session_update(self.id, update)

    def _wake(self) -> None:
        for woken in self._wakers:
            woken.set()

    async def _leave(self) -> None:
        tasks = [task for task in (self._following, self._asking, self._advertising) if task]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        if self.children:
            await self.children.close()


def _still_pending(ask: Ask, is_mine: bool) -> str:
    if ask.is_question and is_mine:
        return f"{ask.context} asks: {ask.source}\nYour next message is the answer."
    command = f"answer {ask.short_id} TEXT" if ask.is_question else f"allow {ask.short_id}"
    return (
        f"Ask {ask.short_id} is still pending. Answer it in any seat, such as with "
        f"`kj ledger {command}`, or write again to be asked again."
    )


def mode_of(context: Described) -> str:
    return "plan" if context.planning else "edit"
