"""Takes up what a restore had written before it was cut off, so that the two are recorded as one."""

from collections.abc import Sequence

from kaijutsu.checkpoints import disk, reversal, writing
from kaijutsu.types.checkpoints import ABSENT, Change, State


def resume(cut_off: Sequence[Change], changes: Sequence[Change]) -> tuple[list[Change], list[Change]]:
    """What to write, and what to record. `cut_off` is all that earlier tries meant to write, oldest first."""
    writing.clear_up_after(cut_off)
    written = {change.path: change for change in changes}
    recorded = dict(written)
    for path, tries in reversal.by_path(cut_off).items():
        start, meant = tries[0].before, tries[-1].after
        now = written[path].before if path in written else disk.present(path, reversal.LARGEST)[0]
        if now == start or not any(_could_leave(each, now) for each in tries):
            continue
        if path not in written and now.is_folder and meant.is_folder and now != meant:
            written[path] = Change(path, now, meant)
        recorded[path] = Change(path, start, written[path].after if path in written else now)
    return list(written.values()), list(recorded.values())


def _could_leave(change: Change, state: State) -> bool:
    if state == State(writing.UNFINISHED):
        return change.before.is_folder or change.after.is_folder
    return state == change.after or (state == ABSENT and change.before.is_folder != change.after.is_folder)
