import json
import socket
import threading

import pytest

from tests.support.anthropic import Status, calls, error, runs, says, stream, thinks
from tests.support.waiting import eventually

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("coder")]


def bare(request):
    return json.loads(json.dumps(request["messages"]).replace(', "cache_control": {"type": "ephemeral"}', ""))


def paused(events, at):
    resume = threading.Event()
    return [*events[:at], resume, *events[at:]], resume


def test_an_interrupted_call_keeps_the_input_that_was_counted(kj, kernel, anthropic):
    answer, resume = paused(stream(says("one\ntwo")), at=3)
    anthropic.will(answer)
    kernel.drive()
    eventually(lambda: kernel.contents()[-1] == "one\n")
    kj.json("interrupt", "main")
    eventually(lambda: kernel.rows("select tokens, output_tokens, cost from kj.usage()") == [(66, 0, None)])
    resume.set()


def test_a_reply_is_readable_while_it_streams_and_its_usage_is_kept(kj, kernel, anthropic):
    answer, resume = paused(stream(says("one\ntwo")), at=3)
    anthropic.will(answer)
    kernel.drive()
    eventually(lambda: kernel.contents()[-1] == "one\n")
    assert kernel.blocks()[-1].status == "running"
    resume.set()
    assert kj.wait().out == "one\ntwo\n"
    sql = "select input_tokens, cache_write_tokens, cache_read_tokens, output_tokens, scripted from kj.model_calls"
    assert kernel.rows(sql) == [(11, 22, 33, 44, False)]
    assert kernel.replay() == kernel.snapshot()
    assert anthropic.keys == ["the-key"]
    assert "You are a coder" in anthropic.requests[0]["system"][0]["text"]


def test_a_reply_goes_back_exactly_as_it_came(kj, kernel, anthropic):
    redacted = ({"type": "redacted_thinking", "data": "opaque"}, [])
    events = stream(
        thinks("", "s1"), redacted, says("hi"), calls('{"timeout": 9, "command": "make"}'), thinks("late", "s2")
    )
    answer, resume = paused(events, at=-1)
    anthropic.will(answer)
    kernel.drive()
    eventually(lambda: "hi" in kernel.contents())
    resume.set()
    kj.wait()
    kj.allow()
    assert kj.wait().code == 0
    first, second = map(bare, anthropic.requests)
    assert second[:1] == first
    assert json.dumps(second[1]["content"]) == json.dumps(
        [
            {"type": "thinking", "thinking": "", "signature": "s1"},
            {"type": "redacted_thinking", "data": "opaque"},
            {"type": "text", "text": "hi"},
            {"type": "tool_use", "id": "toolu_1", "name": "shell", "input": {"timeout": 9, "command": "make"}},
            {"type": "thinking", "thinking": "late", "signature": "s2"},
        ]
    )


WANTS_A_COMMAND = (says("sure"), runs("touch ran"))


@pytest.mark.parametrize(
    "fault",
    [
        stream(*WANTS_A_COMMAND)[:-1],
        stream(*WANTS_A_COMMAND)[:-4],
        [*stream(*WANTS_A_COMMAND)[:-2], error("overloaded_error")],
        stream(*WANTS_A_COMMAND, stop="schema_enforcement_failed"),
        stream(*WANTS_A_COMMAND, stop="pause_turn"),
        Status(429, error("rate_limit_error"), {"retry-after": "Wed, 21 Oct 2015 07:28:00 GMT"}),
        Status(502, {"html": "bad gateway"}, {"retry-after": "soon"}),
    ],
    ids=["no message_stop", "cut in a call", "error in stream", "schema", "pause", "429", "502"],
)
def test_a_passing_fault_is_retried_and_runs_nothing(kj, kernel, anthropic, fault):
    anthropic.will(fault)
    assert kj.turn("go").out == "ok\n"
    assert anthropic.requests[0] == anthropic.requests[1]
    assert kernel.rows("select * from kj.asks") == []
    assert kernel.column("select state from kj.model_calls order by id") == ["failed", "done"]


def test_a_reply_that_broke_off_keeps_its_input_and_is_not_priced_as_if_it_were_short(kj, kernel, anthropic):
    kj.json("model", "set", "fake/claude-sonnet-5", "--input", 1, "--output", 100)
    anthropic.will(stream(says("a long reply " * 100))[:-2])
    assert kj.turn("go").out == "ok\n"
    sql = "select input_tokens, cache_read_tokens, output_tokens, cost is not null from kj.model_calls order by id"
    assert kernel.rows(sql) == [(11, 33, None, False), (11, 33, 44, True)]


