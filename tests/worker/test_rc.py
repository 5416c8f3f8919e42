import pytest

from kaijutsu.worker import rc as rc_job
from tests.support.waiting import eventually, is_gone, pid_in
from tests.support.worker import Worker

pytestmark = pytest.mark.slow


def write(home, files, step="create", save=str.encode):
    folder = home.rc / "mine" / step
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).write_bytes(save(content) if isinstance(content, str) else content)
    return folder


@pytest.mark.parametrize(
    "save",
    [
        str.encode,
        lambda text: text.rstrip().replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
    ],
    ids=["plain", "windows", "utf-16"],
)
def test_a_new_folder_is_a_type_whose_files_run_in_order_as_its_performer(kj, kernel, home, worker, project, save):
    files = {
        "S10-a.md": "Be\ncalm 会\n",
        "S20-b.SQL": "-- comment\nselect kj.say('.', 'from\nsql');\n",
        "S30-c.sh": 'if true; then\n  pwd | kj say . -\nfi\nkj task add . "$KJ_TYPE $KJ_STEP $(kj whoami)"\n',
        "S40-d.md~": "an editor's leftover",
    }
    write(home, files, save=save)
    kj.json("context", "create", "main", "--type", "mine")
    assert [(b.author, b.kind, b.content) for b in kernel.blocks()] == [
        ("mine", "instruction", "Be\ncalm 会"),
        ("mine", "text", "from\nsql"),
        ("mine", "text", f"{project}\n"),
        ("mine", "task", "mine create mine"),
    ]


def test_a_context_made_in_psql_is_set_up_before_its_first_turn(kj, kernel, home, coder, anthropic):
    write(home, {"S10-a.md": "only this"})
    eventually(lambda: "mine" in kernel.column("select name from kj.context_types"))
    kernel.run("select kj.drive(kj.create_context('new', 'mine', 'fake/m')::text, 'go')")
    assert kj.wait("new").code == 0
    assert [block["text"] for block in anthropic.requests[0]["system"]] == ["only this"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("S10-a.sh", "echo why >&2; exit 3", "exited with 3\nwhy"),
        ("S10-a.sh", "kj down", "not available"),
        ("S10-a.sh", "kj cas put /etc/hostname", "not available"),
        ("S10-a.sql", "select kj.say('.', 'rolled back');\nselect kj.say('nowhere', 'x')", "no context matches"),
        ("S10-a.sql", "select 1;\ndelete from kernel.job", "line 2"),
        ("S10-a.md", b"caf\xe9", "line 1 is not UTF-8"),
        ("S1-a.md", "misnamed", "its name"),
    ],
)
def test_a_failing_file_leaves_an_error_and_a_usable_context(kj, kernel, home, coder, name, content, cause):
    write(home, {name: content, "S90-z.md": "still runs"})
    ran = kj("context", "create", "new", "--type", "mine", "--model", "fake/m")
    assert ran.code == 0 and name in ran.err and cause in ran.err
    assert [block.kind for block in kernel.blocks("new")] == ["instruction", "error"]
    assert kj.turn("go", "new").code == 0
    assert kj("context", "rebind", "new").failed_with(cause)


def test_a_script_and_a_query_are_stopped_at_the_time_limit(kj, kernel, home, worker, project, monkeypatch):
    monkeypatch.setattr(rc_job, "LIMIT_SECONDS", 2)
    endless = "with recursive n as (select 1 union all select 1 from n) select count(*) from n"
    write(home, {"S10-a.sh": "sleep 600 & echo $! > pid; wait", "S20-b.sql": endless})
    ran = kj("context", "create", "main", "--type", "mine")
    assert "stopped after 2 seconds" in ran.err and "statement timeout" in ran.err
    eventually(lambda: is_gone(pid_in(project / "pid")))


def test_rebinding_brings_instructions_up_to_date_without_doubling_them(kj, kernel, home, worker):
    folder = write(home, {"S10-a.md": "a", "S30-c.md": "c", "S40-d.md": "d"})
    kj.json("context", "create", "main", "--type", "mine")
    kernel.say("spoken")
    write(home, {"S10-a.md": "A", "S20-b.md": "b"})
    (folder / "S40-d.md").unlink()
    kj.json("context", "rebind", "main")
    assert [b.content for b in kernel.blocks() if not b.excluded] == ["A", "b", "c", "spoken"]


def test_each_step_runs_at_its_moment(kj, kernel, home, worker):
    for step in ("create", "fork", "drift", "attach", "tick", "rotate"):
        write(home, {"S10-a.sql": f"select kj.say('.', '{step}')"}, step)
    kj.json("context", "create", "main", "--type", "mine")
    kj.json("fork", "main", "--name", "child")
    kj.json("drift", "merge", "child", "news")
    for step in ("attach", "tick", "rotate"):
        kj.json("rc", "run", "main", step)
    assert kernel.contents("child") == ["create", "fork"]
    assert kernel.contents() == ["create", "news", "drift", "attach", "tick", "rotate"]
    assert kj("rc", "run", "main", "boot").failed_with("not an rc step")


def test_a_takeover_goes_on_from_the_next_file(kernel, home):
    write(home, {"S10-a.sql": "select kj.say('.', 'twice')", "S20-b.sql": "select kj.say('.', 'once')"})
    kernel.run("select kj.register_types('{mine}'), kj.create_context('main', 'mine')")
    dead = kernel.claim()
    dead.call("finish_rc_file", "S10-a.sql", None, None)
    kernel.run("select kj_worker.retire(%s)", dead.worker)
    with Worker(home):
        eventually(lambda: not kernel.rows("select * from kj.jobs"))
    assert kernel.contents() == ["once"]


def test_a_new_date_extends_the_request_and_leaves_the_instructions_alone(kj, kernel, home, coder, anthropic):
    kj.turn("one")
    (home.rc / "_shared/date.sql").write_text("select kj.post_fact('.', 'date', 'Today is tomorrow.')")
    for _ in range(2):
        kj.json("rc", "run", "main", "attach")
    kj.turn("two")
    first, second = anthropic.requests
    assert first["system"] == second["system"] and "Today" not in str(first["system"])
    assert [b["text"] for b in second["messages"][-1]["content"]] == ["[notification] Today is tomorrow.", "two"]


def test_a_turn_stops_if_its_instructions_cannot_be_read(kj, kernel, coder, anthropic):
    kernel.run("create or replace function kernel.instructions(target bigint) returns text return (target / 0)::text")
    assert kj.turn("go").code == 1
    assert anthropic.requests == []


def test_a_type_is_never_performed_by_a_person_and_an_unknown_one_is_refused(kj, home):
    (home.rc / "hajime").mkdir()
    assert kj.json("context", "create", "a", "--type", "hajime")["performer"] == "hajime-model"
    assert kj("context", "create", "b", "--type", "nope").failed_with("director")
