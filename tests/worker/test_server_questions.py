"""Elicitation: a server's question to the person, in the middle of a call."""

import json
import os
import signal
import sys

import pytest

from tests.support import asking_server
from tests.support.anthropic import stream, uses
from tests.support.mcp_server import tool
from tests.support.waiting import eventually
from tests.support.worker import Worker

pytestmark = pytest.mark.slow

NAME = {"message": "Who?", "requestedSchema": {"type": "object", "properties": {"name": {"type": "string"}}}}


@pytest.fixture
def start(kj, anthropic, configure, fake):
    configure(fake=fake(more=[tool("request"), tool("impatient")], timeout=2))

    def call(name="mcp__fake__request", **arguments):
        anthropic.will(stream(uses(name, **arguments)))
        assert kj.turn("go").code == 3

    return call


@pytest.fixture
def answer(kj):
    def give(text):
        """Returns the question."""
        [ask] = eventually(lambda: kj.json("ledger", "list"))
        kj.json("ledger", "answer", ask["id"], text)
        return ask["source"]

    return give


@pytest.fixture
def result(kj, anthropic):
    def last():
        assert kj.wait().code == 0
        return anthropic.last_results()[0]

    return last


def test_a_form_of_the_newest_protocol(coder, kernel, configure, start, answer, result):
    configure(trips={"command": sys.executable, "args": [asking_server.__file__]})
    eventually(lambda: kernel.rows("select name, state from kj.servers") == [("trips", "ready")])
    start("mcp__trips__book")
    assert answer("Paris") == "The server trips asks: Where to?\nCity\n1. Kyoto\n2. Oslo"
    assert "choose among Kyoto, Oslo" in answer("2")
    assert "How long you stay" in answer("many")
    assert "give a whole number" in answer("0")
    assert "less than the minimum" in answer("3")
    assert 'city: "Oslo"\nnights: 3' in answer("Start again")
    for said in ("kyoto", "4", "send"):
        answer(said)
    assert json.loads(result()) == {"city": "Kyoto", "nights": 4}
    assert kernel.column("select outcome from kj.asks where tool <> 'ask'") == ["succeeded"]


def test_each_kind_of_field_from_an_older_server(coder, start, answer, result, received):
    fields = {
        "sure": {"type": "boolean"},
        "size": {"type": "string", "oneOf": [{"const": "s", "title": "Small"}, {"const": "l", "title": "Large"}]},
        "with": {"type": "array", "items": {"type": "string", "enum": ["ice", "milk", "salt"]}},
        "tip": {"type": "number", "default": 1.5},
        "note": {"type": "string"},
    }
    schema = {"type": "object", "properties": fields, "required": ["sure"]}
    start(method="elicitation/create", message="Your order?", requestedSchema=schema)
    for said in ("n", "2", "milk, Ice", "Keep 1.5", "1", "1"):
        answer(said)
    content = {"sure": False, "size": "l", "with": ["milk", "ice"], "tip": 1.5}
    assert json.loads(result()) == {"action": "accept", "content": content} and len(received()) == 1


def test_a_number_is_never_taken_for_a_choice(coder, start, answer, result):
    fields = {
        "guests": {"type": "integer", "default": 4},
        "pets": {"type": "integer"},
        "sign": {"type": "string", "default": "a  b"},
    }
    start(method="elicitation/create", message="Who?", requestedSchema={"type": "object", "properties": fields})
    assert answer("2").endswith("guests\n- Keep 4\n- Leave it out")
    for said in ("leave it out", "1", "1"):
        answer(said)
    assert json.loads(result())["content"] == {"guests": 2, "sign": "a  b"}


def test_a_note_on_a_question_does_not_double_the_result(coder, kernel, configure, start, use):
    configure(trips={"command": sys.executable, "args": [asking_server.__file__]})
    eventually(lambda: kernel.rows("select name, state from kj.servers") == [("trips", "ready")])
    kernel.run("update kernel.context set works_alone = true")
    assert use("mcp__trips__book") == "cancel\n[The server asked: Where to? No person is here to answer.]"


def test_declining_and_addresses(kj, coder, start, answer, result):
    start(method="elicitation/create", **NAME)
    [ask] = kj.json("ledger", "list")
    assert kj("ledger", "allow", ask["id"]).failed_with("needs an answer")
    kj.json("ledger", "deny", ask["id"], "--reason", "private")
    assert result() == '{"action": "decline"}\n[The server asked: Who? hajime declined to answer: private]'

    start(method="elicitation/create", mode="url", message="Pay", url="https://a@pay.example/x", elicitationId="1")
    assert "if you trust pay.example: https://a@pay.example/x" in answer("1")
    assert result() == '{"action": "accept"}'


def test_with_nobody_to_ask_the_call_goes_on(kernel, coder, start, use):
    kernel.run("update kernel.context set works_alone = true")
    told = use("mcp__fake__request", method="elicitation/create", **NAME)
    assert told == '{"action": "cancel"}\n[The server asked: Who? No person is here to answer.]'


@pytest.mark.parametrize("end", ["answers", "dies", "interrupt"])
def test_a_question_ends_with_its_call(kj, kernel, tmp_path, coder, start, received, end):
    start("mcp__fake__impatient", params=NAME, until=str(tmp_path / "enough"))
    if end == "dies":
        os.kill(received()[0]["pid"], signal.SIGKILL)
    elif end == "interrupt":
        kj.json("interrupt", "main")
    (tmp_path / "enough").touch()
    eventually(lambda: kernel.column("select ended_at is not null from kj.turns") == [True])
    assert kernel.rows("select state, outcome from kj.asks order by created_at") == [
        ("allowed", "succeeded" if end == "answers" else "unknown"),
        ("void", None),
    ]


def test_a_worker_that_stops_takes_the_question_with_it(kj, kernel, home, fake_backend, start, anthropic, received):
    with Worker(home):
        kj.json("context", "create", "main", "--type", "coder", "--model", "fake/claude-sonnet-5")
        start(method="elicitation/create", **NAME)
        # As if it had been killed: it can write nothing more.
        kernel.run("update kernel.head set fence = fence + 1")
    assert len(kj.json("ledger", "list")) == 1
    kernel.run("select kj_worker.retire(worker_id) from kernel.job")
    with Worker(home):
        eventually(lambda: kernel.column("select state::text from kj.turns") == ["completed"])
    assert "Outcome unknown" in anthropic.last_results()[0] and len(received()) == 1
    assert kernel.column("select state from kj.asks where tool = 'ask'") == ["void"]
