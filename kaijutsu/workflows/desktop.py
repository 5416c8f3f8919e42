"""`kj evidence desktop`: a private display to work in, on video. A model's `launch` is run by `commands/launch.py`."""

import asyncio
import io
import queue
import re
import secrets
import shlex
import shutil
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Struct

from kaijutsu.cluster.home import last_lines
from kaijutsu.host.bash import end_stray
from kaijutsu.kernel import evidence, objects
from kaijutsu.kernel.database import Database
from kaijutsu.kernel.evidence import note as note
from kaijutsu.types.errors import KjError, UsageError
from kaijutsu.types.text import storable
from kaijutsu.types.work import ProcessGroup
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import TEAMWORK, Arg, Effect, Side, verb
from kaijutsu.workflows import git
from kaijutsu.workflows.proof import records
from kaijutsu.workflows.proof.records import Action, Evidence, Name, Where
from kaijutsu.workflows.proof.screen import Screen

Open = Annotated[str, Arg("an open desktop")]
Pixel = Annotated[int, Arg("in pixels, from the top left")]

_BUTTONS = {"left": "1", "middle": "2", "right": "3", "wheel-up": "4", "wheel-down": "5"}
# A program that fails this soon is taken not to have started.
_STARTING_SECONDS = 1


class Desktop(Struct, frozen=True):
    id: int
    screen: Screen
    launched: list[ProcessGroup]


async def _find(db: Database, name: str) -> Desktop:
    return await evidence.desktop(db, Desktop, name)


async def live_screen(db: Database, name: str) -> Screen:
    screen = (await _find(db, name)).screen
    screen.require_live()
    return screen


def _done(action: Action) -> str:
    return f"{action.action} at {action.seconds:.1f} s"


@verb("evidence desktop", Effect.READ, show=lambda names: "\n".join(names) or "No desktop is open.")
async def list_open(caller: Caller) -> list[str]:
    """List the open desktops. A desktop is a private display, never the user's, and all on it is recorded.

    kj evidence desktop start NAME              kj evidence desktop screenshot NAME
    kj evidence desktop launch NAME -- CMD      kj evidence desktop chapter NAME TITLE
    kj evidence desktop click NAME X Y          kj evidence desktop key NAME ctrl+l
    kj evidence desktop type NAME TEXT          kj evidence desktop stop NAME
    """
    return await evidence.open_desktops(await caller.db())


@verb("evidence desktop start", Effect.WRITE, show=lambda piece: f"{piece.name} is open, and is being recorded")
async def start(
    caller: Caller,
    name: Name,
    *,
    width: Annotated[int, Arg("in pixels", "N", least=160, most=3840)] = 1280,
    height: Annotated[int, Arg("in pixels", "N", least=120, most=2160)] = 800,
    context: Where = None,
) -> Evidence:
    """Open a private display on the kernel's machine, and record it for up to an hour."""
    if width % 2 or height % 2:
        raise UsageError("a video's width and height are even", "add a pixel")
    db, named = await caller.db(), records.named_context(caller, context)
    where = named or records.folders_context(caller)
    standing = await asyncio.to_thread(git.standing, caller.folder()) if caller.has_folder else (None, None)
    screen = await asyncio.to_thread(Screen.start, caller.home.path / "desktops", width, height)

    async def record(db: Database) -> int:
        if not named:
            await records.make_folders_context(caller, db, where)
        return await evidence.open_desktop(db, where, name, *standing, screen, time.time() - screen.began)

    try:
        id = await db.atomically(record)
    except BaseException:
        await asyncio.to_thread(screen.discard)
        raise
    return (await evidence.read(db, id=id))[0]


@verb("evidence desktop launch", Effect.WRITE, side=Side.CALLER, show=_done)
async def launch(
    caller: Caller, name: Open, command: Annotated[Sequence[str], Arg("after --, a program and its arguments", "CMD")]
) -> Action:
    """Start a program on a desktop. A model gives this to its kj tool, and the command passes the gate as any other."""
    db = await caller.db()
    screen = await live_screen(db, name)
    if not shutil.which(command[0]):
        raise KjError(f"there is no program {command[0]}", "install it, or give its path")
    log, exits = Path(screen.folder, f"launched-{secrets.token_hex(2)}.log"), queue.SimpleQueue[int]()
    process = screen.launch(command, caller.folder(), log, exits.put)
    try:
        done = await note(db, name, "launch", shlex.join(command), process)
    except BaseException:
        end_stray(process)
        raise
    with suppress(queue.Empty):
        if code := await asyncio.to_thread(exits.get, timeout=_STARTING_SECONDS):
            said = f"{command[0]} ended at once, with exit code {code}\n{last_lines(log)}"
            raise KjError(said.strip(), "the desktop is still open; launch it again")
    caller.notify(f"Until the desktop is stopped, its output is in {log}")
    return done


