"""Calls for a model to make, each as (tool, input), and what its children are doing."""

from tests.support.waiting import eventually

ASKS = ("shell", {"command": "touch asked"})


def job(name, model=None, **more):
    return "delegate", {"prompt": f"job of {name}", "name": name, **({"model": model} if model else {}), **more}


def writes(path):
    return "write", {"path": path, "content": path}


def verb(command):
    return "kj", {"command": command}


def ask_of(kj, context):
    return eventually(lambda: [ask["id"] for ask in kj.json("ledger", "list") if ask["context"] == context])[0]


def states(kernel):
    return dict(kernel.rows("select context, state from kj.turns order by id"))
