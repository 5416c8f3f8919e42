"""Keeps a node in step with the kernel: reads cues, pings the clock, watches the ports and reports."""

import asyncio
import os
import socket
import time
from collections.abc import Callable, Coroutine, Hashable
from contextlib import AbstractAsyncContextManager, closing, suppress
from typing import Any

import msgspec

from kaijutsu.client.races import first_of
from kaijutsu.cluster.optional import lack_of_ableton_link
from kaijutsu.kernel.doorbell import pause
from kaijutsu.types.cues import HOUSE
from kaijutsu.types.errors import Code, KjError, Refusal, Unreachable
from kaijutsu.types.nodes import (
    SPEAKERS,
    Direction,
    Fetch,
    Finish,
    Follow,
    Health,
    Join,
    Leave,
    NodeCall,
    NodeSettings,
    Order,
    Ping,
    PortReport,
    Read,
    Reading,
    Report,
    Said,
)
from kaijutsu_audio import kinds
from kaijutsu_audio.ableton import AbletonPeers
from kaijutsu_audio.agenda import Part
from kaijutsu_audio.clock import KernelClock
from kaijutsu_audio.ears import Ears
from kaijutsu_audio.errands import run_errand
from kaijutsu_audio.link import Link
from kaijutsu_audio.programme import Pending, Programme
from kaijutsu_audio.rack import Rack
from kaijutsu_audio.studio import Studio

_FIRST_PINGS = 16
_PING_SECONDS = 0.25
# Well within the second by which a phrase's cue leads it, so a lost ring costs no note.
_READ_SECONDS = 0.25
_SCAN_SECONDS = 0.25
_LISTEN_SECONDS = 0.01
_REPORT_SECONDS = 2
_RETRY_SECONDS = 0.5
# A kernel that is silent for this long may have stopped the track, so the node falls silent too.
_PATIENCE_SECONDS = 5
_WARNINGS = 8
# Refusals that trying again cannot mend: those of identity, and a name that another node has taken.
_FINAL = ("KJ1", "KJN02", Code.NO_PRIVILEGE)

Connect = Callable[[Callable[[], None]], AbstractAsyncContextManager[Link]]


