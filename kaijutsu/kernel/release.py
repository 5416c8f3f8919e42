"""The SQL and rc files that this release ships, and whether a database matches them."""

import hashlib
import os
import re
from functools import cache
from pathlib import Path

from msgspec.structs import astuple

from kaijutsu import __version__
from kaijutsu.kernel.database import Database
from kaijutsu.types.errors import Code, KjError, Refusal
from kaijutsu.types.records import Release

_PACKAGE = Path(__file__).resolve().parent.parent
# A wheel carries db/ and rc/ inside the package. In a checkout they stand beside it.
SHIPPED = _PACKAGE / "_shipped" if (_PACKAGE / "_shipped").is_dir() else _PACKAGE.parent
_LARGEST_FUNCTION = 100_000


def migrations() -> dict[str, Path]:
    return {path.name.partition("_")[0]: path for path in sorted(SHIPPED.glob("db/migrations/*.sql"))}


def function_files() -> list[Path]:
    return list(map(Path, _function_files()))


def _function_files() -> list[str]:
    """Every command reads all of them, and pathlib would take five times as long over it as the reading does."""
    tiers = [tier.path for tier in os.scandir(SHIPPED / "db" / "functions") if tier.is_dir()]
    areas = [area.path for tier in tiers for area in os.scandir(tier) if area.is_dir()]
    return sorted(file.path for area in areas for file in os.scandir(area) if file.name.endswith(".sql"))


@cache
def ours() -> Release:
    digest = hashlib.sha256()
    for path in _function_files():
        descriptor = os.open(path, os.O_RDONLY)
        digest.update(os.read(descriptor, _LARGEST_FUNCTION))
        os.close(descriptor)
    return Release(__version__, max(migrations()), digest.hexdigest()[:16])


def build() -> str:
    return "-".join(astuple(ours()))


def refuse_newer(installed: Release) -> None:
    if installed.migration > ours().migration or _numbers(installed.version) > _numbers(ours().version):
        raise KjError(
            f"this kj ({_describe(ours())}) is older than its database ({_describe(installed)})", "upgrade kj"
        )


async def require_match(db: Database) -> None:
    try:
        found = await db.rows(Release, "select * from kj.release")
    except Refusal as refusal:
        if refusal.code != Code.NO_SUCH_TABLE:
            raise
        found = []
    if not found:
        raise KjError("this database has no Kaijutsu schema yet", "install it with `kj up` or `kj db migrate`")
    if found[0] != ours():
        refuse_newer(found[0])
        raise KjError(
            f"the database ({_describe(found[0])}) is older than this kj ({_describe(ours())})",
            "upgrade it with `kj up` or `kj db migrate`",
        )


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)]


def _describe(release: Release) -> str:
    return f"{release.version}, migration {release.migration}, functions {release.digest[:8]}"
