"""Lends a block or a file to the person's editor, as a copy whose every write is kept in the kernel."""

import asyncio
import difflib
import hashlib
import mimetypes
import re
import shlex
import shutil
import signal
import socket
import uuid
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from kaijutsu.client.base import Client
from kaijutsu.cluster.home import Home, expanded, locked
from kaijutsu.host import files
from kaijutsu.host.text_file import lines_of
from kaijutsu.types.calls import Verbatim
from kaijutsu.types.errors import KjError, Unreachable
from kaijutsu.types.records import Block, Context, Revised
from kaijutsu.types.text import decode, storable
from kaijutsu.types.unsaved import Unsaved
from kaijutsu.verbs import unsaved as unsaved_verbs
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Arg, Effect, Side, verb
from kaijutsu.verbs.unsaved import EditRef, Force

_WATCH_SECONDS = 0.25


class Edited(Struct, frozen=True):
    subject: str
    changed: bool


@verb("edit", Effect.WRITE, side=Side.CALLER, show=lambda e: f"{'saved' if e.changed else 'no change to'} {e.subject}")
async def edit(
    caller: Caller,
    target: Annotated[str, Arg("a block's id, or a file on this machine", "BLOCK|PATH")],
    *,
    context: Annotated[
        str | None, Arg("the block's; KJ_CONTEXT, or else the one it was made in", "CONTEXT", is_context=True)
    ] = None,
    force: Force = False,
) -> Edited:
    """Edit a block or a file in $VISUAL or $EDITOR.

    Whatever the editor writes is kept in the kernel until it is saved, so the same command goes on with it after a
    crash. If someone else changes the block or file meanwhile, saving is refused.
    """
    client = await caller.client()
    work, name, opened = await _open(caller, client, target, context)
    earlier = None
    for other in await client.call(unsaved_verbs.list_edits):
        if earlier is None and _place(other) == _place(work):
            earlier = other
        elif other.content is not None:
            caller.notify(other.announcement)

    # The same folder each time, so that an editor finds its own swap file, and what it wrote after a crash is found.
    home = Home.from_environment(caller.environ)
    home.create()
    folder = home.run / "edits" / hashlib.sha256(repr(_place(work)).encode()).hexdigest()[:16]
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        try:
            stack.enter_context(locked(folder / ".lock", wait=False))
        except BlockingIOError as error:
            raise KjError(f"{work.subject} is open in another `kj edit`", "finish that one first") from error
        sitting = _Sitting(client, work, folder / name, opened)
        if await sitting.begin(earlier):
            caller.notify(f"Going on with your unsaved work on {work.subject}.")
        code = await sitting.attend(caller.environ.get("VISUAL") or caller.environ.get("EDITOR") or "vi")
        changed = await sitting.finish(code, force, caller)
        shutil.rmtree(folder)
    return Edited(work.subject, changed)


@verb("unsaved diff", Effect.READ, side=Side.CALLER, show=Verbatim)
async def diff(caller: Caller, edit: EditRef) -> str:
    """Show what saving an edit would change in its block or file, as that is now."""
    client = await caller.client()
    work = await client.run(Unsaved, "unsaved", "show", "--", edit)
    if work.path and work.host != socket.gethostname():
        raise KjError(f"that file is on {work.host}", "run this there, or use `kj unsaved show`")
    present = (await _open(caller, client, work.path or str(work.block_id), work.context_id))[2]
    yours = present if work.content is None else work.content
    old, new = (lines_of(decode(raw or b"", "replace")) for raw in (present, yours))
    return "".join(line.removesuffix("\n") + "\n" for line in difflib.unified_diff(old, new, "now", "yours"))


def _place(work: Unsaved) -> tuple[object, ...]:
    return work.context_id, work.block_id, work.host, work.path


