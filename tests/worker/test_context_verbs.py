"""The verbs that reshape contexts, with a real worker and provider behind them."""

import json
import random

import pytest

from tests.support.anthropic import Status, error, runs, says, stream, thinks
from tests.support.waiting import eventually

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("coder")]


def test_ps_lists_what_needs_attention_until_it_is_read(kj, kernel, anthropic):
    def listed():
        return [(turn["context"], turn["state"]) for turn in kj.json("ps")]

    for label, answer in (("asks", stream(runs("make"))), ("fails", Status(401, error("authentication_error")))):
        kj.json("fork", "main", "--name", label)
        anthropic.will(answer)
        kj.turn("go", label)
    kernel.drive()
    eventually(lambda: listed() == [("asks", "waiting"), ("fails", "failed"), ("main", "completed")])
    assert "finished, unread" in kj("ps").out
    kj.wait()
    kj.json("context", "conclude", "fails")
    assert listed() == [("asks", "waiting")]


def test_prompt_shows_exactly_what_was_sent(kj, anthropic):
    anthropic.will(stream(thinks("hm", "sig"), says("one")))
    kj.turn("first")
    kj.turn("second")
    for number, sent in enumerate(anthropic.requests, 1):
        assert kj.json("context", "prompt", "main", "--call", number) | {"stream": True} == sent
    assert len(kj.json("context", "prompt", "main")["messages"]) == 5


def test_a_fork_keeps_signed_thinking_and_an_edit_drops_it(kj, kernel, anthropic):
    anthropic.will(stream(thinks("hm", "sig"), says("one")))
    kj.turn("first")
    kj.json("fork", "main", "--name", "child", "--prompt", "go")
    kj.wait("child")
    assert '"sig"' in json.dumps(anthropic.requests[-1])
    assert "next boundary" in kj("block", "edit", "main", kernel.id_of("first"), "--content", "edited").err
    kj.json("context", "hydrate", "main")
    kj.turn("go")
    assert '"sig"' not in json.dumps(anthropic.requests[-1]) and "edited" in json.dumps(anthropic.requests[-1])


def test_the_hint_for_a_refused_request_is_a_way_out(kj, kernel, anthropic):
    anthropic.will(Status(400, error("invalid_request_error", "messages.0: text is not valid")))
    assert "kj stage exclude" in kj.turn("enormous").err
    kj.json("stage", "exclude", "main", kernel.id_of("enormous"))
    kj.json("context", "hydrate", "main")
    assert kj.turn("small").code == 0 and "enormous" not in json.dumps(anthropic.requests[-1])


def test_compaction_and_summarised_drift_use_a_model_and_record_its_usage(kj, kernel, anthropic):
    kj.turn("old")
    kj.turn("new")
    anthropic.will(stream(says("the story so far")))
    kj.json("fork", "main", "--name", "small", "--compact", "--prompt", "carry on", "--focus", "the herons")
    assert kj.wait("small").code == 0
    summarising, continued = map(json.dumps, anthropic.requests[2:])
    assert "You write summaries" in summarising and '"tools"' not in summarising
    assert "the herons" in summarising and kj("fork", "main", "--focus", "x").failed_with("--compact", code=2)
    assert "the story so far" in continued and '"old"' not in continued and '"new"' in continued

    anthropic.will(stream(says("findings")), Status(401, error("authentication_error")))
    assert kj.json("drift", "merge", "small")["state"] == "delivered"
    assert kj("drift", "pull", "small", "main").failed_with("rejected its key")
    assert [edge["state"] for edge in kj.json("drift", "history", "main")] == ["delivered", "failed"]
    assert kernel.value("select count(*) from kj.model_calls") == 6
    assert sorted(context["label"] for context in kj.json("context", "list")) == ["main", "small"]


def test_a_compaction_overtaken_by_a_write_fails_with_the_cause(kj, kernel, anthropic):
    class Meanwhile:
        def wait(self, _):
            kernel.say("moved")

    kj.turn("old")
    anthropic.will([Meanwhile(), *stream(says("stale"))])
    assert kj("fork", "main", "--name", "small", "--compact").failed_with("changed while it was being summarised")


