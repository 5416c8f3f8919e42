"""Finding a chart, and seeing how it is read."""

import sys
from contextlib import nullcontext
from importlib.resources import files
from pathlib import Path
from typing import Annotated

from kaijutsu.cluster.home import expanded
from kaijutsu.music.charts.read import LARGEST_CHART, read_chart
from kaijutsu.music.charts.write import in_key, write_chart
from kaijutsu.types.errors import KjError
from kaijutsu.types.songs import Chart
from kaijutsu.types.text import UNICODE_OR_WINDOWS, decode
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Arg, Effect, Side, verb
from kaijutsu.verbs.reading import open_file

SHIPPED = ("blues", "bossa", "waltz")


def chart_from(given: str) -> Chart:
    """The kernel opens no file of the caller's, so it is given a chart's own text, or the name of one that ships."""
    if given in SHIPPED:
        return read_chart(_shipped(given))
    if not set(given) & set("\n\r|[:"):
        raise KjError(f"no chart called {given[:80]} ships", f"use {', '.join(SHIPPED)}, or a file: --chart - < FILE")
    return read_chart(given)


def open_chart(file: str) -> tuple[Chart, str]:
    """A chart on this machine, or one that ships, and its text."""
    if file in SHIPPED and not Path(file).is_file():
        text = _shipped(file)
    elif file != "-" and not expanded(file).exists():
        raise KjError(f"there is no chart {file}", f"name a file, or one that ships: {', '.join(SHIPPED)}")
    else:
        with nullcontext(sys.stdin.buffer) if file == "-" else open_file(file) as opened:
            text = decode(opened.read(4 * LARGEST_CHART + 4), "replace", UNICODE_OR_WINDOWS)
    try:
        return read_chart(text), text
    except KjError as error:
        raise KjError(f"{file}: {error.message}", error.hint) from None


def _shipped(name: str) -> str:
    return (files("kaijutsu.music.charts") / "shipped" / f"{name}.chart").read_text("utf-8")


@verb("track chart", Effect.READ, side=Side.CALLER, show=write_chart)
async def chart(
    caller: Caller,
    file: Annotated[str, Arg('a chart, or blues, bossa or waltz; "-" reads standard input')],
    *,
    key: Annotated[str | None, Arg("transpose it", "KEY")] = None,
) -> Chart:
    """Check a chart, and write it out as it is understood. It needs no kernel."""
    read, _ = open_chart(file)
    return read if key is None else in_key(read, key)
