"""What a check may need that a copy of the project does not have, since git ignores it."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from kaijutsu.checkpoints import set_up, settings
from kaijutsu.checkpoints.survey import open_file
from kaijutsu.cluster.home import Home
from kaijutsu.host.listing import rule_lines
from kaijutsu.host.workspace import within

_INSTALLED = (".venv", "venv", "node_modules")
# setuptools writes a finder that maps each package to its folder.
_MAPPING = re.compile(r"(?m)^MAPPING\b.*")


def import_paths(folder: Path, environment: Mapping[str, str]) -> list[str]:
    """The project's folders that Python imports from by their whole path, as after an editable install.

    An attempt that did so would test the original files. With its own copies first on PYTHONPATH, it does not.
    """
    prefixes = [environment.get(name) for name in ("VIRTUAL_ENV", "CONDA_PREFIX")]
    prefixes += [str(Path(entry).parent) for entry in environment.get("PATH", "").split(os.pathsep)]
    prefixes += [str(folder / name) for name in _INSTALLED[:2]]
    found = environment.get("PYTHONPATH", "").split(os.pathsep)
    for prefix in dict.fromkeys(prefix for prefix in prefixes if prefix and prefix.startswith("/")):
        with suppress(OSError):
            for packages in sorted(Path(prefix).glob("lib/python3*/site-packages")):
                found += [line.strip() for file in sorted(packages.glob("*.pth")) for line in _read(file).splitlines()]
                for file in sorted(packages.glob("__editable__*finder.py")):
                    mapped = re.findall(r": '(/[^']+)'", "".join(_MAPPING.findall(_read(file))))
                    found += [str(Path(path).parent) for path in mapped]
    real = (os.path.realpath(path) for path in found if path.startswith("/"))
    names = (str(Path(path).relative_to(folder)) for path in real if within(path, str(folder)))
    return list(dict.fromkeys("" if name == "." else name for name in names if name.split("/")[0] not in _INSTALLED))


def _read(file: Path) -> str:
    with suppress(OSError), open_file(file) as opened:
        return os.fsdecode(opened.read(65536) or b"")
    return ""


def caveats(home: Home, folder: Path, paths: list[str]) -> list[str]:
    told = []
    included = "".join(rule_lines(folder, ".worktreeinclude"))
    missing = [name for name in (".venv", "node_modules") if (folder / name).is_dir() and name not in included]
    if missing and not set_up.command_for(settings.in_force(home), folder):
        told.append(
            f"The attempts get no copy of {' or '.join(missing)}, but the programs on your PATH work there. "
            "If the check needs more, name it in .worktreeinclude."
        )
    if paths:
        named = ", ".join(path or "." for path in paths)
        told.append(f"Python imports from this folder ({named}), so each attempt has its own copy first on PYTHONPATH.")
    return told