async def _open(caller: Caller, client: Client, target: str, ref: str | None) -> tuple[Unsaved, str, bytes | None]:
    """A fresh edit, a name for its copy, and what there is now."""
    work = Unsaved(str(uuid.uuid4()), None, None, None, None, None, None, datetime.now(UTC), None)
    if not re.fullmatch(r"[0-9]+", target):
        path = expanded(target).resolve()
        if storable(str(path)) != str(path):
            raise KjError(f"the path {target} is not UTF-8", "rename the file")
        if path.is_dir():
            raise KjError(f"{target} is a folder", "name a file, or a block by its id")
        raw = files.load(path)
        return replace(work, host=socket.gethostname(), path=str(path), base_hash=files.digest(raw)), path.name, raw

    ref = ref or caller.environ.get("KJ_CONTEXT")
    context = await (client.context(ref) if ref else client.run(Context, "block", "origin", target))
    block = await client.run(Block, "block", "cat", context.id, target)
    if block.status not in ("done", "error"):
        raise KjError(f"block {block.id} is still {block.status}", "wait for its turn, or stop it with `kj interrupt`")
    raw = block.content.encode()
    suffix = ".md" if block.role == "model" else mimetypes.guess_extension(block.content_type) or ".txt"
    work = replace(work, context=context.label, context_id=context.id, block_id=block.id, base_hash=files.digest(raw))
    return work, f"block-{block.id}{suffix}", raw


class _Sitting:
    def __init__(self, client: Client, work: Unsaved, copy: Path, opened: bytes | None) -> None:
        self._client = client
        self._work = work
        self._copy = copy
        self._opened = opened

    async def begin(self, earlier: Unsaved | None) -> bool:
        """Returns whether there was unsaved work to go on with."""
        left = earlier.content if earlier else None
        if earlier and self._copy.exists() and self._copy.stat().st_mtime > earlier.updated_at.timestamp():
            left = self._written(earlier.base_hash)
        if earlier and left is not None and left != self._opened:
            self._work = replace(self._work, base_hash=earlier.base_hash, content=left)
        self._copy.write_bytes((self._opened or b"") if self._work.content is None else self._work.content)
        await self._keep(self._work, *[f"--replaces={earlier.id}"] if earlier else [])
        return self._work.content is not None

    async def attend(self, editor: str) -> int:
        # As git does: the shell reads $EDITOR, which may have arguments, and Ctrl+C is the editor's.
        loop = asyncio.get_running_loop()
        loop.add_signal_handler(signal.SIGINT, lambda: None)
        process = await asyncio.create_subprocess_shell(f"{editor} {shlex.quote(str(self._copy))}")
        while process.returncode is None:
            with suppress(TimeoutError):
                await asyncio.wait_for(process.wait(), _WATCH_SECONDS)
            # An editor may move the file away as it writes, and the kernel may be restarting. `finish` tries again.
            with suppress(OSError, KjError):
                await self._keep_written()
        loop.remove_signal_handler(signal.SIGINT)
        return process.returncode

    async def finish(self, code: int, force: bool, caller: Caller) -> bool:
        try:
            await self._keep_written()
        except Unreachable as error:
            raise Unreachable(
                error.message, f"your work is in {self._copy}; the same `kj edit` goes on with it"
            ) from error
        work, flags = self._work, ["--force"] * force
        if work.content is None:
            await self._drop()
        if code != 0:
            hint = "check $VISUAL and $EDITOR" if work.content is None else work.announcement
            raise KjError(f"the editor exited with {code}, so nothing was saved", hint)
        if work.content is None:
            return False
        if work.path is None:
            revised = await self._client.run(Revised, "unsaved", "save", work.id, *flags)
            if revised.waits_for_boundary:
                caller.notify("The model sees this at the next boundary: `kj context hydrate`, or a fork.")
            return True
        present = files.load(Path(work.path))
        flags += [f"--file-hash={files.digest(present)}"] * (present is not None)
        await self._client.run(type(None), "unsaved", "save", work.id, *flags)
        files.replace(Path(work.path), present, work.content)
        await self._drop()
        return True

    def _written(self, base_hash: str | None) -> bytes | None:
        """What the copy holds, or None if that is what was opened."""
        raw = self._copy.read_bytes()
        if files.digest(raw) != base_hash and self._work.block_id is not None:
            text = storable(decode(raw, "replace"))
            # Editors end the last line, which a block's text need not.
            raw = (text if (self._opened or b"").endswith(b"\n") else re.sub(r"\r?\n\Z", "", text)).encode()
        return None if files.digest(raw) == base_hash or (base_hash is None and not raw) else raw

    async def _keep_written(self) -> None:
        if (content := self._written(self._work.base_hash)) != self._work.content:
            await self._keep(replace(self._work, content=content))

    async def _keep(self, work: Unsaved, *flags: str) -> None:
        await self._client.run(type(None), "unsaved", "keep", *flags, "-", input=msgspec.json.encode(work).decode())
        self._work = work

    async def _drop(self) -> None:
        await self._client.run(Unsaved, "unsaved", "drop", self._work.id, "--confirm")
