"""Types each page's examples, in order, into real bash beside a fresh kernel whose model is a script."""

import ast
import json
import os
import re
import shutil
import subprocess
import sys
import threading
import tomllib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pglast
import pytest
import yaml

from kaijutsu.cli.main import NOUNS
from kaijutsu.kernel.release import SHIPPED
from kaijutsu.verbs.parse import find_verb, parse_arguments, take_flag, take_presets
from tests.support.openai import chat, chunk
from tests.support.pages import PAGES, examples, kj_calls
from tests.support.reader import Reader
from tests.support.search import add_pgvector, toy_vector
from tests.support.warm_kj import warm_kj

# A command that begins like this is only parsed.
NOT_RUN = {
    r"make ": "the project's own targets, which .ci/run runs",
    r"kj( +#|$)|kj db reader": "needs a terminal",
    r"kj share|(KJ_\w+=.* )?kj audio node|kj worker|kj api": "runs until it is stopped",
    r"kj audio (route|join|keep|admit)": "needs an audio node with MIDI ports, or its role",
    r"kj evidence desktop": "needs a display and a browser; `make desktop-check` has them",
    r"kj (up|down) .*--service": "would change the reader's service manager",
    r"kj notify (on --service|off \w)": "names a hosted service",
    r"kj up --(listen|proxy)": "serves other machines",
    r"export KJ_DATABASE_URL=|export KJ_URL=https|psql -c": "needs a server of the reader's own",
    r"kj server add tracker": "needs a hosted MCP server",
    r"python3 -m venv ~/piper|~/piper/bin/": "downloads a voice",
    r"export (PATH=.*piper|KJ_VOICE=)|kj explain .* --first": "needs that voice",
    r".* \| gh ": "posts to GitHub",
    r'eval "\$\(kj widget zsh': "needs zsh",
    r"(?s).*await peer\.serve": "runs until it is stopped",
}

# Changes that keep a command quick and silent, and off the usual port.
CHANGED = {
    r"kj up\b[^#]*": r"\g<0> --port 0 ",
    r"(kj jam --chart \S+).*": r"\1 --scripted --no-audio --tempo 400 --phrases 1",
    r"kj jam \w.*": r"\g<0> --scripted --no-audio --tempo 400 --bars 1 --phrases 1",
    r"kj jam +#.*until Ctrl\+C": """kj jam --scripted --no-audio &
        until kj transport list | grep playing || ! kill -0 $!; do sleep 0.1; done; kj transport stop jam; wait $!""",
    r"kj explain \S+$": r"\g<0> --size 320x180",
    r"--before 42": """--before $(kj rewind | awk 'NR == 2 { print $1 }')""",
    r"(optimisers.py) [\d.]+": r"\1 0",
}

NEEDS = {
    **dict.fromkeys(["--sandbox", "kj trust", "kj try", "kj analyst"], "bwrap"),
    "curl ": "curl",
    "kj explain": "ffmpeg",
}

REPLY = "The uploader retries forever when the bucket returns 503."

# Every page's reader is in a git repository, and has a default model.
START = """git init -q -b main && printf 'test:\\n\\t@echo ok\\n' > Makefile && git add . && git commit -qm Start"""

TRANSCRIPTS = f"""mkdir -p ~/.claude/projects ~/.codex/sessions &&
cp {SHIPPED}/tests/archive/samples/claude.jsonl ~/.claude/projects &&
cp {SHIPPED}/tests/archive/samples/codex.jsonl ~/.codex/sessions"""

SOUNDS = """python -c 'import wave
with wave.open("chime.wav", "w") as file:
    file.setparams((1, 2, 8000, 0, "NONE", ""))
    file.writeframes(bytes(64000))' && cp chime.wav break.flac"""

