"""What takes the draft's place for a moment: the ask card, its two follow-ups, and the picker."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial

from rich.text import Text

from kaijutsu.seats.question import Choice
from kaijutsu.seats.terminal.band import span
from kaijutsu.seats.terminal.bindings import Bindings
from kaijutsu.seats.terminal.compose import is_command
from kaijutsu.seats.terminal.ink import ACCENT, BAD, GOOD, QUIET, URGENT, Lines, clip, ink, wrap
from kaijutsu.seats.terminal.overview import Overview, seat_of
from kaijutsu.seats.terminal.slash_menu import is_own_command
from kaijutsu.types.records import LIVE_STATES, Ask, Context
from kaijutsu.verbs import stakes
from kaijutsu.verbs.ledger import families, passed_on

_NEEDS = {"asks": ("◆ asks", URGENT), "failed": ("✗ failed", BAD), "finished": ("✓ finished", GOOD)}
_SCOPES = {
    "session": "in this context",
    "schedule": "in this schedule",
    "project": "in this folder",
    "always": "everywhere",
}


@dataclass
class Row:
    key: object
    text: Text
    choose: Callable[[], object]
    # Said in full under the menu while the row is selected.
    about: str = ""


@dataclass
class Menu:
    """`rows` is given what has been typed. The selection follows its row when the rows change under it."""

    title: Text
    rows: Callable[[str], list[Row]]
    # The hint in its field.
    placeholder: str | None = None
    # The ask that it answers, without which it closes.
    ask: Ask | None = None
    _selected: object = None
    # Without a field, whatever is typed closes it and goes to the draft.
    has_field: bool = True

    def selected(self, typed: str) -> Row | None:
        rows = self.rows(typed)
        return rows[self._place(rows)] if rows else None

    def move(self, typed: str, by: int) -> None:
        if rows := self.rows(typed):
            self._selected = rows[(self._place(rows) + by) % len(rows)].key

    def lines(self, typed: str, width: int, most: int) -> Lines:
        rows = self.rows(typed)
        place = self._place(rows)
        start = max(0, min(place - most // 2, len(rows) - most))
        count = f"  {place + 1} of {len(rows)}" if len(rows) > most else "" if rows else "  nothing matches"
        lines = [ink(self.title, (count, QUIET))]
        for number, row in enumerate(rows[start : start + most], start):
            if row.text:
                lines.append(ink(("▸ " if number == place else "  ", ACCENT), row.text))
                lines[-1].stylize("bold" if number == place else "")
        about = rows[place].about.replace("\n", "\\n") if rows else ""
        return [clip(line, width) for line in lines] + (wrap(ink((about, URGENT)), width, "  ") if about else [])

    def _place(self, rows: list[Row]) -> int:
        place = next((number for number, row in enumerate(rows) if row.key == self._selected), 0)
        self._selected = rows[place].key if rows else None
        return place


def card(ask: Ask, keys: Bindings, width: int, typed: str = "", most: int = 12) -> Lines:
    """The whole ask has been printed above, and may have scrolled away. What it would destroy is said again here."""
    send, offered = keys.name("send"), {name: chords[0] for name, chords in keys.chords["ask"].items() if chords}
    if typed.strip() and not keys.answer(typed):
        effect = "runs this" if is_command(typed) or is_own_command(typed) else "denies, and tells the model this"
        choices = ink(
            (send, f"bold {URGENT}"), f" {effect}", (f" · {keys.name('interrupt')} moves it to the draft", QUIET)
        )
    else:
        choices = Text("  ").join(
            # A no-break space keeps each key with its word.
            ink((chord.name, f"bold {URGENT}"), f"\N{NO-BREAK SPACE}{action}")
            for action, chord in offered.items()
            if ask.offers or action != "always"
        )
        if any(chord.word for chord in offered.values()):
            choices.append(f"  then\N{NO-BREAK SPACE}{send}", QUIET)
    question = ink(("◆ Allow? ", f"bold {URGENT}"), ask.source[:2000])
    return [clip(question, width), *_at_stake(ask, width, most), *wrap(choices, width, "  ")]


def _at_stake(ask: Ask, width: int, most: int) -> Lines:
    said = [(f"! {line}", f"bold {BAD}") for line in stakes.destruction(ask)]
    said += [(preview.summary, f"bold {BAD}" if preview.is_destructive else "") for preview in ask.previews]
    said += [(passed_on(referral), URGENT) for referral in ask.referrals[-1:]]
    lines = [
        line
        for words, style in said[: most + 1]
        for line in wrap(ink((words[: most * width].replace("\n", "\\n"), style)), width, "  ", "    ")
    ]
    return lines if len(lines) <= most else [*lines[: most - 1], ink(("  … and more, printed above", f"bold {BAD}"))]


def remembering(ask: Ask, decide: Callable[[Choice], object]) -> Menu:
    what = {False: "exactly this", True: ", ".join(f"`{prefix} …`" for prefix in families(ask))}
    offers = [
        Row(
            (offer.remember, offer.family),
            ink(what[offer.family], (f" · {_SCOPES[offer.remember]}", QUIET)),
            partial(decide, Choice("allow", offer.remember, offer.family)),
            offer.words,
        )
        for offer in ask.offers
    ]

    def rows(typed: str) -> list[Row]:
        return [_denial(typed, decide, ink("deny, and tell the model this"))] if typed else offers

    return Menu(_question("Allow and remember", ask), rows, "Enter allows; or say why not", ask)


def denying(ask: Ask, decide: Callable[[Choice], object]) -> Menu:
    hint = "Say why, or what to do instead; Enter denies"
    return Menu(_question("Deny", ask), lambda typed: [_denial(typed, decide, Text())], hint, ask)


def _denial(typed: str, decide: Callable[[Choice], object], text: Text) -> Row:
    return Row("deny", text, partial(decide, Choice("deny", reason=typed.strip() or None)))


def picker(
    overview: Overview, here: str | None, go: Callable[[str], object], width: int, folder: str | None = None
) -> Menu:
    """With a folder, it lists only the other contexts there, and says what each is about."""

    def is_wanted(context: Context, words: list[str]) -> bool:
        text = f"{context.label} {context.gist or ''}" if folder else context.label
        is_near = not folder or (context.cwd == folder and context.id != here)
        return is_near and all(word in text.lower() for word in words)

    def rows(typed: str) -> list[Row]:
        found = [context for context in overview.by_need() if is_wanted(context, typed.lower().split())][:200]
        margin = min(width // 2, max((ink(context.label).cell_len for context in found), default=0))
        return [
            Row(c.id, _context(overview, c, c.id == here, margin, c.gist if folder else c.cwd), partial(go, c.id))
            for c in found
        ]

    menu = Menu(
        ink(("Other contexts of this folder" if folder else "Contexts", "bold")),
        rows,
        "Type to filter; Enter goes, Esc closes",
    )
    # Nobody opens it to stay where they are.
    if (first := menu.selected("")) and first.key == here:
        menu.move("", 1)
    return menu


def _question(verb: str, ask: Ask) -> Text:
    return ink((f"◆ {verb}? ", f"bold {URGENT}"), stakes.headline(ask))


def _context(overview: Overview, context: Context, is_here: bool, margin: int, about: str | None) -> Text:
    label = ink((context.label, ACCENT if is_here else ""))
    label.truncate(margin, overflow="ellipsis", pad=True)
    is_live = context.turn_state in LIVE_STATES
    resting = (f"● {context.turn_state}", ACCENT) if is_live else ("", "")
    words, style = _NEEDS.get(overview.need(context.id) or "", resting)
    age = span((datetime.now(UTC) - context.active_at).total_seconds()).split()[0]
    about = next((stakes.headline(ask) for ask in overview.asks if ask.context_id == context.id), about or "")
    seat = seat_of(context)
    mark = "  " if seat is None else f"{seat} "
    return ink((mark, QUIET), label, "  ", (words.ljust(10), style), (f" {age:>4}  {about[:500]}", QUIET))
