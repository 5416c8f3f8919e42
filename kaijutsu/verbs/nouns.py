"""Finds which modules declare which verbs by reading them, since importing them all would slow every command."""

import importlib.util
import re
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

# The first word of a verb's name, and the modules that declare verbs beginning with it.
Nouns = Mapping[str, Sequence[str]]

_DECLARATION = re.compile(rb'\n(?:@verb|\w+ = alias)\(\s*"([a-z -]+)')


def nouns_in(package: str, file: str, known: Nouns | None = None) -> Nouns:
    """The known nouns, with those of the package that `file` is in."""
    found = {noun: list(modules) for noun, modules in (known or {}).items()}
    for path in sorted(Path(file).parent.glob("[a-z]*.py")):
        for noun in {name.split()[0] for name in _declared_in(path)}:
            found.setdefault(noun, []).append(f"{package}.{path.stem}")
    return dict(sorted(found.items()))


def verb_names(nouns: Nouns) -> list[str]:
    every = {module for modules in nouns.values() for module in modules}
    return sorted(name for module in every for name in _names_in(module))


def narrowed(nouns: Nouns, words: Sequence[str]) -> Nouns:
    """The first word's entry, with only the modules that declare the first two words, if any does."""
    modules, start = nouns[words[0]], [*words[:2]]
    likely = [each for each in modules if any(name.split()[:2] == start for name in _names_in(each))]
    return {words[0]: likely if likely and words[1:] else modules}


@cache
def _names_in(module: str) -> list[str]:
    spec = importlib.util.find_spec(module)
    return _declared_in(Path(spec.origin)) if spec and spec.origin else []


def _declared_in(path: Path) -> list[str]:
    return [name.decode() for name in _DECLARATION.findall(path.read_bytes())]
