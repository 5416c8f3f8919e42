import ast
from functools import cache
from pathlib import Path

ROOT = Path(__file__).parents[2]
_PACKAGES = (ROOT / "kaijutsu", ROOT / "api/kaijutsu_api", ROOT / "audio/kaijutsu_audio")


@cache
def sources():
    """The syntax tree of each of the product's modules, by its name. A package's own is named "PACKAGE.__init__"."""
    return {
        ".".join(path.relative_to(package.parent).with_suffix("").parts): ast.parse(path.read_bytes())
        for package in _PACKAGES
        for path in sorted(package.rglob("*.py"))
    }
