"""Reads the bindings file: the shipped one, with whatever a person's own changes."""

import difflib
import os
import re
import tomllib
from collections.abc import Iterable
from itertools import permutations
from pathlib import Path
from typing import Any

from msgspec import Struct
from prompt_toolkit.keys import ALL_KEYS, KEY_ALIASES

from kaijutsu.cluster import config
from kaijutsu.types.errors import KjError

SHIPPED = Path(__file__).with_suffix(".toml")
_SECTIONS = ("chat", "ask", "menu")
_MODIFIERS = {"ctrl": "ctrl", "control": "ctrl", "c": "ctrl", "alt": "alt", "meta": "alt", "m": "alt"}
_MODIFIERS |= {"option": "alt", "shift": "shift", "s": "shift"}
_NAMES = {"esc": "escape", "return": "enter", "del": "delete", "pgup": "pageup", "pgdn": "pagedown"}


class Chord(Struct, frozen=True):
    # As people write it, and as prompt_toolkit does.
    name: str
    keys: tuple[str, ...]

    @property
    def word(self) -> str | None:
        """The text that these keys write, if they all write some."""
        return "".join(self.keys) if all(len(key) == 1 for key in self.keys) else None


class Bindings(Struct, frozen=True):
    editing: str
    prefix: Chord
    bell: bool
    chords: dict[str, dict[str, list[Chord]]]

    def name(self, action: str, section: str = "chat") -> str:
        return next((chord.name for chord in self.chords[section][action]), "(no key)")

    def has(self, action: str) -> bool:
        return bool(self.chords["chat"][action])

    def answer(self, typed: str) -> str | None:
        """The action of [ask] that a whole line names: by its key, by its own name, or as yes or no."""
        words = {chord.word: action for action, chords in self.chords["ask"].items() for chord in chords if chord.word}
        names = {action: action for action in words.values()}
        names |= {name: action for name, action in (("yes", "once"), ("no", "deny")) if words.get(name[0]) == action}
        bare = typed.strip(" ")
        return words.get(typed) or words.get(bare) or (names | words).get(bare.lower())

    def as_toml(self) -> str:
        lines = [f'editing = "{self.editing}"', f"prefix = {_quoted(self.prefix.name)}", f"bell = {self.bell}".lower()]
        for section, actions in self.chords.items():
            lines += ["", f"[{section}]"]
            for action, chords in actions.items():
                names = [["prefix" if key == self.prefix.name else key for key in c.name.split()] for c in chords]
                lines.append(f"{action} = [{', '.join(_quoted(' '.join(name)) for name in names)}]")
        return "\n".join(lines) + "\n"


def load(path: Path) -> Bindings:
    """A file that is absent changes nothing."""
    try:
        own = tomllib.loads(config.read(path)) if os.path.lexists(path) else {}
        return _merged(tomllib.loads(SHIPPED.read_text()), own)
    except ValueError as error:
        raise KjError(f"{path}: {error}", "mend it, or move it away and see `kj chat --keys`") from error


def _merged(shipped: dict[str, Any], own: dict[str, Any]) -> Bindings:
    _require_known(own, shipped, "setting")
    editing, prefix, bell = ((shipped | own)[name] for name in ("editing", "prefix", "bell"))
    editing = str(editing).strip().lower().replace("vim", "vi")
    if editing not in ("vi", "emacs"):
        raise ValueError(f'editing is "{editing}", and must be "vi" or "emacs"')
    if not isinstance(bell, bool):
        raise ValueError("bell must be true or false, without quotes")
    if not isinstance(prefix, str) or len(_joined(prefix).split()) != 1:
        raise ValueError('prefix must be one key, such as "ctrl+b"')
    leader = _key(_joined(prefix).strip())
    chords = {name: _section(name, shipped[name], own.get(name, {}), leader) for name in _SECTIONS}
    for section, action in (("chat", "send"), ("chat", "quit"), ("ask", "later"), ("menu", "close")):
        if not chords[section][action]:
            raise ValueError(f"{action} has no key left; give it one in [{section}]")
    return Bindings(editing, leader, bell, chords)