# What else a page takes its reader to have.
GIVEN = {
    "README.md": TRANSCRIPTS,
    "docs/export.md": TRANSCRIPTS,
    "docs/artefacts.md": "kj context create churn --type coder && kj run --context churn 'Fit a model'",
    "docs/charts.md": f"ln -s {SHIPPED}/docs docs",
    "docs/contexts.md": "printf '\\x89PNG\\r\\n\\x1a\\n' > screen.png",
    "docs/editors.md": "kj context create claude-fix-the-build",
    "docs/mcp-servers.md": """echo '{"mcpServers": {"db": {"command": "uvx"}}}' > .mcp.json""",
    "docs/models.md": "mkdir ~/.config && echo key | tee ~/.config/router.key > spare.key",
    "docs/cues.md": f"{SOUNDS} && printf 'X:1\\nK:C\\nCEG2|\\n' > tune.abc && kj track create jam",
    "docs/operations.md": "kj context create notes && echo -n sk-leaked-by-mistake | tee leaked.txt | kj say notes -",
    "docs/review.md": "git switch -qc work && echo one > a.py && git add . && git commit -qm One && echo two >> a.py",
    "docs/score.md": "kj jam --chart blues --scripted --no-audio --tempo 400 --phrases 6",
    "docs/search.md": "kj context create uploader && kj run --context uploader 'What is wrong?'",
    "docs/sql.md": "kj context create notes",
    "docs/tools.md": "mkdir -p ~/shop/{api,web,vendor}",
}

# The model's part, where one sentence will not do.
SCRIPTS = {
    "docs/artefacts.md": """[[reply]]
        calls = [{ tool = "write", input = { path = "out/model.pkl", content = "weights" } }]
        [[reply]]
        text = "Fitted." """,
    "docs/checkpoints.md": """[[reply]]
        calls = [{ tool = "write", input = { path = "parser.py", content = "pass" } }]
        [[reply]]
        text = "Written." """,
    "docs/gate.md": """[[reply]]
        calls = [{ tool = "shell", input = { command = "rm -rf build" } }]
        [[reply]]
        text = "It is gone." """,
    "docs/suggest.md": '[[reply]]\ntext = "find . -size +100M"',
    "docs/tools.md": """[[reply]]
        calls = [{ tool = "write", input = { path = "parser.py", content = "" } }]
        [[reply]]
        text = "Fixed." """,
    "docs/worktrees.md": """[[reply]]
        calls = [{ tool = "write", input = { path = "parser.py", content = "pass" } }]
        [[reply]]
        text = "Fixed." """,
}

# These start and stop kernels themselves.
WITH_A_KERNEL_OF_THEIR_OWN = ["docs/operations.md", "README.md"]


def is_run(example):
    return not any(re.match(start, example.text) for start in NOT_RUN)


def has_steps(page):
    return any(e.path or (e.language in ("sh", "sql", "python") and is_run(e)) for e in examples(page))


class Elsewhere(BaseHTTPRequestHandler):
    """Stands in for every address that an example names: a model, an embedder and a webhook."""

    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if self.path.endswith("/embeddings"):
            vectors = [{"index": n, "embedding": toy_vector(text)} for n, text in enumerate(asked["input"])]
            kind, body = "application/json", json.dumps({"data": vectors})
        else:
            kind, body = "text/event-stream", "".join(f"data: {json.dumps(c)}\n\n" for c in chat(chunk(content="ok")))
        self.send_response(200)
        self.send_header("content-type", kind)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def elsewhere():
    with ThreadingHTTPServer(("127.0.0.1", 0), Elsewhere) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture(scope="module")
def programs():
    """`kj`, and a `uvx` that fetches nothing."""
    with warm_kj() as folder:
        Path(folder, "uvx").write_text(f"#!/bin/sh\nexec {sys.executable} -IS {SHIPPED}/tests/support/mcp_server.py")
        Path(folder, "uvx").chmod(0o755)
        yield folder


@pytest.fixture(scope="module")
def reader_role(postgres):
    postgres.admin.execute("create role docs_reader login")
    return "docs_reader"


@pytest.fixture
def reader(environ, programs, elsewhere, monkeypatch):
    """Not yet begun, so that a test can add to its environment."""
    (folder := Path(environ["HOME"], "shop")).mkdir()
    subprocess.run(START, shell=True, cwd=folder, env=environ, check=True)
    path = f"{programs}{os.pathsep}{environ['PATH']}"
    monkeypatch.setenv("PATH", path)
    return Reader(folder, environ | {"PATH": path, "ANTHROPIC_BASE_URL": elsewhere, "OPENAI_BASE_URL": elsewhere})


