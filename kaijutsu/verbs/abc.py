import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

from msgspec import Struct

from kaijutsu.cluster.home import expanded
from kaijutsu.music.abc import choose, decode_abc, read_book
from kaijutsu.music.check import warnings
from kaijutsu.music.errors import AbcError
from kaijutsu.music.midi import write_midi
from kaijutsu.music.perform import perform
from kaijutsu.music.score import Note, Program, Score, Tempo
from kaijutsu.music.written import Tune, Unreadable
from kaijutsu.types.calls import Table
from kaijutsu.types.errors import Exit, KjError, UsageError
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import LARGEST_ID, Arg, Effect, Side, Unfinished, verb
from kaijutsu.verbs.display import table
from kaijutsu.verbs.reading import open_file

LARGEST_FILE = 16 * 2**20

File = Annotated[str, Arg('a tune, a book of tunes or a bare phrase; "-" reads standard input')]
Number = Annotated[int | None, Arg("only the tune with this X: number", "N", most=LARGEST_ID)]


class Problem(Struct, frozen=True):
    line: int
    column: int
    message: str
    hint: str | None


class Played(Struct, frozen=True):
    number: int | None
    title: str
    notes: list[Note]
    length: float
    programs: list[Program]
    tempos: list[Tempo]
    warnings: list[str]
    error: Problem | None


class Checked(Struct, frozen=True):
    number: int | None
    title: str
    notes: int
    length: float
    warnings: list[str]
    error: Problem | None


class Written(Struct, frozen=True):
    path: str
    number: int | None
    title: str
    notes: int


def _book(file: str) -> list[Tune | Unreadable]:
    with nullcontext(sys.stdin.buffer) if file == "-" else open_file(file) as opened:
        raw = opened.read(LARGEST_FILE + 1)
    if len(raw) > LARGEST_FILE:
        raise KjError(f"{file} is larger than {LARGEST_FILE >> 20} MiB", "split the book up")
    if "\0" in (text := decode_abc(raw)):
        raise KjError(f"{file} is not text", "name an ABC file, saved as UTF-8")
    return read_book(text)


def _played(tune: Tune | Unreadable) -> Played:
    score, doubts, problem = Score([], 0), [], None
    try:
        readable = choose([tune])
        score, doubts = perform(readable), warnings(readable)
    except AbcError as error:
        problem = Problem(error.line, error.column, error.message, error.hint)
    return Played(tune.number, tune.title, score.notes, score.length, score.programs, score.tempos, doubts, problem)


def _tunes(file: str, number: int | None) -> list[Tune | Unreadable]:
    book = _book(file)
    return book if number is None else [choose(book, number)]


def _judge(tunes: list[Played] | list[Checked]) -> Unfinished | None:
    if not (problems := [tune.error for tune in tunes if tune.error]):
        return None
    count = f"{len(problems)} of {len(tunes)} tunes cannot be read; the first at " if tunes[1:] else ""
    return Unfinished(Exit.FAILED, count + problems[0].message, problems[0].hint)


def _notes_table(tunes: list[Played]) -> Table:
    rows = [
        (
            tune.number,
            note.voice,
            f"{note.onset:.9g}",
            f"{note.length:.6g}",
            note.pitch,
            note.velocity,
            note.channel,
        )
        for tune in tunes
        for note in tune.notes
    ]
    return table(["tune", "voice", "onset", "length", "pitch", "velocity", "channel"], rows, "No notes.")


def _report(tunes: list[Checked]) -> str:
    lines = []
    for tune in tunes:
        name = " ".join(filter(None, ["" if tune.number is None else f"X:{tune.number}", tune.title])) or "The tune"
        lines.append(
            f"{name}: " + ("unreadable" if tune.error else f"{tune.notes} notes over {tune.length:g} quarter notes")
        )
        lines += [f"  error: {tune.error.message}"] if tune.error else [f"  warning: {text}" for text in tune.warnings]
    return "\n".join(lines)


def _warn(caller: Caller, tune: Tune | Unreadable) -> None:
    """Only of what was left out. `kj abc check` has the rest."""
    for place, message in tune.warnings if isinstance(tune, Tune) else []:
        caller.notify(place.say(message))


@verb("abc notes", Effect.READ, side=Side.CALLER, show=_notes_table, judge=_judge)
async def notes(caller: Caller, file: File, *, tune: Number = None) -> list[Played]:
    """List the notes of each ABC tune as it is played, in quarter notes. It needs no kernel."""
    tunes = _tunes(file, tune)
    for found in tunes:
        _warn(caller, found)
    return [_played(found) for found in tunes]


@verb("abc check", Effect.READ, side=Side.CALLER, show=_report, judge=_judge)
async def check(caller: Caller, file: File, *, tune: Number = None) -> list[Checked]:
    """Find the errors and likely slips in ABC tunes, by line and column.

    It exits with 1 if a tune cannot be read. Warnings, such as a bar of the wrong length, do not fail it.
    """
    played = map(_played, _tunes(file, tune))
    return [Checked(one.number, one.title, len(one.notes), one.length, one.warnings, one.error) for one in played]


@verb("abc midi", Effect.WRITE, side=Side.CALLER, show=lambda made: f"wrote {made.notes} notes to {made.path}")
async def midi(
    caller: Caller,
    file: File,
    *,
    tune: Annotated[int | None, Arg("its X: number, where the file has several", "N", most=LARGEST_ID)] = None,
    output: Annotated[
        str | None, Arg("write or replace this; otherwise a new .mid beside FILE", "FILE", also=("-o",))
    ] = None,
) -> Written:
    """Write an ABC tune as a Standard MIDI File, with a track for each voice."""
    if file == "-" and output is None:
        raise UsageError("a tune from standard input has no name to give its MIDI file", "add --output FILE")
    book = _tunes(file, tune)
    if book[1:]:
        raise UsageError(f"{file} has {len(book)} tunes", "choose one with --tune N; `kj abc check` lists them")
    chosen = choose(book)
    _warn(caller, chosen)
    score, source = perform(chosen), expanded(file)
    path = expanded(output) if output else source.with_name(f"{source.stem}{'' if tune is None else f'-{tune}'}.mid")
    _save(write_midi(score), path, source, may_replace=bool(output))
    return Written(str(path), chosen.number, chosen.title, len(score.notes))


def _save(content: bytes, path: Path, source: Path, *, may_replace: bool) -> None:
    if path.exists() and source.exists() and path.samefile(source):
        raise UsageError(f"{path} is the tune itself", "give --output another name")
    try:
        with path.open("wb" if may_replace else "xb") as opened:
            opened.write(content)
    except FileExistsError as error:
        raise KjError(f"{path} already exists", f"replace it with --output {path}") from error
    except OSError as error:
        raise KjError(f"cannot write {path}: {error.strerror}", "give --output a path in a folder of yours") from error
