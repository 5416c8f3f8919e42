"""The command's standard streams. Nothing that a user or a model wrote reaches them unescaped."""

import io
import os
import signal
import sys
from pathlib import Path

from kaijutsu.types.calls import Display, Failure, Table, Verbatim
from kaijutsu.types.errors import KjError
from kaijutsu.types.text import decode, visible

# Four times a block's limit, so that the kernel is the one to refuse whatever is near it.
_MOST_INPUT = 64 * 1024 * 1024


def prepare() -> None:
    # A stream that was closed would give its descriptor to the next file or connection that is opened.
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, Path(os.devnull).open(mode))  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def is_interactive() -> bool:
    """Whether a person is at a terminal that can be drawn on."""
    return os.isatty(0) and sys.stdout.isatty() and os.environ.get("TERM") != "dumb"


def notify(text: str) -> None:
    print(visible(text), file=sys.stderr, flush=True)


def complain(error: KjError | Failure) -> None:
    """A verb whose own output says why it failed gives no message."""
    if error.message:
        notify(f"kj: {error.message}" + (f"\nhint: {error.hint}" if error.hint else ""))


def read_input() -> str:
    # asyncio would put off a Ctrl+C until this read had ended.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        raw = sys.stdin.buffer.read(_MOST_INPUT + 1)
    finally:
        signal.signal(signal.SIGINT, handler)
    if len(raw) > _MOST_INPUT:
        raise KjError("the input is far over the 16 MiB that a block holds", "keep it in a file and give the path")
    return decode(raw, "replace") if raw else ""


def show(display: Display) -> None:
    if isinstance(display, Verbatim):
        if sys.stdout.isatty() and display.is_diff:
            _colour(display.text)
        elif sys.stdout.isatty():
            show(display.text.removesuffix("\n"))
        else:
            sys.stdout.buffer.write(display.text.encode())
    elif isinstance(display, str):
        # A verb that served a protocol on standard output has nothing to show, and may have closed it.
        if not display:
            return
        print(visible(display))
    elif not display.rows:
        notify(display.if_empty)
    elif sys.stdout.isatty():
        _draw(display)
    else:
        for row in (display.columns, *display.rows):
            print("\t".join(visible(value).replace("\t", "\\t").replace("\n", "\\n") for value in row))
    sys.stdout.flush()


def _colour(diff: str) -> None:
    import rich.console
    from rich.syntax import Syntax

    coloured = Syntax("", "diff", theme="ansi_dark").highlight(visible(diff))
    rich.console.Console(soft_wrap=True).print(coloured, end="")


def _draw(table: Table) -> None:
    import rich.console
    import rich.table
    from rich.text import Text

    # A sentence is too wide for a column, so a gist goes on a line of its own, in the gap that is left under its row.
    has_gists = table.columns[-1] == "gist"
    count = len(table.columns) - has_gists
    drawn = rich.table.Table(box=None, pad_edge=False, padding=(0, 1, has_gists, 1))
    for column in table.columns[:count]:
        drawn.add_column(column.upper(), overflow="fold", no_wrap=column == "id")
    for row in table.rows:
        drawn.add_row(*(Text(visible(value)) for value in row[:count]))
    console = rich.console.Console()
    if not has_gists:
        console.print(drawn)
        return
    gists = iter(["-", *(row[-1] for row in table.rows)])
    for line in [*console.render_lines(drawn, pad=False), []]:
        if (text := Text.assemble(*((piece.text, piece.style or "") for piece in line))).plain.strip():
            console.print(text)
        elif (gist := next(gists, "-")) != "-":
            console.print(Text(f"    {visible(gist)}", "dim"), no_wrap=True, overflow="ellipsis")
