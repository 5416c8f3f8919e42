import os
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Struct

from kaijutsu.host import files
from kaijutsu.types.errors import KjError
from kaijutsu.types.text import storable
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Arg, Effect, Side, verb

_NEXT = {
    "claude": "Run `kj up`, and start Claude Code afresh. Its conversations will be in `kj context list`.",
    "codex": "Run `kj up`, start Codex afresh, and trust the new hooks with /hooks.",
    "zed": "In Zed's agent panel, start a thread with Kaijutsu.",
}


class Connected(Struct, frozen=True):
    path: str
    state: Literal["shown", "merged", "unchanged"]
    # What is wanted there, as a file of its own.
    settings: str


def _show(found: list[Connected]) -> str:
    said = {"shown": "{path}:\n{settings}", "merged": "merged into {path}", "unchanged": "{path} has it already"}
    return "\n".join(said[file.state].format(path=file.path, settings=file.settings) for file in found).rstrip()


def _require_writable(path: Path) -> None:
    folder = next(parent for parent in path.parents if parent.exists())
    if not os.access(folder, os.W_OK) or (path.exists() and not path.stat().st_mode & 0o222):
        raise KjError(
            f"cannot merge into {path}: it or its folder is read-only",
            "nothing was changed; mend that, or leave out --merge and paste it in",
        )


@verb("connect", lambda given: Effect.WRITE if given["merge"] else Effect.READ, side=Side.CALLER, show=_show)
async def connect(
    caller: Caller,
    program: Annotated[Literal["claude", "codex", "zed"], Arg("the program to connect")],
    *,
    merge: Annotated[bool, Arg("add it to the program's own files, leaving all else in them as it is")] = False,
) -> list[Connected]:
    """Print the settings that seat Claude Code, Codex or Zed at this kernel, or merge them into its own."""
    # Imported late, since listing the verbs imports this module.
    from kaijutsu.seats.settings import programs
    from kaijutsu.seats.settings.merging import merged

    if caller.url:
        await caller.client()  # It refuses an address that holds a password, before that is written anywhere.
    needs = programs.needs(program, programs.Kj.here(caller.environ), caller.environ)
    # All are worked out before any is written.
    before = {path: files.load(path) for path in needs if merge}
    after = {path: merged(path, raw or b"", needs[path]) for path, raw in before.items()}
    for path, raw in before.items():
        if after[path] != raw:
            _require_writable(path.resolve())
    files.replace_all({path.resolve(): (raw, after[path]) for path, raw in before.items()})
    found = []
    for path, wanted in needs.items():
        alone = storable(merged(path, b"", wanted).decode(errors="replace"))
        is_changed = merge and after[path] != before[path]
        found.append(
            Connected(storable(str(path)), "merged" if is_changed else "unchanged" if merge else "shown", alone)
        )
    for name in filter(caller.environ.get, programs.SECRETS):
        caller.notify(f"{name} is left out, being a secret: export it where {program} starts.")
    caller.notify(_NEXT[program] if merge else f"`kj connect {program} --merge` adds this for you.")
    return found
