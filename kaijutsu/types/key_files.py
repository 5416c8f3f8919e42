"""Which files are taken to hold a secret, by name alone. No backup or promoted artefact keeps a copy of one."""

import re
from pathlib import PurePath

_NAME = re.compile(r"(?i)\.env(\..*)?|.*\.(key|pem|token|env)|id_\w+|\.netrc|\.pgpass|\.npmrc|credentials(\.toml)?")


def is_key_file(path: str | PurePath) -> bool:
    return bool(_NAME.fullmatch(PurePath(path).name))
