"""A chart in another key, and as text that reads back the same."""

from collections.abc import Mapping

from msgspec.structs import replace

from kaijutsu.music.charts.values import STRAIGHT
from kaijutsu.music.chords import read_key, transposed
from kaijutsu.types.errors import KjError
from kaijutsu.types.songs import Chart, ChartSection, Step


def in_key(chart: Chart, key: str) -> Chart:
    """A bare tonic, such as D, keeps the chart's mode."""
    old, new = read_key(chart.key), read_key(key)
    mode = old.name.removeprefix(old.tonic)
    if new.mode != old.mode and len(key.strip()) > len(new.tonic):
        raise KjError(f"a chart in {old.name} cannot be moved to {new.name}", f"keep its mode: {new.tonic}{mode}")
    if new.tonic == old.tonic:
        return chart
    sections = [
        replace(
            section,
            key=section.key and transposed(section.key, old, new),
            chords=[transposed(bar, old, new) for bar in section.chords],
        )
        for section in chart.sections
    ]
    return replace(chart, key=new.tonic + mode, sections=sections)


def write_swing(swing: float) -> str:
    return "straight" if swing == STRAIGHT else f"{swing * 100:.3g}%"


def write_chart(chart: Chart) -> str:
    song = {
        "title": chart.title,
        "key": chart.key,
        "meter": chart.meter,
        "tempo": f"{chart.tempo:g}" if chart.tempo else None,
        "swing": write_swing(chart.swing),
        "style": chart.style,
        "players": ", ".join(chart.players),
        "order": ", ".join(map(_step, chart.order)),
    }
    return "\n\n".join("\n".join(lines) for lines in [_settings(song), *map(_section, chart.sections)])


def _settings(settings: Mapping[str, str | None]) -> list[str]:
    return [f"{name}: {value}" for name, value in settings.items() if value]


def _step(step: Step) -> str:
    return step.section + (" hold" if step.hold else f" x{step.times}" if step.times > 1 else "")


def _section(section: ChartSection) -> list[str]:
    own = {
        "key": section.key,
        "swing": write_swing(section.swing) if section.swing else None,
        "players": None if section.players is None else ", ".join(section.players) or "nobody",
        "direction": section.direction,
    }
    rows = [f"| {' | '.join(section.chords[bar : bar + 4])} |" for bar in range(0, len(section.chords), 4)]
    length = f"{section.bars} bar" if section.bars == 1 else f"{section.bars} bars"
    return [f"[{section.name}] {length}", *_settings(own), *_settings(section.directions), *rows]