def test_drift_to_an_archived_context_is_loud_and_not_lost(kj):
    kj.json("context", "create", "gone")
    assert kj("context", "archive", "gone").failed_with("--confirm")
    kj.json("context", "archive", "gone", "--confirm")
    assert kj("drift", "push", "main", "gone", "precious").failed_with("lost+found")
    assert "precious" in kj("block", "list", "lost+found").out


def test_a_model_forks_and_drifts_from_its_shell_under_its_own_name(kj, kernel, anthropic):
    anthropic.will(
        stream(runs("kj fork . --name idea && kj drift push . idea hello && kj context info idea.parent --json"))
    )
    assert kj.turn("go").code == 0
    assert '"label":"main"' in anthropic.last_results()[0]
    assert (kernel.blocks("idea")[-1].author, kernel.contents("idea")[-1]) == ("coder", "hello")
    assert kernel.value("select creator from kj.context('idea')") == "coder"


def test_history_diff_and_cat(kj):
    block = kj.json("block", "create", "main", "--content", "a\r\nb", "--content-type", "text/x-notes")["id"]
    first = kj.json("block", "history", "main", block)[0]["version"]
    kj.json("block", "append", "main", block, "--content", "\nc\n")
    kj.json("block", "exclude", "main", block)
    assert kj("block", "diff", "main", block).out.endswith(" a\r\n-b\n\\ No newline at end of file\n+b\n+c\n")
    assert kj("block", "edit", "main", block, "--content", "x", "--expect", first).failed_with("changed at version")
    kj.json("block", "include", "main", block)
    assert kj("block", "cat", "main", "--latest", "text/x-notes").out == "a\r\nb\nc\n"
    assert kj("block", "cat", "main", block, "--at", first).out == "a\r\nb"
    assert kj("block", "cat", "main").failed_with("name one block", code=2)


def test_a_preset_saves_and_recalls_flags_for_kj_and_for_sql(kj, kernel):
    kj.turn("go")
    kj.json("preset", "save", "lean", "fork", "--exclude", "notification", "--exclude=instruction")
    kj.json("fork", "main", "--name", "a", "--preset", "lean", "--exclude", "end-1:")
    kernel.run("select kj.fork('main', 'b', preset => 'lean')")
    assert [[b.content for b in kernel.blocks(label) if b.kind != "notification"] for label in "ab"] == [
        ["go"],
        ["go", "ok"],
    ]
    kj.json("preset", "save", "boss", "context", "create", "--type", "director")
    assert kj.json("context", "create", "c", "--preset=boss")["type"] == "director"
    assert kj.json("context", "create", "d", "--preset=boss", "--type", "coder")["type"] == "coder"
    assert kj("preset", "save", "bad", "fork", "--nope").failed_with("--nope", code=2)
    kj.json("preset", "remove", "lean", "fork")
    assert kj("fork", "main", "--preset", "lean").failed_with("no preset")


def test_the_tree_shows_a_child_of_an_archived_context_under_its_grandparent(kj):
    for parent, child in (("main", "a"), ("a", "b"), ("b", "c")):
        kj.json("fork", parent, "--name", child)
    kj.json("context", "archive", "a", "--confirm")
    assert [line.split("\t")[0] for line in kj("context", "list", "--tree").out.splitlines()[1:]] == [
        "main",
        "└ b",
        "  └ c",
    ]
    assert [c["depth"] for c in kj.json("context", "list", "--tree", "--all")] == [0, 1, 2, 3]


def test_files_go_through_the_store_whole_and_a_missing_chunk_writes_nothing(kj, kernel, project):
    data = random.Random(3).randbytes(2_500_000)
    (project / "a.png").write_bytes(data)
    stored = kj("cas", "put", "a.png").out.strip()
    kj.json("cas", "get", stored[:10], "--output", "b.png")
    assert (project / "b.png").read_bytes() == data

    note = kj.json("cas", "put", "-", "--content-type", "text/csv", input=b"a,b")["hash"]
    kj.json("block", "create", "main", "--content", "", "--hash", note)
    assert kj("block", "cat", "main", "--latest", "text/csv").out == "a,b"

    kernel.run("delete from kernel.chunk where ordinal = 2")
    assert kj("cas", "get", stored, "--output", "c.png").failed_with("damaged")
    assert not (project / "c.png").exists()
    assert kj.json("cas", "gc", "--older-than", 0, "--confirm") == {"objects": 1, "bytes": len(data)}
    assert [found["hash"] for found in kj.json("cas", "ls")] == [note]
