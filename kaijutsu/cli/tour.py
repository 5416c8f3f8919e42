import os
import shlex
import shutil
import sys
from pathlib import Path
from typing import Annotated

from kaijutsu.cli import console, launch
from kaijutsu.cli.chat import chat, sit
from kaijutsu.kernel import backends
from kaijutsu.providers.scripted import read_script
from kaijutsu.seats.watch import watch
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Arg, Effect, Side, Unfinished, verb
from kaijutsu.verbs.start import start_coder
from kaijutsu.verbs.turn import Outcome, judge

_SCRIPT = Path(__file__).with_suffix(".toml")

_ATTACH_A_MODEL = """\
That was a script. To attach a model:
  hosted (needs an API key)   export ANTHROPIC_API_KEY=...   (or OPENAI_API_KEY)
  or on this machine          kj backend local               (no key; downloads about 3.6 GB)"""

_NEXT = """\
Then, in any project:         kj   to chat, or   kj run "explain this code"
See what just happened:       kj block list {label}
                              kj psql -c 'select source, state, outcome from kj.asks'
Watch it in a browser:        kj login
The kernel is still up.       kj down   stops it"""


def _judge(outcome: Outcome) -> Unfinished | None:
    """Leaving the ask for later is one of the things that the tour offers."""
    return None if outcome.ask else judge(outcome)


@verb("tour", Effect.WRITE, side=Side.CALLER, show=lambda _: "", judge=_judge)
async def tour(
    caller: Caller,
    *,
    scripted: Annotated[bool, Arg("play the script even if a model is configured")] = False,
    then_chat: Annotated[bool, Arg("end in `kj chat`, if there is a model and a terminal")] = False,
) -> Outcome:
    """Start the kernel and go through one turn: a reply, an ask, a command and its output.

    With no model configured, a script plays the model's part, and says so.
    """
    await launch.bring_up(caller)
    db = await caller.db()
    model = None if scripted else await backends.default_model(db)
    if model is None:
        await backends.store(db, "kj-tour", "scripted", script=str(_SCRIPT))
    caller.notify(
        f"\nThis tour is played by {model}.\n"
        if model
        else "\nThis tour is scripted: no model is called. The kernel, worker, ledger and shell are real.\n"
    )

    folder = caller.home.path / "tour"
    folder.mkdir(exist_ok=True)
    command = read_script(_SCRIPT).reply[0].calls[0].input["command"]
    prompt = f"Greet me in a sentence, run exactly `{command}` with your shell, and tell me what it printed."
    turn = await start_coder(db, "tour", model or "kj-tour/script", str(folder), prompt, sandbox=False)
    outcome = await watch(caller, turn, answers_itself=lambda ask: ask.source == command)

    if outcome.ask and (waiting := judge(outcome)):
        caller.notify(f"\n{waiting.message}\n{waiting.hint}")
    if _judge(outcome) is None:
        advice = [_path_advice(), "" if model else _ATTACH_A_MODEL, _NEXT.format(label=turn.context)]
        print("", *filter(None, advice), sep="\n", file=sys.stderr if caller.wants_json else sys.stdout)
        if then_chat and model and console.is_interactive() and not caller.wants_json:
            print()
            console.show(chat.show(await sit(caller)))
    return outcome


def _path_advice() -> str:
    program = Path(sys.argv[0]).absolute()
    found = shutil.which("kj")
    if found and Path(found).samefile(program):
        return ""
    own = Path("~/.local/bin").expanduser()
    if str(own) in os.get_exec_path() and own.is_dir() and not found:
        command = f"ln -s {shlex.quote(str(program))} ~/.local/bin/"
    else:
        # At the end, so that this environment's python and pytest do not hide a project's own.
        command = f'export PATH="$PATH":{shlex.quote(str(program.parent))}'
    return f"Put kj on your PATH:          {command}"
