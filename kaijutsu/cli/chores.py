"""Every chore that a worker runs, by the name that the log and `kj doctor` give it."""

from kaijutsu.worker import chores
from kaijutsu.worker.chore_runner import Chore
from kaijutsu.workflows.chores import loops, lost_logs, notices

CHORES: dict[str, Chore] = {
    **chores.CORE,
    "loops": loops.rounds,
    "lost_logs": lost_logs.rounds,
    "notices": notices.rounds,
}