class Node:
    def __init__(
        self, settings: NodeSettings, rack: Rack, clock: KernelClock, is_realtime: bool, say: Callable[[Said], None]
    ) -> None:
        self._settings, self._rack, self._clock, self._is_realtime, self._say = settings, rack, clock, is_realtime, say
        self._programme = Programme(settings.name, rack.output)
        self._studio = Studio(self._chunk, rack.speakers.rate if rack.speakers else None)
        self._outbox: asyncio.Queue[NodeCall] = asyncio.Queue()
        self._ears = Ears(self._programme, rack, clock)
        self._lack_of_ableton_link = lack_of_ableton_link()
        self._session = ""
        self._link: Link | None = None
        self._parts: dict[Hashable, Part] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._warnings: list[str] = []
        self._has_been_ready = False

    async def run(self, connect: Connect) -> None:
        """Until it is cancelled, or something fails that waiting cannot mend."""
        await first_of(self._stay_linked(connect), self._watch_devices(), self._listen(), self._keep_ableton_time())

    async def _stay_linked(self, connect: Connect) -> None:
        rung = asyncio.Event()
        while True:
            try:
                async with connect(rung.set) as link:
                    await self._serve(link, rung)
            except (Unreachable, Refusal) as error:
                if not self._has_been_ready or (isinstance(error, Refusal) and error.code.startswith(_FINAL)):
                    raise
                self._warn(f"silent until the kernel is back: {error.message}")
            await asyncio.sleep(_RETRY_SECONDS)

    async def _serve(self, link: Link, rung: asyncio.Event) -> None:
        if not self._session:
            self._session = await link(Join(self._settings.name, socket.gethostname(), os.getpid()))
        for _ in range(_FIRST_PINGS):
            await self._ping(link)
        self._clock.settle()
        self._programme.start_afresh()
        try:
            await self._read(link)
            self._warnings = [warning for warning in self._warnings if not warning.startswith("silent until")]
            await link(Report(self._session, self._health()))
            self._say(Said("notice", "The kernel is back.") if self._has_been_ready else Said("ready", self._summary()))
            for warning in self._missing_tracks():
                self._say(Said("notice", f"warning: {warning}"))
            self._has_been_ready = True
            await first_of(
                self._keep_pinging(link),
                self._keep_reading(link, rung),
                self._report(link),
                self._post(link),
            )
        finally:
            self._link = None
            self._replan()
            if (task := asyncio.current_task()) and task.cancelling():
                with suppress(KjError, TimeoutError):
                    await asyncio.wait_for(link(Leave(self._session)), 1)

    async def _ping(self, link: Link) -> None:
        try:
            async with asyncio.timeout(_PATIENCE_SECONDS):
                sent = time.monotonic()
                kernel_time = await link(Ping())
        except TimeoutError:
            raise Unreachable("the kernel does not answer", "check the network") from None
        self._clock.observe(sent, kernel_time, time.monotonic())

    async def _keep_pinging(self, link: Link) -> None:
        while True:
            await asyncio.sleep(_PING_SECONDS)
            await self._ping(link)

    async def _keep_reading(self, link: Link, rung: asyncio.Event) -> None:
        while True:
            await pause(rung, _READ_SECONDS)
            await self._read(link)

    async def _read(self, link: Link) -> None:
        channels = [*self._settings.tracks, HOUSE] if self._settings.tracks else None
        reading = msgspec.convert(await link(Read(self._session, self._programme.after, channels)), Reading)
        # Not sooner: what was known before the link was lost may since have been stopped.
        self._link = link
        for pending in self._programme.read(reading, self._now()):
            self._spawn(self._prepare(pending))
        for order in reading.errands:
            self._spawn(self._run(order))
        self._replan()

    async def _report(self, link: Link) -> None:
        """At once when a port or a warning changes, and otherwise often enough to be counted as up."""
        reported, due = None, 0.0
        while True:
            health = self._health()
            if (health.ports, health.warnings) != reported or time.monotonic() > due:
                await link(Report(self._session, health))
                reported, due = (health.ports, health.warnings), time.monotonic() + _REPORT_SECONDS
            await asyncio.sleep(_SCAN_SECONDS)

    async def _post(self, link: Link) -> None:
        while True:
            call = await self._outbox.get()
            try:
                await link(call)
            except Refusal as refusal:
                self._warn(refusal.message)
            except (Unreachable, asyncio.CancelledError):
                # Doing any of these twice changes nothing, or is refused.
                self._outbox.put_nowait(call)
                raise

    async def _watch_devices(self) -> None:
        told: set[tuple[Direction, str]] = set()
        while True:
            await asyncio.sleep(_SCAN_SECONDS)
            self._rack.check()
            self._rack.scan()
            self._replan()
            for port in self._rack.errors.keys() - told:
                self._say(Said("notice", f"error: {self._rack.errors[port].message}"))
            told = set(self._rack.errors)

    async def _listen(self) -> None:
        while True:
            await asyncio.sleep(_LISTEN_SECONDS if self._rack.tapes else _SCAN_SECONDS)
            try:
                for call in self._ears.listen(self._session, is_linked=self._link is not None):
                    self._outbox.put_nowait(call)
            except KjError as error:
                self._warn(f"a phrase could not be written down: {error.message}")

    async def _keep_ableton_time(self) -> None:
        """A node that has lost the kernel stays in the session, but does not act on what may be stale."""
        with closing(AbletonPeers(self._now)) as peers:
            while True:
                await asyncio.sleep(_LISTEN_SECONDS if peers else _SCAN_SECONDS)
                tracks = self._programme.on_ableton_link()
                if tracks and self._lack_of_ableton_link:
                    self._warn(f"{', '.join(tracks)} has no clock here: {self._lack_of_ableton_link.in_one_line}")
                elif self._link:
                    for track, finding in peers.keep_time(tracks):
                        self._outbox.put_nowait(Follow(self._session, track, *finding))

    async def _prepare(self, pending: Pending) -> None:
        try:
            events = await kinds.prepare(pending.cue, self._studio)
        except (KjError, OSError) as error:
            events = []
            self._warn(f"a cue on {pending.cue.channel} was not played: {error}")
        pending.ready(events, self._now())
        self._replan()

    async def _chunk(self, whole_hash: str, ordinal: int) -> bytes | str | None:
        if self._link is None:
            raise Unreachable("the kernel was lost")
        chunk: bytes | str | None = await self._link(Fetch(self._session, whole_hash, ordinal))
        return chunk

    async def _run(self, order: Order) -> None:
        try:
            finish = Finish(self._session, order.id, await run_errand(order, self._rack, self._clock.offset))
        except KjError as error:
            finish = Finish(self._session, order.id, None, error.message, error.hint)
        self._outbox.put_nowait(finish)

    def _replan(self) -> None:
        self._rack.open_outputs_named(self._wiring("out"))
        parts = self._programme.parts(self._rack.open_outputs, self._clock_ports("out")) if self._link else {}
        if parts != self._parts:
            self._parts = parts
            self._rack.plan(parts)

    def _clock_ports(self, direction: Direction) -> dict[str, str]:
        written = self._programme.clocks("send" if direction == "out" else "follow")
        return {track: port for track, text in written.items() if (port := self._rack.named(direction, text))}

    def _wiring(self, direction: Direction) -> dict[str, list[str]]:
        wiring = self._programme.wiring(direction)
        for track, port in self._clock_ports(direction).items():
            wiring[port].append(f"the clock of {track}")
        return wiring

    def _health(self) -> Health:
        rack, ports = self._rack, []
        for direction, plugged in rack.plugged.items():
            wiring = self._wiring(direction)
            for name in [*([SPEAKERS] if rack.speakers and direction == "out" else []), *plugged]:
                error = rack.errors.get((direction, name))
                ports.append(PortReport(direction, name, wiring.get(name, []), error.message if error else None))
        return Health(
            synth=rack.speakers.synth.name if rack.speakers else None,
            is_realtime=self._is_realtime,
            round_trip_ms=round(self._clock.round_trip * 1000, 3),
            dropped=rack.dropped,
            warnings=[*rack.warnings, *self._missing_clocks(), *self._missing_tracks(), *self._warnings],
            ports=ports,
            has_ableton_link=not self._lack_of_ableton_link,
        )

    def _missing_clocks(self) -> list[str]:
        found = self._clock_ports("out") | self._clock_ports("in")
        written = self._programme.clocks("send") | self._programme.clocks("follow")
        return [
            f'no single port here is named like "{written[t]}", for the clock of {t}' for t in written - found.keys()
        ]

    def _missing_tracks(self) -> list[str]:
        return [f'there is no track "{t}" yet' for t in self._settings.tracks if t not in self._programme.transports]

    def _summary(self) -> str:
        speakers = self._rack.speakers
        sound = f'; the speakers are "{speakers.name}", with {speakers.synth.name}' if speakers else ""
        return f'The audio node {self._settings.name} is up. Its output is "{self._rack.output}"{sound}.'

    def _warn(self, warning: str) -> None:
        if warning not in self._warnings:
            self._warnings = [*self._warnings[1 - _WARNINGS :], warning]
            self._say(Said("notice", f"warning: {warning}"))

    def _now(self) -> float:
        return time.monotonic() + self._clock.offset

    def _spawn(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
