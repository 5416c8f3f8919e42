"""When a schedule is due, on the settable clock."""

import random
from datetime import UTC, datetime, timedelta
from itertools import islice
from zoneinfo import ZoneInfo

import pytest
from cronsim import CronSim

from kaijutsu.types.errors import UsageError
from kaijutsu.workflows.schedules.timing import read_cron, read_interval
from tests.support.kernel import refused
from tests.support.loops import new_worker
from tests.support.schedules import add, runs, stop_clock_at, tend

START = datetime(2030, 1, 1, tzinfo=UTC)
END = START + timedelta(days=365)


def due(kernel, since, most):
    return kernel.value("select kernel.due_times(s, %s, %s) from kernel.schedule s", since, most)


def daily(zone, hour, minute, weekdays=range(7)):
    """Worked out with zoneinfo alone. Of the two readings of a time at a change of the clocks, it takes the later."""
    days = (datetime(2029, 12, 30, hour, minute, tzinfo=ZoneInfo(zone)) + timedelta(days=n) for n in range(370))
    times = (max(d.replace(fold=fold).astimezone(UTC) for fold in (0, 1)) for d in days if d.weekday() in weekdays)
    return [time for time in times if START < time <= END]


@pytest.mark.slow
def test_a_year_in_two_zones_with_outages_has_one_row_for_each_due_time(kernel):
    stop_clock_at(kernel, START)
    expected = {}
    for zone in ("Europe/Berlin", "Australia/Sydney"):
        # In both, 02:30 is skipped on one Sunday and repeated on another.
        town = zone.partition("/")[2]
        add(kernel, f"{town}-cron", cron="30 2 * * sat,sun", zone=zone)
        add(kernel, f"{town}-days", every="1 day", at=datetime(2029, 12, 1, 2, 30, tzinfo=ZoneInfo(zone)), zone=zone)
        expected |= {f"{town}-cron": daily(zone, 2, 30, (5, 6)), f"{town}-days": daily(zone, 2, 30)}
    add(kernel, "hours", every="73 hours", zone="Europe/Berlin")
    expected["hours"] = [START + timedelta(hours=73 * n) for n in range(1, 121)]
    assert len(expected["Berlin-days"]) == len(expected["Sydney-days"]) == 365

    kernel.run(
        "create or replace function kernel.now() returns timestamptz language sql"
        " as $$ select current_setting('test.now')::timestamptz $$"
    )
    rng, now, looks = random.Random(7), START, [START]
    while now < END:
        is_outage = rng.random() < 0.1
        now = min(END, now + timedelta(hours=rng.uniform(48, 500) if is_outage else rng.uniform(4, 23)))
        looks.append(now)
        with kernel.connection.transaction():
            kernel.run("select set_config('test.now', %s, false)", str(now))
            tend(kernel), tend(kernel)
            kernel.run("select kernel.end_run(id, 'completed', null) from kernel.schedule_run where ended_at is null")

    for name, times in expected.items():
        rows = runs(kernel, name)
        assert [row.due_at for row in rows] == times
        latest_at_each_look = {max((time for time in times if time <= look), default=None) for look in looks} - {None}
        assert {row.due_at for row in rows if row.state == "completed"} == latest_at_each_look
        assert {row.reason for row in rows if row.state != "completed"} == {"no worker was running"}


@pytest.mark.parametrize(
    "cron",
    ["*/20 9-17 * * mon-fri", "0 0 L * *", "5 4 * * 5L", "0 9 * * 7#2", "0 0 13 * fri", "0 0 */10 * 1", "0 6 29 2 *"],
)
def test_the_kernel_and_the_library_agree_on_what_a_cron_means(kernel, cron):
    add(kernel, cron=cron)
    assert due(kernel, START + timedelta(seconds=1), 8) == list(islice(CronSim(cron, START), 8))


