import asyncio
import re
import shutil
import tempfile
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path
from typing import Annotated

from msgspec import Struct
from msgspec.structs import replace

from kaijutsu.client.base import Client
from kaijutsu.cluster.home import expanded
from kaijutsu.host.sound import render_wav
from kaijutsu.music.arrange import seconds_in
from kaijutsu.music.midi import write_midi
from kaijutsu.music.recording import for_reading, recording, signposts, solo
from kaijutsu.music.score import Score
from kaijutsu.music.transcribe import write_abc
from kaijutsu.music.wav_markers import add_markers
from kaijutsu.types.audio import PlacedClip
from kaijutsu.types.errors import KjError, UsageError
from kaijutsu.verbs import track as track_verbs
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Arg, Effect, Side, verb
from kaijutsu.verbs.track import First, Last, Played
from kaijutsu.verbs.transport import TrackName

_LONG_SILENCE_PHRASES = 16


class Exported(Struct, frozen=True):
    path: str
    first_phrase: int
    last_phrase: int
    notes: int
    seconds: float
    stems: list[str] = []


class _Part(Struct, frozen=True):
    """What goes in one file."""

    path: Path
    score: Score
    clips: list[PlacedClip]


def _show(done: Exported) -> str:
    phrases = f"phrases {done.first_phrase} to {done.last_phrase}"
    whole = f"wrote {done.path}: {phrases}, {done.notes} notes, {done.seconds:.1f} seconds"
    return "\n".join([whole, *(f"wrote {stem}" for stem in done.stems)])


@verb("track export", Effect.WRITE, side=Side.CALLER, show=_show)
async def export(
    caller: Caller,
    track: TrackName,
    file: Annotated[str, Arg("what to write or replace: a .mid, .abc or .wav")],
    *,
    first: First = 0,
    last: Last = None,
    stems: Annotated[bool, Arg("also write or replace a file for each player, such as song-bass.wav")] = False,
) -> Exported:
    """Write a track's score, with its sections, keys, chords, tempo and swing, and without its pauses.

    Only a .wav has the clips.
    """
    path, client = expanded(file), await caller.client()
    if (ending := path.suffix.lower()) not in (".mid", ".midi", ".abc", ".wav"):
        raise UsageError(f"cannot tell what to write from the name {file}", "end it with .mid, .abc or .wav")
    played = await client.call(track_verbs.score, track, first=first, last=last, bars=True)
    if played.clips and ending != ".wav":
        caller.notify(f"Clips are left out of a {ending} file; a .wav has them.")
        played = replace(played, clips=[])
    if not played.cells and not played.clips:
        raise KjError(f"nothing has been played there on {track}", "see `kj track score`, or play some with `kj jam`")
    played = _trimmed(caller, _with_pickups(played))

    score = recording(played.track, played.cells, played.tempos, played.bars, as_written=ending == ".abc")
    seconds, start = seconds_in(score), played.bars[0].bar * played.track.bar_beats
    clips = [PlacedClip(c.content_hash, seconds(c.beat - start), c.offset, c.length, c.gain) for c in played.clips]
    whole = _Part(path, score, clips)
    parts = [whole, *(_stems(whole) if stems else [])]
    try:
        lasts = await _write_all(client, parts, seconds(score.length))
    except OSError as error:
        problem = f"cannot write {error.filename or file}: {error.strerror}"
        raise KjError(problem, "name a file in a folder of yours") from error
    first, last = played.bars[0].phrase, played.bars[-1].phrase
    return Exported(str(path), first, last, len(score.notes), lasts, [str(part.path) for part in parts[1:]])


def _with_pickups(played: Played) -> Played:
    pickups = {pickup.cell: pickup for pickup in played.pickups}
    cells = [
        replace(cell, notes=lead.notes + cell.notes, played=lead.played + cell.played)
        if (lead := pickups.get(cell.id))
        else cell
        for cell in played.cells
    ]
    return replace(played, cells=cells)


def _trimmed(caller: Caller, played: Played) -> Played:
    """Without the bars before the first phrase that will sound and after the last. It tells of what else is lost."""
    phrase_of = {bar.bar: bar.phrase for bar in played.bars}
    clipped = {phrase_of[int(clip.beat // played.track.bar_beats)] for clip in played.clips}
    heard = {bar for bar, phrase in phrase_of.items() if phrase in clipped}
    heard.update(bar for cell in played.cells for bar in range(cell.first_bar, cell.first_bar + cell.bars))
    for before, after in pairwise(sorted({phrase_of[bar] for bar in heard})):
        # A track plays on while the kernel is down, which can be hours.
        if after - before > _LONG_SILENCE_PHRASES:
            caller.notify(
                f"Phrases {before + 1} to {after - 1} are silent; --last {before} or --first {after} leaves them out."
            )
    span = range(min(heard), max(heard) + 1)
    if any(cell.first_bar == span.start and note.onset < 0 for cell in played.cells for note in cell.notes):
        caller.notify("The pickup to the first bar is left out.")
    return replace(played, bars=[bar for bar in played.bars if bar.bar in span])


def _stems(whole: _Part) -> list[_Part]:
    players = list(dict.fromkeys(note.voice for note in whole.score.notes))
    *paths, for_clips = _beside(whole.path, [*players, "clips"])
    stems = [_Part(path, solo(whole.score, player), []) for path, player in zip(paths, players, strict=True)]
    return stems + [_Part(for_clips, solo(whole.score, ""), whole.clips)] * bool(whole.clips)


def _beside(path: Path, players: Iterable[str]) -> list[Path]:
    """A player's name may hold a slash, or differ from another's only in case."""
    names: dict[str, str] = {}
    for player in players:
        name = re.sub(r"[^\w.-]", "_", player)[:40]
        while name.casefold() in names:
            name += "_"
        names[name.casefold()] = name
    return [path.with_stem(f"{path.stem}-{name}") for name in names.values()]


async def _write_all(client: Client, parts: list[_Part], seconds: float) -> float:
    """No file is replaced until all are made. Returns how long each lasts, which is as long as the first."""
    for part in parts:
        if part.path.is_dir():
            raise KjError(f"cannot write {part.path}: it is a folder", "name another file")
    with tempfile.TemporaryDirectory(prefix="kj-export-") as folder:
        made = [Path(folder, part.path.name) for part in parts]
        for part, draft in zip(parts, made, strict=True):
            seconds = await _write(client, replace(part, path=draft), seconds)
        for part, draft in zip(parts, made, strict=True):
            await asyncio.to_thread(shutil.copyfile, draft, part.path)
    return seconds


async def _write(client: Client, part: _Part, seconds: float) -> float:
    match part.path.suffix.lower():
        case ".wav":
            seconds = (await render_wav(client.get, write_midi(part.score), part.clips, part.path, seconds)).seconds
            at = seconds_in(part.score)
            add_markers(part.path, [(at(label.onset), label.text) for label in signposts(part.score)])
        case ".abc":
            part.path.write_text(write_abc(for_reading(part.score)), encoding="utf-8")
        case _:
            part.path.write_bytes(write_midi(part.score))
    return seconds
