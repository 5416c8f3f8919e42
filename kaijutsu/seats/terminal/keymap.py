"""When each key applies."""

from collections.abc import Callable
from functools import partial

from prompt_toolkit.filters import Condition, Filter, has_completions, is_searching, vi_mode, vi_navigation_mode
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent

from kaijutsu.seats.terminal.kit import Kit
from kaijutsu.seats.terminal.menus import Menu
from kaijutsu.types.records import Ask

_ON_THE_DRAFT = ("send", "newline", "complete", "editor", "line_start")


def bind(bound: KeyBindings, kit: Kit, has_command: Filter, act: Callable[[str], None]) -> None:
    """`act` is given the name of an action. `has_command` holds while a typed command runs."""
    overlay, session = kit.overlay, kit.session
    composing = Condition(lambda: overlay.shown is None) & ~is_searching
    is_empty = Condition(lambda: not kit.screen.app.current_buffer.text)
    has_turn = Condition(lambda: bool(session.visit and session.visit.turn))
    awaits_answer = Condition(lambda: bool(session.visit and session.visit.ask))
    when = {
        "chat": ~is_searching,
        "ask": Condition(lambda: isinstance(overlay.shown, Ask)),
        "menu": Condition(lambda: isinstance(overlay.shown, Menu)),
    }

    only = dict.fromkeys(_ON_THE_DRAFT, composing)
    only["send"] |= when["ask"]
    only["newline"] |= Condition(lambda: overlay.answering() is not None)
    only["rewind"] = composing & is_empty & ~has_command & ~has_turn
    # Escape also puts an ask off, and one press too many must not withdraw it. In vi it ends the typing of a draft.
    only["stop"] = composing & ~has_completions & (has_command | (has_turn & ~awaits_answer)) & (is_empty | ~vi_mode)
    only["plan"] = composing & ~has_completions
    only["paste"] = composing & ~vi_navigation_mode

    closes_completions = composing & has_completions & ~vi_mode
    bound.add("escape", filter=closes_completions)(lambda event: event.current_buffer.cancel_completion())
    kit.screen.escape_acts = only["stop"] | closes_completions

    # An Escape that came just too late to stop a turn must not swallow the first character of a command.
    for mark in "/:":
        bound.add("escape", mark, filter=composing & is_empty & ~vi_mode)(
            lambda event: event.current_buffer.insert_text(event.data)
        )

    def press(action: str, _: KeyPressEvent) -> None:
        act(action)

    for section, chords in kit.keys.chords.items():
        for action, chord in [(name, chord) for name in chords for chord in chords[name]]:
            applies = only.get(action, when[section])
            # Once there is text, these keys edit it, as in a shell. Escape still leaves a card.
            if chord.keys == ("c-d",) or (section == "ask" and (action, chord.keys) != ("later", ("escape",))):
                applies &= is_empty
            # A key that writes a character is read from the card's field, once the line is sent.
            if not chord.word:
                bound.add(*chord.keys, filter=applies)(partial(press, action))
            if chord.keys == ("escape", "escape"):
                _bind_second_escape(bound, applies, partial(press, action))


def _bind_second_escape(bound: KeyBindings, applies: Filter, act: Callable[[KeyPressEvent], None]) -> None:
    """With vi's keys the first Escape has acted at once, so the second comes alone."""

    @bound.add("escape", filter=applies & vi_navigation_mode)
    def second(event: KeyPressEvent) -> None:
        if [press.key for press in event.previous_key_sequence] == ["escape"]:
            act(event)
