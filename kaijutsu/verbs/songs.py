"""Leading a song, and keeping what was good."""

from typing import Annotated

from kaijutsu.kernel import tracks
from kaijutsu.types.errors import UsageError
from kaijutsu.types.tracks import Section, Take
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Arg, Effect, verb
from kaijutsu.verbs.transport import TrackName


def show_call(section: Section) -> str:
    bar = (section.first_bar or 0) + 1
    if section.held:
        return f"{section.section} holds from bar {bar}, until the next call"
    if section.is_ending:
        return f"{section.section} from bar {bar}; the song stops after bar {bar + section.bars - 1}"
    return f"{section.section} from bar {bar}"


def present_song(form: list[Section]) -> list[Section]:
    """A track's form without the songs that ended before its last one."""
    endings = [number for number, section in enumerate(form[:-1], 1) if section.is_ending]
    return form[max(endings, default=0) :]


def show_form(form: list[Section]) -> str:
    """Each run of a section once, with the bar that it begins at. The one being played is in brackets."""
    runs: list[list[Section]] = []
    for section in form:
        if section.round == 1 or not runs:
            runs.append([])
        runs[-1].append(section)
    return ", ".join(map(_show_run, runs))


def _show_run(run: list[Section]) -> str:
    first = run[0]
    words = first.section + (" (held)" if run[-1].held else f" x{len(run)}" if run[1:] else "")
    if first.first_bar is not None:
        words += f" at {first.first_bar + 1}"
    return f"[{words}]" if any(section.state == "playing" for section in run) else words


def show_take(take: Take) -> str:
    again = f"returns at bar {(take.section_bar or 0) + 1} of {take.section}" if take.section else "repeats"
    return f"{take.player} is locked: what it played from bar {take.first_bar + 1} {again}"


@verb("track call", Effect.WRITE, show=show_call)
async def call(
    caller: Caller,
    track: TrackName,
    section: Annotated[str, Arg("next, hold, end, or a section's name", "CALL")],
    *,
    now: Annotated[bool, Arg("cut the section short, at the first phrase that nobody has been asked for")] = False,
) -> Section:
    """Call the next section of a song, hold this one, or end. It says from which bar.

    The band first finishes the time through the section that it has begun to write.
    """
    return await tracks.call(await caller.db(), track, section, now)


@verb("track lock", Effect.WRITE, show=lambda takes: "\n".join(map(show_take, takes)) or "It has no take locked now.")
async def lock(
    caller: Caller,
    track: TrackName,
    player: Annotated[str, Arg("a player, or the name that your own part has in the score", "PLAYER")],
    *,
    first: Annotated[int | None, Arg("from this phrase, counting from 0", "N", most=10**7)] = None,
    last: Annotated[int | None, Arg("up to and including this phrase", "N", most=10**7)] = None,
    off: Annotated[bool, Arg("let its takes go, so that it is asked again")] = False,
    section: Annotated[str | None, Arg("with --off, only those for this section", "NAME")] = None,
) -> list[Take]:
    """Keep what a player just played, so that it repeats, or returns with its section, with no model call."""
    if (off and (first, last) != (None, None)) or (section is not None and not off):
        raise UsageError("--first and --last choose what to lock, and --section what --off lets go", "give one kind")
    db = await caller.db()
    if off:
        return await tracks.unlock_take(db, track, player, section)
    return await tracks.lock_take(db, track, player, first, last)
