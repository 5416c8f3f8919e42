"""Short fault runs. `make faults` is the long one."""

import json
import subprocess
import sys

import pytest

from kaijutsu.kernel.release import SHIPPED
from tests.faults import checker
from tests.faults.databases import DEBIAN_POSTGRES, PGBOUNCER
from tests.faults.injector import WEIGHTS

pytestmark = pytest.mark.slow


def fault_run(*words, temporary):
    command = ["env", f"TMPDIR={temporary}", sys.executable, "-m", "tests.faults", "--json", "--clients=12", *words]
    ran = subprocess.run(command, cwd=SHIPPED, stdout=subprocess.PIPE)
    report = json.loads(ran.stdout)
    assert ran.returncode == bool(report["violations"])
    return report


def test_every_kind_of_fault_breaks_no_promise(tmp_path):
    report = fault_run("--faults=30", "--approvals=200", temporary=tmp_path)
    assert report["violations"] == {}
    assert report["faults"].keys() == {"all", *WEIGHTS}
    assert report["work"]["scheduled runs"] > 0 and report["work"]["due times skipped"] > 0
    assert report["work"]["approved actions"] >= 200 and report["work"]["of which outcome unknown"] > 0
    assert report["work"]["of which through an MCP server"] > 0 and report["work"]["phrases played"] > 0
    assert report["work"]["of which children with a job"] > 0
    assert report["work"]["of which with a sure author"] > 0 and report["work"]["checkpoints that failed"] == 0
    assert report["work"]["attempts checked"] > 0 and report["work"]["reads that ran together"] > 0


@pytest.mark.skipif(not (PGBOUNCER and DEBIAN_POSTGRES.exists()), reason="needs Debian's pgbouncer and postgresql-15")
def test_nor_do_they_through_pgbouncer_on_postgres_15(tmp_path):
    layout = ("--layout=pooled", f"--postgres={DEBIAN_POSTGRES}")
    report = fault_run(*layout, f"--faults={len(WEIGHTS)}", "--approvals=100", "--seed=2", temporary=tmp_path)
    assert report["violations"] == {} and report["run"]["postgres"].startswith("15.")


def test_nor_do_failovers_under_load(tmp_path):
    only = ("--only=postgres stopped", "--faults=3")
    report = fault_run("--layout=replicated", *only, "--approvals=120", "--seed=3", temporary=tmp_path)
    assert report["violations"] == {} and report["faults"]["postgres stopped"] == 3


@pytest.mark.parametrize(
    ("guard", "fault", "promise"),
    [
        ("fence", "worker frozen at replied", checker.FENCED),
        ("redemption-key", "worker killed at ran", checker.TWICE),
        ("file-changes", "worker killed at ran", checker.FILES),
        ("due-times", "worker killed at ran", checker.SCHEDULES),
    ],
)
def test_the_checker_fails_once_a_guard_is_removed(tmp_path, guard, fault, promise):
    report = fault_run(f"--without={guard}", f"--only={fault}", "--faults=6", "--approvals=30", temporary=tmp_path)
    assert promise in report["violations"]
