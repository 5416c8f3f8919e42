"""Tracks, their players and their scores."""

from collections.abc import Mapping, Sequence
from datetime import timedelta

from msgspec import to_builtins

from kaijutsu.kernel.database import Database
from kaijutsu.types.cues import CueControl, CueNote
from kaijutsu.types.songs import Chart
from kaijutsu.types.tracks import Bar, Cell, Clip, Mended, Phrase, Pickup, Player, Section, Take, TempoMark, Track

BEAT_CHANNEL = "kj_beat"


async def every(db: Database) -> list[Track]:
    return await db.rows(Track, "select * from kj.tracks order by name")


async def find(db: Database, track: str) -> Track:
    return await db.row(Track, "select * from kj.track($1)", track)


async def exists(db: Database, track: str) -> bool:
    return await db.value(bool, "select exists (select from kj.tracks where name = $1)", track)


async def create(db: Database, track: str, bpm: float = 120, meter: str = "4/4", bars: int = 4) -> Track:
    return await db.row(Track, "select * from kj.create_track($1, $2, $3, $4)", track, bpm, meter, bars)


async def lead(
    db: Database,
    track: str,
    key: str | None,
    chords: Sequence[str] | None,
    style: str | None,
    swing: float | None = None,
) -> Track:
    return await db.row(Track, "select * from kj.set_track($1, $2, $3, $4, $5)", track, key, chords, style, swing)


async def form(db: Database, track: str) -> list[Section]:
    """Each time through each section, as played and as planned. Empty if the track has had no song."""
    return await db.rows(Section, "select * from kj.form where track = $1 order by position", track)


async def bars(db: Database, track: str, first: int, last: int) -> list[Bar]:
    """The key, chords and section of each bar from `first` to `last`, with a chart or without."""
    return await db.rows(Bar, "select * from kj.bars($1, $2, $3) order by bar", track, first, last)


async def phrases(db: Database, track: str, first: int, last: int) -> list[Phrase]:
    return await db.rows(Phrase, "select * from kj.phrases($1, $2, $3) order by phrase", track, first, last)


async def phrase_at(db: Database, track: str, beat: float) -> int:
    return await db.value(int, "select kj.phrase_at($1, $2)", track, beat)


async def next_phrase(db: Database, track: str) -> Phrase:
    """The first that nodes have time to get ready for."""
    sql = """select p.* from kj.next_bar($1) soonest, kj.phrase_at($1, soonest) n, kj.phrases($1, n, n + 1) p
        where p.beat >= soonest order by p.phrase limit 1"""
    return await db.row(Phrase, sql, track)


async def set_chart(db: Database, track: str, chart: Chart | None) -> list[Section]:
    """None leaves the song. The chart's meter and players are left to the caller."""
    sql = "select * from kj.set_chart($1, $2::jsonb - '{meter,players}'::text[])"
    return await db.rows(Section, sql, track, to_builtins(chart))


async def call(db: Database, track: str, call: str, at_once: bool = False) -> Section:
    """`call` is next, hold, end or a section's name. Returns the section that it brings or holds."""
    return await db.row(Section, "select * from kj.call_section($1, $2, $3)", track, call, at_once)


async def takes(db: Database, track: str) -> list[Take]:
    return await db.rows(Take, "select * from kj.takes where track = $1 order by player, phrase", track)


async def lock_take(db: Database, track: str, player: str, first: int | None, last: int | None) -> list[Take]:
    return await db.rows(Take, "select * from kj.lock_take($1, $2, $3, $4)", track, player, first, last)


async def unlock_take(db: Database, track: str, player: str, section: str | None) -> list[Take]:
    return await db.rows(Take, "select * from kj.unlock_take($1, $2, $3)", track, player, section)


async def play(
    db: Database, track: str, count_in: float | None = None, phrases: int | None = None, listener: str | None = None
) -> Track:
    wait = None if count_in is None else timedelta(seconds=count_in)
    return await db.row(Track, "select * from kj.play_track($1, $2, $3, $4)", track, wait, phrases, listener)


async def calling_models(db: Database) -> list[str]:
    """The tracks whose every phrase costs a model call."""
    sql = """select array(select distinct t.name from kj.tracks t join kj.players p on p.track = t.name
        where t.state = 'playing' and p.model is not null and not p.scripted and not p.muted order by 1)"""
    return await db.value(list[str], sql)


async def pause(db: Database, track: str) -> Track:
    return await db.row(Track, "select * from kj.pause_track($1)", track)


