"""Fills a kernel with one of everything, through its verbs and a running worker.

It leaves work unfinished on purpose: a pending ask, a running command, a background job and a staged drift.
"""

import json
import os
import shlex
from pathlib import Path

from kaijutsu.kernel import release
from tests.support.nowhere import NOWHERE
from tests.support.waiting import eventually

FIRST_RELEASE = "20261225000600"
LAST_WITHOUT_CHECKPOINTS = "20261225002300"
SCRIPTS = {
    "chat": 'repeat = true\n[[reply]]\nthinking = "Hm."\ntext = "Noted, in a few streamed words: 会術 🎹"',
    "slow": 'pace = 0.03\nrepeat = true\n[[reply]]\ntext = "This reply is slow enough to leave deltas behind."',
    "code": """
        [[reply]]
        calls = [{ tool = "read", input = { path = "notes.txt" } }]
        [[reply]]
        calls = [{ tool = "edit", input = { path = "notes.txt", old_string = "old", new_string = "new" } }]
        [[reply]]
        calls = [{ tool = "shell", input = { command = "touch denied" } }]
        [[reply]]
        calls = [{ tool = "shell", input = { command = "touch remembered" } }]
        [[reply]]
        calls = [{ tool = "shell", input = { command = "mkdir family" } }]
        [[reply]]
        calls = [{ tool = "shell", input = { command = "touch bg && sleep 600", background = true } }]
        [[reply]]
        text = "Done."
    """,
    "ask": """
        [[reply]]
        calls = [{ tool = "shell", input = { command = "echo once >> asked" } }]
        [[reply]]
        text = "Ran."
    """,
    "run": """
        [[reply]]
        calls = [{ tool = "shell", input = { command = "echo once >> started; sleep 600" } }]
        [[reply]]
        text = "Ran."
    """,
    "make": """
        [[reply]]
        calls = [{ tool = "write", input = { path = "report.md", content = "# Findings" } }]
        [[reply]]
        calls = [{ tool = "shell", input = { command = "echo weights > model.pkl" } }]
        [[reply]]
        text = "Made."
    """,
    "short": '[[reply]]\ntext = "Only one."',
}
PIXEL = bytes.fromhex(
    "89504e470d0a1a0a0000000d49484452000000010000000108060000001f15c489"
    "0000000d49444154789c63f8cfc0f01f00050001ff89993d1d0000000049454e44ae426082"
)