def write_script(page, reader):
    script = Path(reader.environ["HOME"], "script.toml")
    script.write_text("repeat = true\n" + SCRIPTS.get(page, f'[[reply]]\ntext = "{REPLY}"'))
    return script


def follow(page, reader, address_for, kernel=None):
    steps = [example for example in examples(page) if is_run(example)]
    for words, program in NEEDS.items():
        if any(words in step.text for step in steps) and not (shutil.which(program) or os.environ.get("CI")):
            pytest.skip(f"needs {program}")
    reader.type(GIVEN.get(page, ":"))
    for step in steps:
        text = re.sub(r"https?://[\w.:-]+", lambda found: address_for(found[0]), step.text)
        if step.path:
            reader.save(step)
        elif step.language == "sh":
            for typed, instead in CHANGED.items():
                text = re.sub(typed, instead, text)
            reader.run(step, text)
        elif step.language == "python":
            reader.type(f"python - <<'EOF'\n{text}EOF", where=step.where)
        elif step.language == "sql":
            for statement in pglast.split(text):
                kernel.run(statement)


@pytest.mark.parametrize(
    "page", [p for p in PAGES if p.startswith("docs/") and p not in WITH_A_KERNEL_OF_THEIR_OWN and has_steps(p)]
)
@pytest.mark.slow
def test_a_guide_can_be_followed(page, kernel, home, worker, reader, reader_role, elsewhere, request):
    if page == "docs/search.md":
        add_pgvector(request.getfixturevalue("postgres"), kernel)
    for backend in ("anthropic", "local"):
        kernel.run("select kj.set_backend(%s, 'scripted', script => %s)", backend, str(write_script(page, reader)))
    kernel.run("select kj.set_default_model('anthropic/claude-sonnet-5-6'), kj.set_embedding_model(null)")
    kernel.run("select kj.set_reader(%s, 'unused')", reader_role)
    reader.environ |= {"KJ_HOME": str(home.path), "KJ_DATABASE_URL": kernel.url}
    with reader:
        follow(page, reader, lambda url: request.getfixturevalue("api").url if ":7413" in url else elsewhere, kernel)


def test_the_readme_and_the_operators_guide_can_be_followed_on_a_whole_kernel(reader, elsewhere):
    with reader:
        try:
            reader.type(
                f"kj up --detach --port 0 && kj index off"
                f" && kj backend set anthropic --kind scripted --script {write_script('README.md', reader)}"
                " && kj backend default anthropic/claude-sonnet-5-6"
            )
            for page in WITH_A_KERNEL_OF_THEIR_OWN:
                follow(page, reader, lambda _: elsewhere)
        finally:
            reader.type("kj down; KJ_HOME=~/restored kj down")


def test_every_example_is_well_formed_whether_or_not_it_is_run():
    checks = {"json": json.loads, "toml": tomllib.loads, "python": ast.parse, "sql": pglast.parse_sql}
    checks["yaml"] = yaml.safe_load
    for example in (example for page in PAGES for example in examples(page)):
        print(example.where)
        assert example.language in ("sh", "diff", "markdown", "text", *checks)
        checks.get(example.language, str)(example.text)
        assert example.language != "text" or not re.search(r"^(\$ )?kj ", example.text, re.M)
        if example.language == "sh" and not is_run(example):
            assert kj_calls(example.text) or not re.search(r"\bkj ", example.text.partition(" #")[0])
            for words in filter(None, kj_calls(example.text)):
                named = find_verb(NOUNS, take_flag(take_flag(words, "--json")[0], "--confirm")[0])
                parse_arguments(named.verb, take_presets(named.words)[0])


def test_each_excuse_is_needed():
    texts = [example.text for page in PAGES for example in examples(page)]
    assert [start for start in NOT_RUN if not any(re.match(start, text) for text in texts)] == []
    assert {*GIVEN, *SCRIPTS} <= {*PAGES}
