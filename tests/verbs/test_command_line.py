import json
import shlex
import subprocess

import pytest

from kaijutsu.cli.main import NOUNS
from kaijutsu.kernel.database import for_libpq
from kaijutsu.verbs.parse import find_verb, parse_arguments
from tests.support.command import KJ


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("contxt list", "did you mean `kj context`?"),
        ("context", "needs a verb"),
        ("ledger alow 1", "did you mean `kj ledger allow`?"),
        ("drive main", "--prompt"),
        ("wait main --timeout nan", "is not a number"),
        ("up --port 70000", "from 0 to 65535"),
        ("context list --nope", "has no flag --nope"),
        ("approve 1", "did you mean `kj ledger allow`?"),
        ("ls", "did you mean `kj context list`?"),
        ("context remove main", "did you mean `kj context archive`?"),
        ("track play jam", "did you mean `kj transport play`?"),
        ("'fix the tests'", "kj run 'fix the tests'"),
        ("--model x run", "flags go after the verb"),
        ("wait", "needs CONTEXT (a label"),
        ("wait main --timout 3", "did you mean --timeout?"),
        ("wait main --timeout soon", "5m and 2h work too"),
        ("search x --timeout 3m", "from 0.01 to 120"),
        ("usage --since yesterday", "is not a day or a time"),
        ("connect", "claude, codex, zed"),
        ("drive main --prompt -x", "write --prompt=-x"),
        ("say main hello there", "quote text that has spaces"),
        ("share ''", "it is empty"),
        ("import ''", "it is empty"),
        ("rc reseed ''", "it is empty"),
        ("workspace set mine ''", "it is empty"),
        ("run --continue --context x go", "each choose"),
    ],
)
def test_wrong_usage_exits_with_2(kj, words, message):
    assert kj(*shlex.split(words)).failed_with(message, code=2)


@pytest.mark.parametrize(
    ("line", "name", "value"),
    [
        ("wait main --timeout 1.5m", "timeout", 90),
        ("wait main --timeout 250ms", "timeout", 0.25),
        ("loop plan.md --check true --check-timeout 2h", "check_timeout", 7200),
        ("tail -fn 5", "last", 5),
        ("tail --follow", "follow", True),
        ("mcp --as helper", "character", "helper"),
        ("ledger list --all", "history", True),
    ],
)
def test_a_span_may_have_a_unit_and_a_flag_another_spelling(line, name, value):
    named = find_verb(NOUNS, line.split())
    assert parse_arguments(named.verb, named.words)[name] == value


def test_a_preset_holds_a_flag_by_its_long_name(kj):
    assert kj.json("preset", "save", "short", "tail", "-n", 5)["arguments"] == {"last": 5}


def test_a_file_whose_name_is_not_utf8_is_reported_in_json(kj, project):
    (project / "caf\udce9.abc").write_text("CDEF")
    assert kj.json("abc", "midi", "caf\udce9.abc")["path"] == "caf\ufffd.mid"


def test_json_goes_before_or_after_and_a_double_dash_ends_flags(kj):
    assert kj("--json", "context", "list").out == kj("context", "list", "--json").out == "[]\n"
    kj.json("context", "create", "main")
    kj("say", "main", "--", "--json")
    assert kj.json("block", "list", "main")[-1]["content"] == "--json"


def test_an_error_has_a_message_and_a_hint_and_prints_no_result(kj):
    for label in ("api-tests", "api-docs"):
        kj.json("context", "create", label)
    ran = kj("--json", "block", "list", "api")
    assert (ran.code, ran.out) == (1, "")
    assert ran.err.splitlines() == [
        'kj: "api" matches 2 contexts: api-docs, api-tests',
        "hint: type more of the label, or use an id from `kj context list`",
    ]


def test_a_dot_is_the_context_in_the_environment(kj, monkeypatch):
    kj.json("context", "create", "main")
    assert kj("context", "info", ".").failed_with("KJ_CONTEXT")
    monkeypatch.setenv("KJ_CONTEXT", "main")
    assert kj.json("context", "info", ".")["label"] == "main"
    assert kj("context", "info", ".parent").failed_with("has no parent")