async def stop(db: Database, track: str) -> Track:
    return await db.row(Track, "select * from kj.stop_track($1)", track)


async def set_tempo(db: Database, track: str, bpm: float, at_beat: float | None = None) -> Track:
    return await db.row(Track, "select * from kj.set_tempo($1, $2, $3)", track, bpm, at_beat)


async def next_bar(db: Database, track: str) -> float:
    return await db.value(float, "select kj.next_bar($1)", track)


async def set_clock(
    db: Database, track: str, clock: str | None, port: str | None, node: str | None, metronome: bool | None
) -> Track:
    return await db.row(Track, "select * from kj.set_clock($1, $2, $3, $4, $5)", track, clock, port, node, metronome)


async def delete(db: Database, track: str) -> None:
    await db.values("select kj.delete_track($1)", track)


async def players(db: Database, track: str) -> list[Player]:
    return await db.rows(Player, "select * from kj.players where track = $1 order by id", track)


async def hold_band(db: Database, track: str) -> None:
    await db.values("select kj.hold_band($1)", track)


async def attach(
    db: Database,
    track: str,
    player: str,
    *,
    type: str = "musician",
    model: str | None = None,
    program: int | None = None,
    drums: bool | None = None,
) -> Player:
    sql = "select * from kj.attach_player($1, $2, $3, $4, $5, $6)"
    return await db.row(Player, sql, track, player, type, model, program, drums)


async def detach(db: Database, track: str, player: str) -> Track:
    return await db.row(Track, "select * from kj.detach_player($1, $2)", track, player)


async def set_player(
    db: Database,
    track: str,
    player: str,
    *,
    direction: str | None = None,
    muted: bool | None = None,
    fallback: str | None = None,
) -> Player:
    return await db.row(
        Player, "select * from kj.set_player($1, $2, $3, $4, $5)", track, player, direction, muted, fallback
    )


async def rotate(db: Database, track: str, player: str, every: int | None) -> Player:
    return await db.row(Player, "select * from kj.rotate_player($1, $2, $3)", track, player, every)


async def cells(db: Database, track: str, first: int = 0, last: int | None = None) -> list[Cell]:
    sql = "select * from kj.cells where track = $1 and phrase between $2 and coalesce($3, phrase) order by phrase, id"
    return await db.rows(Cell, sql, track, first, last)


async def pickups(db: Database, track: str, first: int, last: int | None) -> list[Pickup]:
    sql = """select c.id as cell, b.written_pickup as notes, b.pickup as played
        from kj.cells c join kj.bookings b using (track, player, phrase)
        where track = $1 and phrase between $2 and coalesce($3, phrase) and c.source = 'reply' and b.pickup <> '[]'"""
    return await db.rows(Pickup, sql, track, first, last)


async def mended(db: Database, track: str, first: int, last: int) -> list[Mended]:
    sql = """select player, phrase, repairs from kj.bookings
        where track = $1 and phrase between $2 and $3 and repairs <> '{}' order by phrase, player"""
    return await db.rows(Mended, sql, track, first, last)


async def add_phrases(
    db: Database,
    track: str,
    phrases: Sequence[tuple[int, list[CueNote], str]],
    player: str | None,
    sound: bool,
    as_played: bool | None = None,
    controls: Mapping[int, list[CueControl]] | None = None,
) -> list[Cell]:
    """Each is (number, notes, ABC), and `controls` are by number too. All of them join the score, or none."""
    whole = [(*phrase, (controls or {}).get(phrase[0], [])) for phrase in phrases]
    sql = """select cell.* from jsonb_array_elements($2) p,
        kj.add_phrase($1, p -> 1, p ->> 2, (p ->> 0)::bigint, $3, $4, null, $5, p -> 3) cell"""
    return await db.rows(Cell, sql, track, whole, player, sound, as_played)


async def clips(db: Database, track: str) -> list[Clip]:
    return await db.rows(Clip, "select * from kj.clips where track = $1 order by beat", track)


async def tempo_marks(db: Database, track: str) -> list[TempoMark]:
    return await db.rows(TempoMark, "select * from kj.tempo_marks where track = $1 order by beat", track)


async def due(db: Database) -> list[int]:
    return await db.values("select kj_worker.due_tracks()")


async def conduct(db: Database, track: int, worker: str) -> float:
    """Returns the seconds until this worker should next look at the track."""
    return await db.value(float, "select kj_worker.conduct($1, $2)", track, worker)
