"""The lines of the band that only inform: what is in flight, and the status."""

import time

from rich.text import Text

from kaijutsu.seats.terminal import entries
from kaijutsu.seats.terminal.bindings import Bindings
from kaijutsu.seats.terminal.ink import ACCENT, BAD, GOOD, MARK, QUIET, URGENT, Lines, clip, ink, wrap
from kaijutsu.seats.terminal.overview import Overview, seat_of
from kaijutsu.seats.terminal.visit import Visit
from kaijutsu.verbs.context import Described, model_of
from kaijutsu.verbs.money import cost_of

_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
_OUTPUT_LINES = 5

HELP = {
    "send": "send",
    "newline": "new line",
    "stop": "stop now",
    "interrupt": "stop after this step; again, stop now",
    "plan": "plan mode, on or off",
    "paste": "attach the picture on the clipboard",
    "answer": "answer an ask, here or wherever one waits",
    "expand": "show all of what was shortened",
    "editor": "write the draft in $EDITOR",
    "picker": "pick a context",
    "next": "next context",
    "previous": "previous context",
    "last": "the context you came from",
    "seat_0": "go to seat 0, and so on to 9",
    "seat": "give this context a seat, or free it",
    "new": "new context",
    "fork": "fork this context",
    "rewind": "go back to a prompt, or fork from it",
    "line_start": "start of the line",
    "suspend": "suspend",
    "quit": "leave; turns go on without you",
}
_TYPED = {
    "/": "the menu of commands; /help lists them",
    ":VERB": 'any kj verb; "." is this context, and may be left out',
    ":!COMMAND": "run it here, and show the model",
    ":go CONTEXT": "go there",
    ":diff, :rewind": "see what this context changed; go back to a prompt",
    "@FILE": "attach it; Tab completes",
}
_CHORDS = {"picker": "pick", "next": "next", "previous": "previous", "seat_0": "seats", "answer": "answer"}
_CHORDS |= {"new": "new", "fork": "fork", "quit": "leave", "help": "keys"}


def in_flight(visit: Visit, width: int) -> Lines:
    """What is arriving, drawn as it will be printed."""
    lines, block = list(visit.scroll.live), visit.scroll.in_flight()
    if block and block.kind == "thinking" and (thought := " ".join(block.content[-2000:].split())):
        tail = wrap(ink((thought, "dim italic")), width - 2)[-2:]
        lines += [Text(), *(ink(("  " if number else "∴ ", QUIET), line) for number, line in enumerate(tail))]
    elif block and block.kind == "tool_result":
        heading = [Text(), ink(("● ", QUIET), entries.title(visit.scroll.call_of(block)))]
        lines += heading * (not visit.scroll.was_asked(block)) + last_output(block.content)
    for prompt in visit.scroll.held_prompts()[-3:]:
        lines += [Text(), ink((MARK + prompt.content[:500], QUIET))]
    return [clip(line, width) for line in lines]


def last_output(output: str) -> Lines:
    lines = output[-4000:].rstrip().split("\n")[-_OUTPUT_LINES:] if output.strip() else []
    return [ink("  ", (line.rstrip("\r").rpartition("\r")[2], QUIET)) for line in lines]


def activity(visit: Visit, me: str, keys: Bindings) -> Text:
    if visit.ask and visit.ask.reviewer == me:
        return ink(("◆ Waiting for your answer", URGENT), (f" · {keys.name('answer')}", QUIET))
    if visit.ask:
        return ink((f"◆ Waiting for {visit.ask.reviewer} to answer", URGENT))
    if visit.is_stopping:
        return busy("Stopping after this step", visit.began, f"{keys.name('interrupt')} again stops now")
    block = visit.scroll.in_flight()
    doing = {"thinking": "Thinking", "text": "Writing", "tool_result": "Running"}.get(block.kind if block else "")
    waiting = {"queued": "Queued", "waiting": "Waiting for another turn"}.get(visit.state, "Working")
    return busy(doing or waiting, visit.began, how_to_stop(keys))


def how_to_stop(keys: Bindings) -> str:
    """With vi's keys, Escape may be busy ending an insertion."""
    return f"{keys.name('stop' if keys.has('stop') and keys.editing != 'vi' else 'interrupt')} stops"


