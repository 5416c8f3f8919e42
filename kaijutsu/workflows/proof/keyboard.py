"""Gives each character beyond ASCII a key of its own, in a layout's further groups.

xdotool would borrow one key for each in turn, which loses capitals and is misread by any program that is busy.
"""

from collections.abc import Iterator

_KEYS = [f"A{row}{n:02}" for row, length in zip("EDCB", (10, 10, 9, 7), strict=True) for n in range(1, length + 1)]
# With and without Shift, in each group but the first.
_ROOM = len(_KEYS) * 2 * 3


def stretches(text: str, held: str) -> Iterator[tuple[str, str]]:
    """Each piece of a text, with the characters that need keys for it. Those `held` keep theirs while there is room."""
    start = 0
    for place, character in enumerate(text):
        if character.isascii() or character in held:
            continue
        if len(held) == _ROOM:
            yield text[start:place], held
            start, held = place, ""
        held += character
    yield text[start:], held


def keymap(held: str) -> str:
    """For xkbcomp."""
    keys = []
    for place in range(0, len(held), 2):
        group, key = divmod(place // 2, len(_KEYS))
        symbols = ", ".join(f"U{ord(character):04X}" for character in held[place : place + 2])
        name = f"Group{group + 2}"
        keys.append(f'key <{_KEYS[key]}> {{ type[{name}] = "TWO_LEVEL", symbols[{name}] = [{symbols}] }};')
    return f"""xkb_keymap {{
        xkb_keycodes {{ include "evdev" }}; xkb_types {{ include "complete" }}; xkb_compat {{ include "complete" }};
        xkb_symbols {{ include "pc+us+inet(evdev)" {" ".join(keys)} }};
    }};"""
