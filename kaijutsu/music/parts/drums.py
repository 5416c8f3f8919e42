"""A drummer's phrase, as a row of sixteenth-note steps for each drum."""

from kaijutsu.music.parts.sheet import Groove, Sheet

# Each row goes round for as long as the bars do, so one of two bars alternates.
_BEATS: dict[Groove, dict[str, str]] = {
    "swing": {
        "ride": "x...x.x.",
        "pedal-hat": "....x...",
        "kick": "g.......",
        "snare": "." * 14 + "g" + "." * 7 + "g" + "." * 9,
    },
    "bossa": {"hat": "x.g.", "kick": "x.....g.", "rim": "x.....x.....x.......x.....x....."},
    "waltz": {"hat": "....x...x...", "kick": "x...........", "rim": "....g...g..."},
    "funk": {"hat": "x.g.xgg.", "kick": "x..x......x.....", "snare": "....X..g.g..X..."},
    "ballad": {"hat": "x.g.", "kick": "x.........x.....", "rim": "....x..."},
    "rock": {"hat": "x.", "kick": "x.......x.x.....", "snare": "....X..."},
}
_FILL = ("snare", "snare", "high-tom", "floor-tom")


def drum_part(sheet: Sheet) -> str:
    steps, pulse = int(sheet.eighths * 2), int(sheet.pulse * 2)
    bars = [_bar(sheet, number, steps, pulse) for number in range(len(sheet.bars))]
    lines = []
    for drum in dict.fromkeys(drum for bar in bars for drum in bar):
        rows = [bar.get(drum, "").ljust(steps, ".") for bar in bars]
        if any(row.strip(".") for row in rows):
            grouped = (" ".join(row[step : step + pulse] for step in range(0, steps, pulse)) for row in rows)
            lines.append(f"{drum}: {' | '.join(grouped)} |")
    return "\n".join(lines)


def _bar(sheet: Sheet, number: int, steps: int, pulse: int) -> dict[str, str]:
    is_last = number == len(sheet.bars) - 1
    if is_last and sheet.ends_song:
        return {"crash": "x" if sheet.energy < 0 else "X", "kick": "x"}
    beat = _BEATS[sheet.groove]
    if pulse != 4:
        beat = {"hat": "x.", "kick": "x".ljust(2 * pulse, "."), "snare": ("." * pulse + "x").ljust(2 * pulse, ".")}
    start = number * steps if steps == 16 else 0
    bar = {drum: "".join(row[(start + step) % len(row)] for step in range(steps)) for drum, row in beat.items()}
    if sheet.energy > 0 and "hat" in bar:
        bar["ride"] = bar.pop("hat")
    if sheet.energy < 0:
        bar = {drum: row.replace("x", "g").replace("X", "x") for drum, row in bar.items()}
    if number == len(sheet.bars) - 1 - sheet.ends_song and sheet.closes_section and sheet.energy >= 0:
        bar = _with_fill(bar, steps, min(len(_FILL), steps // 4))
    if number == 0 and sheet.opens_section and sheet.energy >= 0:
        bar["crash"] = "x"
    return bar


def _with_fill(bar: dict[str, str], steps: int, strokes: int) -> dict[str, str]:
    """The last eighths of the bar go round the drums, and only the feet keep time."""
    start = steps - 2 * strokes
    filled = {drum: row if drum in ("kick", "pedal-hat") else row[:start] for drum, row in bar.items()}
    for stroke, drum in enumerate(_FILL[len(_FILL) - strokes :]):
        filled[drum] = filled.get(drum, "").ljust(start + 2 * stroke, ".") + "x"
    return filled
