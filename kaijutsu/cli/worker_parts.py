"""What every worker is handed when it starts, since it may not import the layers above it."""

from kaijutsu.tools.commands import ShellWrapper
from kaijutsu.worker import chores
from kaijutsu.worker.chore_runner import Chore
from kaijutsu.workflows.chores import attempts, loops, lost_logs, notices, schedules
from kaijutsu.workflows.commands import launch, log

# By the name that the log and `kj doctor` give each.
CHORES: dict[str, Chore] = {
    **chores.CORE,
    "attempts": attempts.rounds,
    "loops": loops.rounds,
    "lost_logs": lost_logs.rounds,
    "notices": notices.rounds,
    "schedules": schedules.rounds,
}


SHELL_WRAPPERS: list[ShellWrapper] = [launch.WRAPPER, log.WRAPPER]
