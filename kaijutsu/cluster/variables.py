"""environment.toml: the further variables that the user wants commands to have."""

import re
import tomllib
from functools import lru_cache

from msgspec import Struct

from kaijutsu.cluster import config
from kaijutsu.cluster.home import Home
from kaijutsu.types.errors import KjError

_FILE = "environment.toml"
_FORM = 'it holds lists of names, such as stored = ["RAILS_ENV"] and secret = ["NPM_TOKEN"]'
_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
# These would change what a command means, or what kj is, behind the gate's back.
_RESERVED = re.compile(r"(KJ|BASH|LD|DYLD)_.*|BASHOPTS|SHELLOPTS|ENV|IFS|CDPATH|GLOBIGNORE|POSIXLY_CORRECT|PATH|HOME")
_SOUNDS_SECRET = re.compile(
    r"(?i)(.*_)?((API|ACCESS|SECRET|PRIVATE)?KEY|\w*(TOKEN|SECRETS?|PASSWORD|PASSWD)|PASS(PHRASE)?)(_.*)?|.*_(PAT|PWD)"
)


class Named(Struct, frozen=True):
    name: str
    is_secret: bool


def load(home: Home) -> config.InForce[Named]:
    return config.load(home, home.config / _FILE, _parse)


def in_force(home: Home) -> list[Named]:
    """Every tool call asks, so the file is read again only when it has changed."""
    try:
        status = (home.config / _FILE).stat()
    except OSError:
        return []
    return _as_of(home, status.st_ino, status.st_size, status.st_ctime_ns)


@lru_cache(maxsize=4)
def _as_of(home: Home, *_: int) -> list[Named]:
    return load(home).entries


def _parse(text: str, file: str) -> list[Named]:
    try:
        lists = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise KjError(f"{file} is not valid TOML: {error}", _FORM) from error
    for key, names in lists.items():
        if key not in ("stored", "secret") or not isinstance(names, list):
            raise KjError(f'{file}: "{key}" is not a list named stored or secret', _FORM)
    for key, names in lists.items():
        for place, name in enumerate(names, 1):
            if not (isinstance(name, str) and _NAME.fullmatch(name)):
                # It is not shown, since it may be NAME=VALUE.
                raise KjError(f"{file}: item {place} of {key} is not just a variable's name", _FORM)
            if _RESERVED.fullmatch(name):
                raise KjError(f"{file}: {name} cannot be named, since it steers bash or kj", "remove it")
            if key == "stored" and (_SOUNDS_SECRET.fullmatch(name) or name in lists.get("secret", ())):
                raise KjError(f"{file}: {name} may be secret, so it cannot be stored", "name it only under secret")
    return [Named(name, key == "secret") for key, names in lists.items() for name in names]
