"""Runs an audio node as a process of its own, since nothing here may import it."""

import asyncio
import signal
import socket
import sys
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import Annotated, Literal

import msgspec
from msgspec import Struct

from kaijutsu.types.errors import KjError, UsageError
from kaijutsu.types.nodes import NONE, SPEAKERS, NodeSettings, Said
from kaijutsu.types.text import storable
from kaijutsu.verbs import audio as audio_verbs
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Arg, Effect, Side, verb

_STOP_SECONDS = 15


class Ended(Struct, frozen=True):
    node: str


@verb("audio node", Effect.WRITE, side=Side.CALLER, show=lambda _: "")
async def node(
    caller: Caller,
    *,
    name: Annotated[str | None, Arg("what routes know it by, this machine's name unless given", "NAME")] = None,
    output: Annotated[str, Arg("where it plays what has no route: a MIDI port, speakers or none", "PORT")] = SPEAKERS,
    device: Annotated[str | None, Arg("the sound card, the system's own unless given; or none", "CARD")] = None,
    midi: Annotated[Literal["alsa", "jack", "coremidi", "none"] | None, Arg("use only this MIDI system")] = None,
    soundfont: Annotated[str | None, Arg("an .sf2 file, or builtin; else KJ_SOUNDFONT or the system's", "FILE")] = None,
    track: Annotated[Sequence[str], Arg("play only this track; may be repeated", "TRACK")] = (),
    trace: Annotated[str | None, Arg("add a line to this file for each MIDI message sent", "FILE")] = None,
) -> Ended:
    """Play the kernel's cues on this machine's speakers and MIDI ports, until Ctrl+C.

    It reaches the kernel as any command does: in KJ_HOME, at KJ_DATABASE_URL, or at KJ_URL with KJ_TOKEN.
    """
    if output == SPEAKERS and device == NONE:
        raise UsageError("with no sound card there are no speakers", "give --output a MIDI port, or none")
    name = socket.gethostname() if name is None else name
    soundfont = soundfont or caller.environ.get("KJ_SOUNDFONT")
    stop = asyncio.Event()
    async with running(caller, NodeSettings(name, output, device, midi, soundfont, list(track), trace)) as ended:
        ended.add_done_callback(lambda _: stop.set())
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
        await stop.wait()
    return Ended(name)


@asynccontextmanager
async def local_node(caller: Caller) -> AsyncIterator[None]:
    """Have this machine play, unless a node already runs here. If it cannot, that is said and the rest goes on."""
    devices = await (await caller.client()).call(audio_verbs.devices)
    up = [each for each in devices.nodes if each.is_up]
    settings = NodeSettings(socket.gethostname(), soundfont=caller.environ.get("KJ_SOUNDFONT"))

    def tell(error: BaseException | None) -> None:
        if error:
            others = ", ".join(each.name for each in up)
            way_out = (
                f"It plays on {others}." if up else "`kj audio node` plays it on any machine with speakers or MIDI."
            )
            caller.notify(f"There is no sound here: {error}. {way_out}")

    stack = AsyncExitStack()
    if not any(each.host == socket.gethostname() for each in up):
        try:
            ended = await stack.enter_async_context(running(caller, settings))
            ended.add_done_callback(lambda _: None if ended.cancelled() else tell(ended.exception()))
        except KjError as error:
            tell(error)
    try:
        yield
    finally:
        with suppress(KjError):
            await stack.aclose()


@asynccontextmanager
async def running(caller: Caller, settings: NodeSettings) -> AsyncIterator[asyncio.Task[None]]:
    """Enters once the node is ready. The task ends when the node does, and leaving raises what it failed with."""
    try:
        argument = msgspec.json.encode(settings)
    except UnicodeEncodeError:
        raise UsageError("a name or path is not UTF-8", "rename it, or use another") from None
    pipe = asyncio.subprocess.PIPE
    # In a session of its own, a Ctrl+C reaches it only through here.
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-P", "-m", "kaijutsu_audio", argument, stdin=pipe, stdout=pipe, start_new_session=True
    )
    assert process.stdin
    ready = asyncio.Event()
    relaying = asyncio.create_task(_relay(caller, process, ready))
    relaying.add_done_callback(lambda _: ready.set())
    try:
        await ready.wait()
        if not relaying.done():
            yield relaying
    finally:
        process.stdin.close()
        await asyncio.wait([relaying], timeout=_STOP_SECONDS)
        with suppress(ProcessLookupError):
            process.kill()
        await relaying


async def _relay(caller: Caller, process: asyncio.subprocess.Process, ready: asyncio.Event) -> None:
    assert process.stdout
    failure = None
    async for line in process.stdout:
        try:
            said = msgspec.json.decode(line, type=Said)
        except msgspec.DecodeError:
            # A driver's own output.
            said = Said("notice", storable(line.decode(errors="replace").rstrip()))
        if said.kind == "error":
            failure = KjError(said.text, said.hint)
        else:
            caller.notify(said.text)
        if said.kind == "ready":
            ready.set()
    if await process.wait() or not ready.is_set():
        raise failure or KjError(f"the audio node ended with status {process.returncode}", "start it again")