def busy(doing: str, began: float, hint: str) -> Text:
    lasted = time.monotonic() - began
    return ink((_SPINNER[int(lasted * 8) % len(_SPINNER)], ACCENT), f" {doing}", (f" · {span(lasted)} · {hint}", QUIET))


def span(seconds: float) -> str:
    for unit, size in (("d", 86400), ("h", 3600)):
        if seconds >= size:
            return f"{seconds // size:.0f}{unit}"
    return f"{seconds // 60:.0f}m {seconds % 60 // 1:02.0f}s" if seconds >= 60 else f"{max(0, seconds) // 1:.0f}s"


def status(me: str, info: Described | str | None, overview: Overview, width: int, will_plan: bool = False) -> Lines:
    """Who and where, then the figures, then who needs attention. A context that is yet to be made has only a model."""
    if not isinstance(info, Described):
        model = ink((_short(info, width), QUIET) if info else ("no model", URGENT))
        mode = [ink(("plan mode", GOOD))] if will_plan else []
        return _flowed([ink((me, QUIET)), ink(("new context", ACCENT)), model, *mode, *_needs(overview, None)], width)
    seat = seat_of(info)
    others = sorted({a.character for a in overview.attached if a.context_id == info.id} - {me})
    parts = [
        ink((me + (f" with {', '.join(others)}" if others else ""), QUIET)),
        ink((info.label if seat is None else f"{seat}:{info.label}", ACCENT)),
        ink((_short(model_of(info), width), QUIET)),
    ]
    modes = {"plan mode": info.planning, "sandbox": info.sandbox, info.state: info.state != "open"}
    parts += [ink((mode, GOOD)) for mode, holds in modes.items() if holds]
    if info.window_used and info.context_window:
        full = info.window_used / info.context_window
        parts.append(ink((f"{full:.0%} full", URGENT if full >= 0.75 else QUIET)))
    elif info.window_used:
        parts.append(ink((f"{info.window_used:,} tokens", QUIET)))
    if info.cache_share is not None:
        parts.append(ink((f"{info.cache_share:.0%} cached", QUIET)))
    if info.tokens or info.unpriced_calls:
        cost = cost_of(info.cost, info.known_cost, info.unpriced_calls)
        parts.append(ink(("cost unknown" if cost == "unknown" else cost, QUIET)))
    return _flowed(parts + _needs(overview, info.id), width)


def chord_hints(keys: Bindings, width: int) -> Lines:
    """What may follow the prefix."""
    hints = []
    for action, word in _CHORDS.items():
        names = [chord.name.split() for chord in keys.chords["chat"][action]]
        if key := next((name[1] for name in names if name[1:] and name[0] == keys.prefix.name), None):
            hints.append(ink(("0-9" if key == "0" else key, ACCENT), (f" {word}", QUIET)))
    return _flowed(hints, width, "  ")


def help_page(keys: Bindings, width: int) -> Lines:
    rows = {", ".join(chord.name for chord in keys.chords["chat"][action]): about for action, about in HELP.items()}
    rows = {key: about for key, about in (rows | _TYPED).items() if key}
    margin = min(max(map(len, rows)) + 2, width // 2)
    return [
        line for key, about in rows.items() for line in wrap(ink(about), width, ink((f"{key} ".ljust(margin), ACCENT)))
    ]


def _short(model: str, width: int) -> str:
    return model.rpartition("/")[2] if width < 120 else model


def _needs(overview: Overview, here: str | None) -> Lines:
    asks, unread = len(overview.asks), [overview.need(id) for id in overview.unread() if id != here]
    counts = {
        "ask" if asks == 1 else "asks": (asks, f"bold {URGENT}"),
        "failed": (unread.count("failed"), BAD),
        "finished": (unread.count("finished"), GOOD),
    }
    return [ink((f"{count} {what}", style)) for what, (count, style) in counts.items() if count]


def _flowed(parts: Lines, width: int, between: str = " · ") -> Lines:
    lines: Lines = []
    for part in parts:
        if lines and lines[-1].cell_len + len(between) + part.cell_len <= width:
            lines[-1] = ink(lines[-1], (between, QUIET), part)
        else:
            lines.append(clip(ink("  ", part), width))
    return lines
