"""What a fork's folder started with, and what has been applied from it. It lies beside that folder."""

import msgspec
from msgspec import Struct

from kaijutsu.checkpoints import survey
from kaijutsu.cluster.bounded import MIB, read_stream
from kaijutsu.host.worktrees import Place
from kaijutsu.types.checkpoints import State
from kaijutsu.types.errors import KjError

_LARGEST = 256 * MIB


class Applied(Struct, frozen=True):
    """One file's part in one apply."""

    # The child's.
    taken: State
    # The parent's before it, if it changed that.
    replaced: State | None = None


class Manifest(Struct, frozen=True):
    # By name. None for a worktree that started from a commit.
    start: dict[str, State] | None = None
    applied: dict[str, list[Applied]] = {}

    def standing(self, name: str, now: State) -> list[Applied]:
        """A file that is back as it was before an apply, as after a rewind, has not had that one or any later."""
        steps = self.applied.get(name, [])
        return steps[: next((n for n, step in enumerate(steps) if step.replaced == now), len(steps))]


def read(place: Place) -> Manifest:
    """A model can write there, so nothing in it may lead out of the folder."""
    try:
        with survey.open_file(place.manifest) as file:
            found = msgspec.json.decode(read_stream(file, _LARGEST), type=Manifest)
    except FileNotFoundError:
        return Manifest()
    except (OSError, msgspec.DecodeError) as error:
        raise _damaged(place, str(error)) from error
    for name in (*(found.start or ()), *found.applied):
        if not survey.is_name(name):
            raise _damaged(place, f"it names {name!r}")
    return found


def _damaged(place: Place, how: str) -> KjError:
    hint = (
        f"`kj diff` still has the work; delete that file, and `kj worktree remove --force` can discard {place.folder}"
    )
    return KjError(f"{place.manifest} is damaged: {how}", hint)


def write(place: Place, manifest: Manifest) -> None:
    aside = place.manifest.with_suffix(".new")
    aside.unlink(missing_ok=True)
    try:
        with aside.open("xb") as file:
            file.write(msgspec.json.encode(manifest))
        aside.replace(place.manifest)
    finally:
        aside.unlink(missing_ok=True)
