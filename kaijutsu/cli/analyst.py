import os
import shlex
import sys
from pathlib import Path
from typing import Annotated

from msgspec import Struct

from kaijutsu.cli import launch
from kaijutsu.cluster.home import expanded
from kaijutsu.host.environment import toolchain
from kaijutsu.host.sandbox import require_confinement
from kaijutsu.kernel import backends, contexts, turns
from kaijutsu.kernel.database import Database
from kaijutsu.seats.watch import watch
from kaijutsu.types.errors import KjError, UsageError
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Arg, Effect, Side, verb
from kaijutsu.verbs.start import fresh_label
from kaijutsu.verbs.turn import Outcome, judge
from kaijutsu.workflows.churn import make_data

_SCRIPTS = Path(make_data.__file__).parent
_PROMPT = "Predict `churned` from data/customers.csv, as it could have been predicted on 30 June."


class Example(Struct, frozen=True):
    folder: str
    prompt: str
    # None if only the data was written.
    context: str | None = None
    outcome: Outcome | None = None


def _show(example: Example) -> str:
    if example.context is None:
        return (
            f"Wrote {example.folder}/data. To give it to an analyst:\n"
            f"  kj context create churn --type analyst --cwd {shlex.quote(example.folder)}\n"
            f"  kj run --context churn {shlex.quote(example.prompt)}"
        )
    if example.outcome and judge(example.outcome):
        return ""
    return (
        f"\nSee what it made:   kj artefact list {example.context}\n"
        f"Keep its model:     kj artefact promote {example.context} PATH --name churn\n"
        "Read its report:    kj login, then open the context and choose Made"
    )


@verb("analyst example", Effect.WRITE, side=Side.CALLER, show=_show, judge=lambda it: it.outcome and judge(it.outcome))
async def example(
    caller: Caller,
    folder: Annotated[str, Arg("a new or empty folder", "DIR")] = "churn",
    *,
    model: Annotated[str | None, Arg("have this model play it, in place of the script", "BACKEND/MODEL")] = None,
    data_only: Annotated[bool, Arg("write the data, and start nothing")] = False,
) -> Example:
    """Make up a data set with a leak in it, and watch an analyst work on it. It needs no API key.

    A script plays the model's part unless you give --model. The sandbox, the code that it runs and the scores are real.
    """
    if model and data_only:
        raise UsageError("--data-only starts no model", "leave out --model, or --data-only")
    target = expanded(folder).resolve()
    if target.is_file() or (target.exists() and any(target.iterdir())):
        raise KjError(f"{folder} is {'a file' if target.is_file() else 'not empty'}", "name a new or empty folder")
    if data_only:
        make_data.write(target / "data")
        return Example(str(target), _PROMPT)

    try:
        require_confinement(str(target), caller.environ)
    except KjError as error:
        raise KjError(error.message, "an analyst needs the sandbox, and `kj doctor` names the cure") from error
    await launch.bring_up(caller)
    db = await caller.db()
    if model is None:
        for part in ("analyst", "auditor"):
            await backends.store(db, f"kj-{part}", "scripted", script=str(_SCRIPTS / f"{part}.toml"))
        caller.notify("\nThis is scripted: no model is called. The sandbox, the code and its scores are real.\n")
    # So that there is a Python even where the only one is this program's.
    path = os.pathsep.join([*os.get_exec_path(caller.environ), str(Path(sys.executable).parent)])
    label, environment = fresh_label("churn"), toolchain({**caller.environ, "PATH": path})

    async def begin(db: Database) -> int:
        await contexts.create(
            db, label, "analyst", model or "kj-analyst/script", str(target), None, True, None, environment
        )
        turn = await turns.drive(db, label, _PROMPT)
        # After whatever could be refused, and before any worker can see the turn.
        make_data.write(target / "data")
        return turn

    turn = await turns.find(db, await db.atomically(begin))
    return Example(str(target), _PROMPT, label, await watch(caller, turn))
