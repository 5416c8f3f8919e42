import json
import re

from kaijutsu.kernel.release import SHIPPED
from tests.support.attempts import play, start
from tests.support.kernel import text

PAGE = (SHIPPED / "docs" / "sql.md").read_text()


def recipes(section):
    return re.findall(r"^```sql\n(.*?)^```", section, re.M | re.S)


def a_days_work(kernel):
    """Something for every recipe to find."""
    kernel.create("notes")
    kernel.run("select kj.set_budget('notes', tokens => 1000000)")
    held = kernel.calling("Why does the retry fail?", "notes")
    held.finish_call(text("It has no key."), usage={"input": 100, "output": 10})
    kernel.run("update kernel.model_call set cost = 0.25")
    kernel.run("select kj.edit_block('notes', %s, 'It had no key.')", kernel.id_of("It has no key.", "notes"))
    kernel.calling("again", kernel.fork("failing", "notes")).fail_call("permanent")

    start(kernel, 2)
    play(kernel, (0, 1), (1, 1))
    kernel.run("update kernel.model_call set cost = 0.25 where cost is null and state = 'done'")

    risky = kernel.asking("rm -r build", context=kernel.create("risky"))
    kernel.run("select kj.allow(%s)", risky)
    doomed = kernel.claim()
    doomed.redeem(doomed.next_step()["ask"])
    written = {"path": "/project/src/parser.py", "before": {}, "after": {"mode": 0o100644, "hash": "0" * 64}}
    kernel.run(
        "select kernel.open_checkpoint(t, a.id, %s) from kernel.ask a join kernel.turn t on t.id = a.turn_id",
        json.dumps({"folders": ["/project"], "changes": [written]}),
    )
    kernel.set_clock_ahead("1 minute")
    kernel.claim().next_step()
    kernel.asking("make test", context=kernel.create("waiting"))


def test_every_query_on_the_page_runs_and_finds_something(kernel, ask):
    a_days_work(kernel)
    before, cookbook, after = re.split(r"^## Cookbook\n(.*?)(?=^## )", PAGE, flags=re.M | re.S)
    answers = [ask(query) for query in recipes(cookbook)]
    assert (
        len(answers) > 15 and [query for query, rows in zip(recipes(cookbook), answers, strict=True) if not rows] == []
    )
    assert {"context": "notes", "prompt": "Why does the retry fail?", "calls": 1, "cost": 0.25} in answers[2]
    assert answers[3] == [{"model": "fake/model", "attempts": 2, "pass_rate": 0.5, "cost_per_pass": 0.5}]

    for script in recipes(before + after):
        for statement in script.split(";\n")[:-1]:
            assert kernel.rows(statement), statement
