"""What import-linter cannot see: imports by string, and circles within a package."""

import ast
import graphlib
import re
import tomllib

import pytest

from tests.support.sources import ROOT, sources

CONTRACTS = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]["contracts"]
[LAYERS] = [contract["layers"] for contract in CONTRACTS if contract.get("containers") == ["kaijutsu"]]
IMPORTERS = {"import_module", "__import__", "resolve_name", "run_module", "run_path", "spec_from_file_location"}
# The one import whose target is not written out: a verb's module is imported when the verb is named.
FINDS_VERBS = ("kaijutsu.verbs.parse", "module")


def height(module):
    package, layer, *_ = [*module.split("."), None]
    if package != "kaijutsu":
        return 1
    return -LAYERS.index(layer) if layer in LAYERS else -len(LAYERS)


def name_of(node):
    return getattr(node, "attr", None) or getattr(node, "id", None)


def dynamic_targets(tree):
    """The argument that follows each importer, whether that is called or handed to something like `to_thread`."""
    seen = set()
    for call in (node for node in ast.walk(tree) if isinstance(node, ast.Call)):
        for before, target in zip([call.func, *call.args], call.args, strict=False):
            if name_of(before) in IMPORTERS:
                seen.add(before)
                yield ast.unparse(target)
    for node in ast.walk(tree):
        is_renamed = isinstance(node, ast.alias) and node.name in IMPORTERS and node.asname
        if is_renamed or (name_of(node) in IMPORTERS and node not in seen):
            yield "something unknown"


def may_import(module, target):
    if written := re.fullmatch(r"'(\w[\w.]*)'", target):
        return not written[1].startswith("kaijutsu") or height(written[1]) <= height(module)
    is_own_child = module != "kaijutsu.__init__" and target.startswith("f'{__name__}.")
    return is_own_child or (module, target) == FINDS_VERBS


def test_no_module_imports_a_higher_layer_by_a_string():
    found = [(module, target) for module, tree in sources().items() for target in dynamic_targets(tree)]
    assert FINDS_VERBS in found
    refused = [each for each in found if not may_import(*each)]
    assert not refused, "write out a name that is in no higher layer, or pass it down from kaijutsu/cli/"


@pytest.mark.parametrize(
    ("source", "is_allowed"),
    [
        ('importlib.import_module("kaijutsu.host.bash")', True),
        ('import_module(f"{__name__}.{kind}")', True),
        ('importlib.import_module("kaijutsu.workflows.commands")', False),
        ('asyncio.to_thread(importlib.import_module, "kaijutsu.cli.main")', False),
        ('__import__("kaijutsu_api")', False),
        ('import_module("..workflows", __package__)', False),
        ("import_module(_PACKAGE)", False),
        ("import_module(name=chosen)", False),
        ("from importlib import import_module as load", False),
    ],
)
def test_an_import_by_string_passes_only_if_it_plainly_goes_down(source, is_allowed):
    [target] = dynamic_targets(ast.parse(source))
    assert may_import("kaijutsu.tools.shell", target) == is_allowed


def imported_by(tree, modules):
    """Inside functions and under TYPE_CHECKING too."""
    for node in ast.walk(tree):
        match node:
            case ast.Import(names):
                yield from (each.name for each in names)
            case ast.ImportFrom(package, names, level):
                assert not level, "imports are absolute"
                yield from (whole if (whole := f"{package}.{each.name}") in modules else package for each in names)
    yield from (target.strip("'") for target in dynamic_targets(tree))


def test_no_modules_import_each_other_in_a_circle():
    trees = {module.removesuffix(".__init__"): tree for module, tree in sources().items()}
    graph = {module: set(imported_by(tree, trees)) - {module} for module, tree in trees.items()}
    assert "kaijutsu.kernel.otlp" in graph["kaijutsu.kernel.telemetry"]
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        pytest.fail(" imports ".join(reversed(error.args[1])))