async def _as_noted(action: Callable[..., object], *arguments: str) -> None:
    """An action goes on record before it is made, so that none is missing from the record."""
    try:
        await asyncio.to_thread(action, *arguments)
    except KjError as error:
        raise KjError(
            f"it is on the desktop's record, but was not done in full: {error.message}", error.hint
        ) from error


@verb("evidence desktop click", Effect.WRITE, show=_done)
async def click(
    caller: Caller,
    name: Open,
    x: Pixel,
    y: Pixel,
    *,
    button: Annotated[Literal["left", "middle", "right", "wheel-up", "wheel-down"], Arg("which")] = "left",
    times: Annotated[int, Arg("2 is a double click", "N", least=1, most=50)] = 1,
) -> Action:
    """Click or scroll at a point of a desktop."""
    screen = await live_screen(db := await caller.db(), name)
    if x >= screen.width or y >= screen.height:
        raise UsageError(f"{x}, {y} is off the screen", f"it is {screen.width} by {screen.height}")
    done = await note(db, name, "click", f"{button} at {x}, {y}" + f", {times} times" * (times > 1))
    await _as_noted(screen.drive, "mousemove", str(x), str(y), "click", f"--repeat={times}", _BUTTONS[button])
    return done


@verb("evidence desktop type", Effect.WRITE, show=_done)
async def type_text(
    caller: Caller, name: Open, text: Annotated[str, Arg('"-" reads standard input', reads_input=True)]
) -> Action:
    """Type into the window under the pointer. The text goes on record."""
    screen = await live_screen(db := await caller.db(), name)
    done = await note(db, name, "type", text)
    await _as_noted(screen.type, storable(text).replace("\r\n", "\n"))
    return done


@verb("evidence desktop key", Effect.WRITE, show=_done)
async def key(caller: Caller, name: Open, chord: Annotated[str, Arg("such as Return, Tab or ctrl+l")]) -> Action:
    """Press a key, or several together."""
    # One word with no dash, since xdotool reads further words as options and commands of its own.
    if not re.fullmatch(r"[A-Za-z0-9_]+(\+[A-Za-z0-9_]+)*", chord):
        raise UsageError(f'"{chord}" is not a key', "use X's names, such as Return, plus or ctrl+shift+t")
    screen = await live_screen(db := await caller.db(), name)
    await asyncio.to_thread(screen.drive, "key", chord)
    return await note(db, name, "key", chord)


@verb("evidence desktop screenshot", Effect.WRITE, show=lambda shot: f"see /v/cas/{shot.detail}", teamwork=TEAMWORK)
async def screenshot(caller: Caller, name: Open) -> Action:
    """Store a picture of a desktop. A model sees it with its read tool, and a person with `kj cas get`."""
    screen = await live_screen(db := await caller.db(), name)
    stored = await objects.put(db, io.BytesIO(await asyncio.to_thread(screen.photograph)).read, "image/png")
    return await note(db, name, "screenshot", stored.hash)


@verb("evidence desktop chapter", Effect.WRITE, show=_done, teamwork=TEAMWORK)
async def chapter(caller: Caller, name: Open, title: Annotated[str, Arg("what is about to be shown")]) -> Action:
    """Begin a chapter of a desktop's video."""
    await live_screen(db := await caller.db(), name)
    return await note(db, name, "chapter", title)


@verb("evidence desktop stop", Effect.WRITE, show=lambda piece: f"{piece.name}: {piece.outcome}", teamwork=TEAMWORK)
async def stop(caller: Caller, name: Open) -> Evidence:
    """Close a desktop and all that was launched on it, and store its video."""
    desktop = await _find(db := await caller.db(), name)
    screen = desktop.screen
    screen.require_here()
    [piece] = await evidence.read(db, id=desktop.id)
    try:
        video, seconds = await asyncio.to_thread(screen.finish, [(c.seconds, c.detail) for c in piece.chapters])
        with video.open("rb") as file:
            stored = await objects.put(db, file.read, "video/mp4")
    except (KjError, ValueError, OSError) as error:
        await evidence.close_desktop(db, name, None, None)
        raise KjError(f"the video was not stored: {error}", f"what was recorded is in {screen.folder}") from error
    finally:
        await asyncio.to_thread(screen.end, desktop.launched)
    await evidence.close_desktop(db, name, stored.hash, seconds)
    await asyncio.to_thread(screen.discard)
    return (await evidence.read(db, id=desktop.id))[0]
