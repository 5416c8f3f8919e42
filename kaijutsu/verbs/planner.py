"""The released names of what is now in `kaijutsu.host.planner` and `kaijutsu.verbs.effects`."""

from collections.abc import Iterable, Mapping

from kaijutsu.cluster.home import Home
from kaijutsu.host import planner
from kaijutsu.host.planner import load_policy as load_policy
from kaijutsu.types.plans import Plan
from kaijutsu.verbs.effects import kj_verb as kj_verb


def plan_command(
    home: Home, source: str, cwd: str, environment: Mapping[str, str], folders: Iterable[str] = ()
) -> Plan:
    return planner.plan_command(kj_verb, home, source, cwd, environment, folders)