@pytest.mark.parametrize(
    ("zone", "day"),
    [
        ("America/New_York", "03-09"),
        ("America/New_York", "11-02"),
        ("Australia/Lord_Howe", "04-05"),
        ("America/Nuuk", "03-30"),
    ],
)
def test_what_runs_in_every_hour_keeps_its_pace_as_the_clocks_change(kernel, zone, day):
    add(kernel, cron="*/15 * * * *", zone=zone)
    since = datetime.fromisoformat(f"2030-{day}T00:00Z")
    assert due(kernel, since, 250) == [since + timedelta(minutes=15 * n) for n in range(250)]


def test_two_workers_at_once_give_a_due_time_one_row(kernel):
    add(kernel, every="1 hour")
    kernel.set_clock_ahead("1 hour")
    rival, workers = kernel.another(), [new_worker(kernel), new_worker(kernel)]
    with kernel.connection.transaction():
        assert len(tend(kernel, workers[0])) == 1 and tend(rival, workers[1]) == []
    assert tend(rival, workers[1]) == [] and [run.state for run in runs(kernel)] == ["starting"]


def test_an_idle_worker_rests_until_the_next_due_time_or_a_ring(kernel):
    def rest():
        return kernel.value("select kj_worker.tend_schedules(%s)", new_worker(kernel)).get("idle_seconds")

    stop_clock_at(kernel, START)
    assert rest() == 10
    kernel.run("listen kj_work")
    add(kernel, every="4 seconds")
    assert "schedules" in [ring.payload for ring in kernel.connection.notifies(timeout=0)] and rest() == 4
    kernel.run("select kj.run_schedule('nightly')")
    assert rest() is None


def test_a_gap_too_long_for_one_round_still_starts_one_run(kernel):
    stop_clock_at(kernel, START)
    add(kernel, every="1 second")
    stop_clock_at(kernel, START + timedelta(seconds=6000))
    assert tend(kernel) == [] and len(tend(kernel)) == 1
    assert [run.state for run in runs(kernel)] == ["skipped"] * 5999 + ["starting"]


def test_the_times_in_a_pause_are_recorded_and_none_is_caught_up(kernel):
    stop_clock_at(kernel, START)
    add(kernel, every="1 hour")
    assert kernel.row("select * from kj.pause_schedule('nightly')").next_times == []
    stop_clock_at(kernel, START + timedelta(minutes=150))
    assert tend(kernel) == [] and runs(kernel) == []
    assert kernel.row("select * from kj.resume_schedule('nightly')").next_times[0] == START + timedelta(hours=3)
    assert tend(kernel) == [] and [run.reason for run in runs(kernel)] == ["the schedule was paused"] * 2


@pytest.mark.parametrize(
    ("code", "options"),
    [
        ("KJW30", {"zone": "Mars/Olympus"}),
        ("KJW30", {"zone": "CET"}),
        ("KJW31", {"every": "1 month"}),
        ("KJW31", {"every": "0"}),
        ("KJW31", {"cron": "@daily", "every": "1 day"}),
        ("KJW31", {"cron": "nightly", "calendar": None}),
        ("KJW32", {"at": "2001-01-01"}),
        ("KJW32", {"at": "infinity"}),
        ("KJW35", {"name": "../up"}),
        ("KJW36", {"plan": "plan.md"}),
        ("KJM02", {"daily_money": -1}),
    ],
)
def test_a_schedule_that_could_not_be_kept_is_refused(kernel, code, options):
    with refused(code):
        add(kernel, **options)
    assert kernel.rows("select from kj.contexts") == []


@pytest.mark.parametrize(
    "cron", ["", "* * * * * *", "61 * * * *", "0 0 30 2 *", "0 0 LW * *", "@reboot", "*/0 * * * *"]
)
def test_a_cron_that_cannot_be_used_says_so(cron):
    with pytest.raises(UsageError, match="cannot be used"):
        read_cron(cron)


def test_an_interval_has_units():
    assert [read_interval(text).total_seconds() for text in ("90s", "1h30m", "2 days")] == [90, 5400, 172800]
    for wrong in ("5", "1mo", "-1h", "1.5h", ""):
        with pytest.raises(UsageError):
            read_interval(wrong)
