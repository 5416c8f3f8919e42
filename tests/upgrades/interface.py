"""Lists what programs may rely on: verbs, routes and public Python names, each with its parameters.

`make interface` saves the list at a release. To save a past release's, put its tree first on PYTHONPATH.
"""

import ast
import importlib
import importlib.util
import inspect
import json
import re
from pathlib import Path
from typing import Literal, get_args, get_origin

from kaijutsu.cli.main import NOUNS
from kaijutsu.kernel import release
from kaijutsu.verbs.parse import flags_of, type_of, verbs_of
from kaijutsu_api.app import create_app

SAVED = Path(__file__).with_name("interfaces")
_PACKAGES = ("kaijutsu", "kaijutsu_api", "kaijutsu_audio")
_GONE = object()

# A parameter is saved as a word. One given by position starts with its place, as in "0:context", and one that may be
# left out ends in "?". Other words, such as "async" and "--format=json?", say what else a caller may count on.


def _word(name, is_optional, place=None):
    return ("" if place is None else f"{place}:") + name + "?" * bool(is_optional)


def verbs():
    return {f"kj {verb.name}": _verb_words(verb) for noun in NOUNS for verb in verbs_of(NOUNS, noun)}


def _verb_words(verb):
    named = {flag: p for flag, p in flags_of(verb).items() if p.kind is p.KEYWORD_ONLY}
    placed = [p for p in verb.parameters if p.kind is not p.KEYWORD_ONLY]
    words = [_word(p.name, p.default is not p.empty, place) for place, p in enumerate(placed)]
    words += [_word(flag, p.default is not p.empty) for flag, p in named.items()]
    for name, parameter in (named | {p.name: p for p in placed}).items():
        if get_origin(declared := type_of(parameter)) is Literal:
            words += [f"{name}={choice}?" for choice in get_args(declared)]
    return words + ["--confirm?"] * verb.may_destroy


def routes():
    app = create_app("postgresql://")
    described = app.openapi_schema.to_schema()
    found = {
        f"{method} {re.sub(r':[a-z]+}', '}', route.path)}": []
        for route in app.routes
        for method in sorted(route.methods or ["WEBSOCKET"])
    }
    for path, operations in described["paths"].items():
        for method, operation in operations.items():
            words = [_word(f"{p['in']}.{p['name']}", not p.get("required")) for p in operation.get("parameters", [])]
            body = operation.get("requestBody", {}).get("content", {}).get("application/json", {}).get("schema", {})
            body = described["components"]["schemas"].get(body.get("$ref", "").rpartition("/")[2], body)
            words += [_word(f"body.{n}", n not in body.get("required", [])) for n in body.get("properties", [])]
            found[f"{method.upper()} {path}"] = words
    return found


def python_names():
    """What each module defines. What it merely imports belongs to another module, unless it is a package."""
    names = []
    for package in _PACKAGES:
        root = Path(importlib.util.find_spec(package).origin).parent
        for path in sorted(root.rglob("*.py")):
            parts = path.relative_to(root.parent).with_suffix("").parts
            parts = parts[:-1] if path.stem == "__init__" else parts
            if all(map(_is_public, parts)):
                module, body = ".".join(parts), ast.parse(path.read_bytes()).body
                names += [module, *(f"{module}:{name}" for name in _defined(body, path.stem == "__init__"))]
    return {name: words for name in names if (words := python_words(name)) is not None}


def _is_public(name):
    return not name.startswith("_") or re.fullmatch("__(a?(enter|exit|iter|next)|call|len|version)__", name)


def _defined(body, counts_imports=False):
    for statement in body:
        match statement:
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.AnnAssign(ast.Name(name)):
                names = [name]
            case ast.ClassDef(name):
                names = [name, *(f"{name}.{member}" for member in _defined(statement.body))]
            case ast.Assign(targets):
                names = [node.id for target in targets for node in ast.walk(target) if isinstance(node, ast.Name)]
            case ast.ImportFrom(module, aliases) if counts_imports and module.startswith(_PACKAGES):
                names = [alias.asname or alias.name for alias in aliases]
            case _:
                names = []
        yield from (name for name in names if all(map(_is_public, name.split("."))))


def python_words(name):
    """Of "module" or "module:Class.member". None if it cannot be imported."""
    module, _, path = name.partition(":")
    try:
        found = importlib.import_module(module)
    except ModuleNotFoundError as error:
        if error.name.startswith(_PACKAGES):
            return None
        raise
    for part in filter(None, path.split(".")):
        is_field = any(part in vars(base).get("__annotations__", ()) for base in getattr(found, "__mro__", ()))
        if (found := getattr(found, part, None if is_field else _GONE)) is _GONE:
            return None
    is_ours = str(getattr(found, "__module__", "")).startswith(_PACKAGES)
    if not is_ours or not (inspect.isclass(found) or inspect.isroutine(found)):
        return []
    # Enums and protocols take their signatures from the standard library, in which they differ between versions.
    if inspect.isclass(found) and (hasattr(found, "__members__") or getattr(found, "_is_protocol", False)):
        return []
    try:
        parameters = inspect.signature(found).parameters.values()
    except ValueError:
        return []
    words = []
    for place, p in enumerate(parameters):
        if p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD):
            words.append("*?" if p.kind is p.VAR_POSITIONAL else "**?")
        else:
            words.append(_word(p.name, p.default is not p.empty, None if p.kind is p.KEYWORD_ONLY else place))
    return words + ["async"] * inspect.iscoroutinefunction(found)


def breaks(released, today):
    """What would stop a program written for the first list from working with the second."""
    found = []
    for name, old in released.items():
        if (new := today.get(name)) is None:
            found.append(f"{name} is gone")
            continue
        lost = [word for word in old if not any(_serves(word, other) for other in new)]
        needed = [word for word in new if not word.endswith("?") and not any(_serves(other, word) for other in old)]
        if lost or needed:
            found.append(f"{name} took ({', '.join(old)}) and now takes ({', '.join(new)})")
    return found


def _serves(old, new):
    """A parameter may become optional, and one given by name may gain a place."""
    return any(word in (old, f"{old}?") for word in (new, re.sub(r"^\d+:", "", new)))


def save():
    entries = sorted((verbs() | routes() | python_names()).items())
    lines = ",\n".join(f"{json.dumps(name)}: {json.dumps(words)}" for name, words in entries)
    SAVED.mkdir(exist_ok=True)
    path = SAVED / f"{release.ours().migration}.json"
    if path.exists():
        # Two releases can share a schema version, and the earlier one's promises still hold.
        path = path.with_stem(f"{path.stem}-{len(list(SAVED.glob(f'{path.stem}*'))) + 1}")
    path.write_text(f"{{\n{lines}\n}}\n")
    print(f"saved {path.name}, {len(entries)} names")


if __name__ == "__main__":
    save()