def fill(kj, project):
    version = release.ours().migration
    is_first_release = version == FIRST_RELEASE

    def do(lines):
        return [kj.json(*shlex.split(line)) for line in lines.strip().splitlines()][-1]

    def ask_of(context):
        assert kj.wait(context).code == 3
        return next(ask["id"] for ask in kj.json("ledger", "list") if ask["context"] == context)

    (project / "notes.txt").write_text("old\n")
    (project / "pixel.png").write_bytes(PIXEL)
    for name, script in SCRIPTS.items():
        (project / f"{name}.toml").write_text(script)
        do(f"backend set {name} --kind scripted --script {name}.toml")
    do(f"""
        backend set far --kind anthropic --base-url {NOWHERE} --api-key-env NO_SUCH_KEY --window 50000
        backend default chat/model
        character create amy
        character create gone
        character retire gone --confirm
        key add --as amy --note laptop
        handoff note "Mind the gap"
        preset save tail fork --exclude 0:end-2
        context create talk --model slow/model
    """)
    if is_first_release:
        do("character create scorer")  # A later migration wants this name.
    else:
        Path(os.environ["KJ_HOME"], "config/hooks.toml").write_text('[before.seen]\nsource = "touch"\naction = "log"\n')
    do(f"key revoke {do('key add --as amy')['id']}")
    assert kj.turn("Say something about herons", "talk").code == 0
    _write_blocks(do)
    do("""
        fork talk --name whole
        fork talk --name thin --preset tail
        fork talk --name compacted --compact
        context window whole --last 5
        drift push talk whole "pushed"
        drift push talk whole "staged" --stage
        drift pull thin talk
        drift merge thin "merged"
        context janitor whole
        context conclude thin
        context rename thin thinner
        context promote whole --seat 3
        context create old
        context archive old --confirm
        context create keyless --model far/model
        context create brief --model short/model
        context create rotated
    """)
    turns = [("whole", 0), ("rotated", 0), ("keyless", 1), ("brief", 0), ("brief", 1)]
    assert [(context, kj.turn("Go on", context).code) for context, _ in turns] == turns
    do("""
        context rotate rotated --confirm
        workspace set home .
        context create code --type coder --model code/model --cwd .
        workspace use code home
        context create asking --type coder --model ask/model --cwd .
        context create running --type coder --model run/model --cwd .
        context create stopped --type coder --model ask/model --cwd .
        drive code --prompt "Change the notes"
    """)
    answers = {"denied": "deny {} --reason no", "remembered": "allow {} --remember always"}
    answers["family"] = "allow {} --remember project --family"
    while kj.wait("code").code == 3:
        [ask] = kj.json("ledger", "list")
        do("ledger " + answers.get(ask["source"].split()[-1], "allow {}").format(ask["id"]))
    do(f"""
        ledger forget {do("ledger rules")[0]["id"]}
        ledger delegation grant director --to amy
        undo code
        drive stopped --prompt Go
    """)
    do(f"""
        ledger escalate {ask_of("stopped")} --to amy --reason yours
        ledger reclaim {ask_of("stopped")}
        interrupt stopped
        drive running --prompt Go
        drive asking --prompt Go
    """)
    do(f"ledger allow {ask_of('running')}")
    ask_of("asking")
    eventually((project / "started").exists)
    if not is_first_release:
        _add_later_things(kj, do, project)
    if version > LAST_WITHOUT_CHECKPOINTS:
        _add_files_and_songs(kj, do, ask_of, project)


def _write_blocks(do):
    note, moved = do("say talk 'A note'")["id"], do("say talk 'To be moved'")["id"]
    task = do("task add talk Plan")["id"]
    do(f"""
        block edit talk {note} --content "An edited note"
        block append talk {note} --content ", and more"
        block move talk {moved} --before {note}
        block exclude talk {moved}
        block instruct talk tone --content "Be brief."
        block create talk --content "A pixel" --hash {do("cas put pixel.png")["hash"]}
        cas put notes.txt
        task add talk Step --parent {task}
        task set talk {task} done
    """)


def _add_later_things(kj, do, project):
    (project / "session.jsonl").write_text(
        json.dumps(
            {"type": "user", "sessionId": "s", "uuid": "u", "message": {"role": "user", "content": "Imported words"}}
        )
    )
    do("""
        alias set quick chat/model
        cast set toolie quick --max-steps 9
        model set far/model --input 3 --output 15
        budget set talk --tokens 1000000
        draft save talk "Half a thought"
        key login
        import session.jsonl
        track create jam --tempo 240 --bars 1
        track add jam "CDEF GABc|"
        track seat jam --players 1 --scripted
        transport play jam
        search herons --words
    """)
    assert kj.turn("Within a budget", "talk").code == 0


def _add_files_and_songs(kj, do, ask_of, project):
    (folder := project.with_name("study")).mkdir()
    (folder / "data.csv").write_text("a,b\n1,2\n")
    do(f"context create maker --type coder --model make/model --cwd {folder}")
    do('drive maker --prompt "Fit a model"')
    do(f"ledger allow {ask_of('maker')}")
    assert kj.wait("maker").code == 0
    do(f"""
        artefact promote maker model.pkl --name churn --input data.csv
        fork maker --name other --files
        trust {folder} --decline
        schedule add nightly --cron "0 3 * * *" --zone Europe/Berlin --prompt Tidy --cwd {folder} --no-sandbox
        context create doomed --model chat/model
    """)
    assert kj.turn("Spend a little", "doomed").code == 0
    do("""
        context delete doomed --confirm
        cast set transcriber far/model
        track seat song --create --chart blues --scripted
        track direct song bass --fallback silence
        track add song "CDEF GABc | CDEF GABc |"
    """)