def test_text_stays_text_in_a_table_and_exact_in_json(kj):
    kj.json("context", "create", "main")
    kj.json("say", "main", "-", input=b"\x1b[2J\ta\0\xff'; drop table x")
    assert kj("block", "list", "main").out.splitlines()[-1].endswith("\\x1b[2J\\ta\ufffd\ufffd'; drop table x")
    assert kj.json("block", "list", "main")[-1]["content"] == "\x1b[2J\ta\ufffd\ufffd'; drop table x"


def test_too_much_input_is_refused(kj):
    kj.json("context", "create", "main")
    assert kj("drive", "main", "--prompt", "-", input=b"x" * (16 * 1024 * 1024 + 1)).failed_with("16 MiB")


def test_waiting_times_out_with_4_and_says_that_no_worker_runs(kj):
    kj.json("context", "create", "main")
    assert "No worker is running" in kj("drive", "main", "--prompt", "go").err
    ran = kj("wait", "main", "--timeout", 0, "--json")
    assert ran.failed_with("still queued", code=4)
    assert json.loads(ran.out)["state"] == "queued"


def test_a_missing_folder_or_file_is_refused(kj):
    assert kj("context", "create", "x", "--cwd", "~nowhere").failed_with("nowhere")
    ran = kj("backend", "set", "b", "--kind", "anthropic", "--api-key-file", "sk-ant-secret")
    assert ran.failed_with("does not exist") and "secret" not in ran.err


def test_characters_can_be_listed_and_renamed(kj):
    kj.json("character", "rename", "hajime", "first")
    assert kj("whoami").out == "first\n"
    assert "first\thuman\tyes" in kj("character", "list").out


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("postgresql://me:hunter2@/db?host=/nonexistent", "cannot reach the database"),
        ("postgresql:///db?host=/nonexistent&password=hunter2", "cannot reach the database"),
        ("postgresql://me:hunter2@127.0.0.1:99999/db", "is not a Postgres URL"),
        ("host=/nonexistent password='a hunter2'", "is not a Postgres URL"),
        ("mysql://me:hunter2@127.0.0.1/db", "is not a Postgres URL"),
        ("postgresql://me:hunter2@127.0.0.1:port/db", "is not a Postgres URL"),
    ],
)
@pytest.mark.parametrize("verb", ["status", "up"])
def test_a_bad_database_url_is_one_message_without_the_password(kj, monkeypatch, verb, url, message):
    monkeypatch.setenv("KJ_DATABASE_URL", url)
    ran = kj(verb)
    assert ran.failed_with(message) and "hunter2" not in ran.err


def test_a_url_may_hold_settings_that_only_libpq_knows(kj, kernel, monkeypatch):
    monkeypatch.setenv("KJ_DATABASE_URL", kernel.url + "&connect_timeout=5&keepalives=1")
    assert kj("whoami").out == "hajime\n"


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("postgresql://me:a%40b@host/db", "postgresql://me@host/db"),
        ("postgresql:///db?password=a%40b", "postgresql:///db"),
        ("postgresql:///db?host=/run&password=a%40b&port=1", "postgresql:///db?host=/run&port=1"),
    ],
)
def test_psql_and_pg_dump_never_get_a_password_on_their_command_line(url, shown):
    assert for_libpq(url) == (shown, {"PGPASSWORD": "a@b"})


def test_a_closed_stream_is_an_empty_one():
    ran = subprocess.run(["sh", "-c", '"$0" abc check - <&- >&-', KJ], capture_output=True, text=True)
    assert ran.returncode == 1 and ran.stderr.startswith("kj: ") and "no music" in ran.stderr


def test_a_script_may_pass_an_optional_context_folder_or_address_empty(kj, kernel, project):
    kernel.create("main")
    assert kj.json("start", "--context=", "--cwd=", "--model=fake/model", "go")["context"] != "main"
    assert kj.json("context", "create", "here", "--cwd=")["cwd"] == str(project)
    assert kj.json("backend", "set", "hosted", "--kind=openai", "--base-url=")["base_url"] is None
