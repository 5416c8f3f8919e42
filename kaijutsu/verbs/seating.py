from pathlib import Path
from typing import Annotated

from msgspec.structs import replace

from kaijutsu.kernel import backends, tracks
from kaijutsu.kernel.database import Database
from kaijutsu.music.charts.read import USUAL_BAND
from kaijutsu.types.errors import KjError, UsageError
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Arg, Effect, ModelRef, verb
from kaijutsu.verbs.track import (
    Band,
    ChartText,
    Chords,
    Key,
    Style,
    Swing,
    Tempo,
    band_of,
    set_sheet,
    show_band,
    song_from,
)
from kaijutsu.verbs.transport import TrackName, restore_type, seat_player

_BACKEND = "kj-jam"
BY_RULE = f"{_BACKEND}/script"
_SCRIPT = Path(__file__).with_suffix(".toml")

Players = Annotated[str | None, Arg("who to seat; the chart's, or drums,bass,piano on an empty track", "NAME,...")]
Scripted = Annotated[bool, Arg("seat scripted players even if a model is configured")]
Meter = Annotated[str | None, Arg("of a new track; 4/4 unless given", "N/N")]
Bars = Annotated[int | None, Arg("the bars in a new track's phrase; 4 unless given", "N", least=1, most=32)]


@verb("track seat", Effect.WRITE, show=show_band)
async def seat(
    caller: Caller,
    track: TrackName,
    *,
    players: Players = None,
    model: ModelRef = None,
    scripted: Scripted = False,
    create: Annotated[bool, Arg("make the track if there is none")] = False,
    meter: Meter = None,
    bars: Bars = None,
    tempo: Tempo = None,
    key: Key = None,
    chords: Chords = None,
    style: Style = None,
    swing: Swing = None,
    chart: ChartText = None,
) -> Band:
    """Seat a band on a track, beside any players that it has. With no model configured, they are scripted."""
    if scripted and model:
        raise UsageError("--scripted and --model each choose who plays", "give one of them")
    named = [name.strip() for name in players.split(",")] if players is not None else []
    song = None if chart is None else song_from(chart, key, chords)
    if song:
        named = named or list(song.players)
        meter = meter or song.meter
        song = replace(song, meter=song.meter or meter)

    async def set_up(db: Database) -> Band:
        if is_new := create and not await tracks.exists(db, track):
            await tracks.create(db, track, tempo or 120, "4/4" if meter is None else meter, bars or 4)
        await tracks.hold_band(db, track)
        found = await tracks.find(db, track)
        if not is_new and (meter not in (None, found.meter) or bars not in (None, found.bars)):
            raise KjError(
                f"{track} has {found.bars} bars of {found.meter} to a phrase, and that never changes",
                "name a new track: kj jam NAME",
            )
        for name in dict.fromkeys([*found.players, *named]) or USUAL_BAND:
            await _seat_one(db, track, name, model, scripted)
        await set_sheet(db, track, key, chords, style, None if is_new and not song else tempo, swing, song)
        restore_type(caller, "musician")
        return await band_of(db, track)

    return await (await caller.db()).atomically(set_up)


async def _seat_one(db: Database, track: str, name: str, model: str | None, scripted: bool) -> None:
    player = await seat_player(db, track, name, None, model)
    if player.model == BY_RULE and not (model or scripted):
        # A model may have been configured since.
        player = await tracks.attach(db, track, name, model="")
    if scripted or player.model is None:
        await backends.store(db, _BACKEND, "scripted", script=str(_SCRIPT))
        await tracks.attach(db, track, name, model=BY_RULE)