def _section(name: str, shipped: dict[str, Any], own: object, prefix: Chord) -> dict[str, list[Chord]]:
    if not isinstance(own, dict):
        raise ValueError(f"{name} must be a section, [{name}]")
    _require_known(own, shipped, f"action in [{name}]")
    chosen = {action: _chords(action, value, prefix) for action, value in own.items()}
    taken = [(action, chord) for action, chords in chosen.items() for chord in chords]
    for (action, chord), (other, rival) in permutations(taken, 2):
        if action != other and _clash(chord, rival):
            raise ValueError(f'"{chord.name}" for {action} is in the way of "{rival.name}" for {other}')
    # A key that a person has given to one action, or made the prefix, is taken from the action that shipped with it.
    bound = {
        action: chosen[action]
        if action in chosen
        else [
            chord
            for chord in _chords(action, value, prefix)
            if chord.keys != prefix.keys and not any(_clash(chord, rival) for _, rival in taken)
        ]
        for action, value in shipped.items()
    }
    for action, chords in bound.items():
        for chord in chords:
            if name != "ask" and len(chord.keys[0]) == 1:
                raise ValueError(f'"{chord.name}" for {action} would keep you from typing that character')
    return bound


def _clash(one: Chord, other: Chord) -> bool:
    # Escape alone is told by the pause after it, so it is not in the way of alt+enter or of Escape twice.
    if ("escape",) in (one.keys, other.keys):
        return one.keys == other.keys
    return all(a == b for a, b in zip(one.keys, other.keys, strict=False))


def _chords(action: str, value: object, prefix: Chord) -> list[Chord]:
    chords = []
    for written in value if isinstance(value, list) else [value]:
        if not isinstance(written, str) or not written.split():
            raise ValueError(f'{action} must be a key in quotes, such as "ctrl+t", a list of them, or []')
        keys = [prefix if word.lower() == "prefix" else _key(word) for word in _joined(written).split()]
        chords.append(Chord(" ".join(key.name for key in keys), tuple(part for key in keys for part in key.keys)))
    return chords


def _joined(written: str) -> str:
    return re.sub(r"(?i)\b(ctrl|control|alt|meta|shift) *\+ *", r"\1+", written)


def _key(written: str) -> Chord:
    """One keystroke, written as ctrl+a, Ctrl-A, C-a or ^A."""
    *before, key = re.split(r"(?<=\w)[+-](?=.)", re.sub(r"^\^(?=.)", "ctrl+", written))
    held = {_MODIFIERS.get(word.lower(), "?") for word in before}
    key = _NAMES.get(key.lower(), key.lower()) if len(key) > 1 or "ctrl" in held else key
    name = "".join(f"{word}+" for word in ("ctrl", "alt", "shift") if word in held) + key
    code = "c-" * ("ctrl" in held) + "s-" * ("shift" in held) + key
    code = " " if code == "space" else KEY_ALIASES.get(code, code)
    if "?" in held or not (code in ALL_KEYS or len(code) == 1) or (code.startswith("<") and code != "<"):
        raise ValueError(f'"{written}" is not a key that a terminal sends; write it like "ctrl+t", "alt+n" or "f2"')
    return Chord(name, ("escape", code) if "alt" in held else (code,))


def _require_known(given: Iterable[str], known: dict[str, Any], what: str) -> None:
    for name in given:
        if name not in known:
            close = difflib.get_close_matches(name.lower(), known, n=1)
            choices = f'did you mean "{close[0]}"?' if close else f"there are {', '.join(known)}"
            raise ValueError(f'"{name}" is no {what}; {choices}')


def _quoted(text: str) -> str:
    return '"' + re.sub(r'(["\\])', r"\\\1", text) + '"'