def test_retry_after_reaches_the_schedule(kernel, anthropic):
    anthropic.will(Status(429, error("rate_limit_error"), {"retry-after": "300"}))
    kernel.drive()
    eventually(
        lambda: kernel.rows("select from kj.jobs where worker_id is null and available_at > now() + '4 min'") != []
    )


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (Status(401, error("authentication_error", "bad key the-key")), "rejected its key: bad key ***"),
        (Status(404, error("not_found_error")), "does not know the model claude-sonnet-5"),
        (Status(400, error("invalid_request_error", "unknown field")), "unknown field"),
        (stream(says("no"), stop="refusal"), "the model refused"),
        (stream(*WANTS_A_COMMAND, stop="something_new"), "something_new"),
    ],
)
def test_a_lasting_fault_fails_the_turn_and_leaves_a_context_that_works(kj, kernel, anthropic, answer, message):
    anthropic.will(answer)
    assert kj.turn("go").failed_with(message)
    assert (kernel.blocks()[-1].kind, len(anthropic.requests)) == ("error", 1)
    assert kernel.rows("select * from kj.asks") == []
    assert kj.turn("again").out == "ok\n"


def test_a_reply_cut_by_its_limit_goes_on_but_not_for_ever(kj, kernel, anthropic):
    cut = stream(*WANTS_A_COMMAND, stop="max_tokens")
    anthropic.will(cut)
    assert kj.turn("go").out == "ok\n"
    assert "output limit" in json.dumps(anthropic.requests[-1]["messages"][-1])
    anthropic.will(*[cut] * 4)
    assert kj.turn("again").failed_with("four replies in a row")
    assert kernel.rows("select * from kj.asks") == []


def test_a_missing_key_is_named_and_no_other_key_is_sent(kj, anthropic, monkeypatch):
    monkeypatch.delenv("FAKE_PASS")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "meant-for-the-hosted-service")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", anthropic.url)
    assert kj.turn("go").failed_with("FAKE_PASS is not set")
    kj.json("backend", "set", "fake", "--kind", "anthropic", "--base-url", anthropic.url)
    assert kj.turn("go").code == 0
    assert anthropic.keys == ["none"]


def test_an_unreachable_backend_is_named(kj, kernel):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        kj.json(
            "backend", "set", "fake", "--kind", "anthropic", "--base-url", f"http://127.0.0.1:{closed.getsockname()[1]}"
        )
        kernel.drive()
        [said, *_] = eventually(lambda: kernel.column("select error from kj.model_calls where state = 'failed'"))
    assert said.startswith("cannot reach backend fake at http://127.0.0.1:")


def test_text_that_postgres_cannot_hold_is_replaced(kj, anthropic):
    anthropic.will(stream(thinks("\0", "sig"), says("a\0b\n\ud800")))
    assert kj.turn("go").out == "a\ufffdb\n\ufffd\n"
    assert kj.turn("again").code == 0


def test_an_empty_reply_does_not_poison_the_next_request(kj, anthropic):
    anthropic.will(stream(thinks("hm", "sig"), says(" ")))
    assert kj.turn("one").code == kj.turn("two").code == 0
    assert [message["role"] for message in anthropic.requests[1]["messages"]] == ["user"]


def test_one_worker_plays_many_turns_at_once(kernel, anthropic):
    everyone = threading.Barrier(40)
    events = stream(says("one\ntwo"))
    anthropic.will(*[[*events[:3], everyone, *events[3:]]] * everyone.parties)
    kernel.run(
        "select kj.drive(kj.create_context('c' || n, model => 'fake/m')::text, 'go') from generate_series(1, 40) n"
    )
    eventually(lambda: kernel.column("select state from kj.turns") == ["completed"] * 40)
    assert not everyone.broken


def test_a_context_held_open_stalls_no_other_and_loses_no_text(kj, kernel, anthropic):
    events, start, finish = stream(says("one\ntwo")), threading.Event(), threading.Event()
    anthropic.will([events[0], start, *events[1:4], finish, *events[4:]])
    kernel.drive()
    eventually(lambda: anthropic.requests)
    psql = kernel.another()
    with psql.connection.transaction(force_rollback=True):
        psql.say("held open")
        start.set()
        kj.json("context", "create", "other", "--model", "fake/m")
        assert kj.turn("go", "other").code == 0
    eventually(lambda: kernel.contents()[-1] == "one\ntwo")
    finish.set()
    assert kj.wait().code == 0


def test_a_scripted_backend_plays_its_file_and_is_labelled_everywhere(kj, kernel, project):
    (project / "s.toml").write_text('[[reply]]\ntext = "only once"')
    kj.json("backend", "set", "s", "--kind", "scripted", "--script", "s.toml")
    kj.json("context", "set", "main", "--model", "s/x")
    assert kj.turn("go").out == "only once\n"
    assert kernel.column("select scripted from kj.model_calls") == [True]
    assert "(scripted)" in kj("context", "list").out and "(scripted)" in kj("block", "list", "main").out
    assert kj.turn("more").failed_with("has no reply 2")
