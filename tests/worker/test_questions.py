"""A model's questions and its task list, through a real worker."""

import json

import httpx2
import psycopg
import pytest

from tests.support.anthropic import stream, uses

pytestmark = pytest.mark.usefixtures("coder")


def offered(anthropic):
    return [tool["name"] for tool in anthropic.requests[-1]["tools"]]


@pytest.fixture
def asked(kj, anthropic):
    def put(**arguments):
        anthropic.will(stream(uses("ask", **arguments)))
        assert kj.turn("go").failed_with("has a question for", code=3)
        [ask] = kj.json("ledger", "list")
        return ask["id"]

    return put


def test_a_question_waits_whatever_the_policy_and_takes_one_answer(kj, kernel, anthropic, home, asked):
    home.policy.write_text('allow = ["ask"]')
    ask = asked(question="Which store?", choices=["Postgres", "SQLite"])
    assert "2. SQLite" in kj.wait().err and f"waiting on {ask[:8]}" in kj("ps").out
    assert kj("ledger", "allow", ask).failed_with("needs an answer")
    assert kj("ledger", "answer", ask, " ").failed_with("empty")
    assert kj.json("ledger", "answer", ask, "2")["reason"] == "SQLite"
    with pytest.raises(psycopg.Error, match="already allowed"):
        kernel.run("select kj.answer(%s, 'Postgres')", ask)
    assert kj.wait().code == 0 and anthropic.last_results()[0].endswith(" answers: SQLite")


def test_a_number_among_numbers_means_itself_and_a_question_can_be_declined(kj, anthropic, asked):
    ask = asked(questions=[{"question": "How many?", "options": [{"label": "2"}, {"label": "4"}]}])
    assert kj.json("ledger", "answer", ask, "2")["reason"] == "2" and kj.wait().code == 0
    kj.json("ledger", "deny", asked(question="Why?"), "--reason", "you decide")
    assert kj.wait().code == 0 and "declined to answer: you decide" in anthropic.last_results()[0]


def test_an_answer_approves_no_command(kj, anthropic, project):
    anthropic.will(stream(uses("shell", command="touch made")))
    assert kj.turn("go").code == 3
    [ask] = kj.json("ledger", "list")
    assert kj("ledger", "answer", ask["id"], "yes").failed_with("not a question")
    assert kj.wait().code == 3 and not (project / "made").exists()


def test_a_child_is_not_offered_questions_and_is_refused_one(kj, anthropic):
    anthropic.will(stream(uses("delegate", prompt="look")), stream(uses("ask", question="May I?")))
    assert kj.turn("go").code == 0
    parent, child, told = anthropic.requests[:3]
    assert [{"ask"} & {tool["name"] for tool in sent["tools"]} for sent in (parent, child)] == [{"ask"}, set()]
    assert "no person is here to answer" in json.dumps(told["messages"][-1])


def test_a_context_that_a_model_reviews_is_not_offered_questions(kj, kernel, anthropic):
    kernel.run("select kj.set_reviewer('main', 'toolie')")
    kj.turn("go")
    assert "ask" not in offered(anthropic) and "read" in offered(anthropic)


def test_one_call_sets_the_task_list_and_only_others_changes_are_told(kj, anthropic, use):
    def listed():
        return [(task["title"], task["status"]) for task in kj.json("task", "list", "main")]

    kj.json("context", "plan", "main")
    assert use("tasks", tasks=["[>] Parse", "Test", "- [ ] --Ship"]) == "[Tasks: 1 in progress, 2 open]"
    assert len(anthropic.requests[-1]["messages"][-1]["content"]) == 1
    parse = kj.json("task", "list", "main")[0]["id"]
    use("tasks", todos=[{"content": "Read", "status": "pending"}, {"content": "Parse", "status": "completed"}])
    assert listed() == [("Read", "open"), ("Parse", "done")] and kj.json("task", "list", "main")[1]["id"] == parse
    assert "has no title" in use("tasks", tasks=["Other", "[x]"]) and len(listed()) == 2
    assert "[task " not in json.dumps(anthropic.requests[-1])
    kj.json("task", "set", "main", parse, "open")
    kj.turn("go")
    assert f"[task {parse}, open] Parse" in json.dumps(anthropic.requests[-1])
    assert len(kj.json("task", "replace", "main", "Same", "Same")) == 2 and kj.json("task", "replace", "main") == []


@pytest.mark.slow
def test_a_question_is_answered_over_http(kj, api, anthropic, asked):
    path, headers = f"{api.url}/v1/asks/{asked(question='Why?')}/answer", {"authorization": f"Bearer {api.token()}"}
    assert httpx2.post(path, json={"answer": "because"}, headers=headers).json()["reason"] == "because"
    assert kj.wait().code == 0 and anthropic.last_results()[0].endswith("answers: because")
