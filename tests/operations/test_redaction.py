import json
import subprocess

import pytest
from psycopg.types.json import Jsonb

from tests.support.kernel import refused, shell_call, text

SECRET = 'zqxjkvw9Plugh"Xyzzy\\é7'
# Parts that any spelling of it has, and that the index would keep.
TRACES = ("zqxjkvw", "plugh", "xyzzy")


def traces(postgres, kernel):
    """The tables of a whole dump in which any part of the secret stands, as text or as bytes."""
    dump = subprocess.check_output([postgres.programs / "pg_dump", "--data-only", kernel.url], stderr=subprocess.PIPE)
    parts = [*TRACES, *(word.encode().hex() for word in ("zqxjkvw", "Plugh", "Xyzzy"))]
    tables = dump.decode().lower().split("\ncopy kernel.")
    return {table.split()[0] for table in tables if any(part in table for part in parts)}


def redact(kernel, secret=SECRET):
    return kernel.row("select * from kj.redact(%s, %s)", secret, f"{secret} leaked")


def leak_everywhere(kernel):
    kernel.create()
    kernel.create("bystander")
    kernel.run("select kj.set_instruction('main', 'keys', %s)", f"Use {SECRET}.")
    edited = kernel.say(f"The key is {SECRET}, so guard the key well.")
    kernel.fork("before-the-edit")
    kernel.fork("grandchild", "before-the-edit")
    kernel.run("select kj.edit_block('main', %s, 'The key is gone.')", edited)
    kernel.run("select kj.append_block('main', %s, %s)", kernel.say(f"half: {SECRET[:13]}"), SECRET[13:])

    held = kernel.calling(f"Is {SECRET} the key?")
    block = held.append(f"Yes, {SECRET[:8]}")
    for piece in (SECRET[8:14], SECRET[14:], " is."):
        held.append(piece, block)
    held.finish_call(text(f"Yes, {SECRET} is.", block), shell_call(f"touch '{SECRET}'"))
    ask = held.raise_ask()
    kernel.run("select kj.allow(%s, remember => 'always')", ask)
    held = kernel.claim()
    held.next_step()
    result = held.redeem(ask)
    for piece in (SECRET[:9], SECRET[9:]):
        held.append(piece, result, "tool_result")
    held.call("finish_action", ask, 0, "[cut short]", Jsonb({"folder": SECRET}), Jsonb([]))
    held.next_step()
    held.fail_call("permanent")

    kernel.run("select kj.push_drift('main', 'bystander', %s, stage => true)", SECRET)
    kernel.run("select kj.save_draft('main', %s)", SECRET)
    kernel.run("select kj.put_object(%s)", b"\0KEY=" + SECRET.encode())
    kernel.run(
        "select kj_worker.claim_request('k', 'f'), kj_worker.finish_request('k', %s)", json.dumps(SECRET).encode()
    )
    kernel.run(
        """insert into kernel.unsaved_edit (id, character_id, host, path, updated_at, content)
        values (gen_random_uuid(), 1, 'here', '/.env', now(), %s)""",
        b"\xff\x10\x00\x01" + SECRET.encode() + b"\0",
    )
    kernel.run("select kj.update_index('1 minute')")


def test_no_trace_of_a_secret_is_left_in_a_dump_and_all_else_reads_as_before(postgres, kernel):
    leak_everywhere(kernel)
    assert traces(postgres, kernel) >= {
        *("body", "delta", "revision", "preamble", "ask", "rule", "drift", "draft", "chunk", "keyed_request"),
        *("unsaved_edit", "passage", "gist"),
    }
    contexts = ["main", "before-the-edit", "grandchild", "bystander"]
    before = {context: kernel.contents(context) for context in contexts}
    hashes, quiet = set(kernel.column("select digest from kernel.wording")), kernel.version("bystander")

    done = redact(kernel)

    assert traces(postgres, kernel) == set()
    quoted = json.dumps(SECRET)[1:-1]
    for context in contexts:
        masked = [content.replace(SECRET, "*" * len(SECRET)) for content in before[context]]
        assert kernel.contents(context) == [content.replace(quoted, "*" * len(quoted)) for content in masked]
        assert kernel.replay(context) == kernel.snapshot(context)
    assert len(done.contexts) == 3 and kernel.version("bystander") == quiet
    assert hashes > set(kernel.column("select digest from kernel.wording"))
    assert kernel.value("select content from kernel.unsaved_edit") == b"\xff\x10\x00\x01" + b"*" * 23 + b"\0"
    assert kernel.column("select forgotten_by from kj.rules") == ["hajime"]
    with refused("KJ854"):
        kernel.run("select kj.get_object(%s)", done.objects[0])
    record = kernel.row("select * from kj.operations")
    assert (record.kind, record.character, record.reason) == ("redaction", "hajime", "*" * len(SECRET) + " leaked")

    kernel.run("select kj.update_index('1 minute')")
    assert kernel.rows("select * from kj.search('guard')")
    assert not any("zqxjkvw" in sent for sent in kernel.play("And now?"))
    assert traces(postgres, kernel) == set()
    for table in ("body", "revision", "ask", "preamble", "rule"):
        with refused("KJ901"):
            kernel.run(f"delete from kernel.{table}")


def test_a_follower_of_a_fork_is_told_and_given_the_masked_text(kernel):
    kernel.create()
    block = kernel.say(f"key {SECRET}")
    seen = kernel.version(kernel.fork())
    done = redact(kernel)
    told, replaced = kernel.rows("select * from kj.changes('child', %s)", seen)
    assert told.detail == {"state": "redacted", "redaction": done.id}
    assert (replaced.change, replaced.block_id, replaced.text) == ("replaced", block, "key " + "*" * len(SECRET))


def test_the_api_forgets_the_pages_that_it_shares_between_followers(kernel, api):
    kernel.create()
    path = f"/v1/contexts/main/feed?after={kernel.version()}"
    first = api.feed(path)
    first.next()
    kernel.say(SECRET)
    assert "zqxjkvw" in str(first.events_to(kernel.version()))
    redact(kernel)
    first.events_to(kernel.version())
    assert "zqxjkvw" not in str(api.feed(path).events_to(kernel.version()))


def test_a_secret_that_is_still_streaming_goes_with_its_turn(postgres, kernel):
    kernel.create()
    held = kernel.calling()
    held.append(SECRET[9:], held.append(SECRET[:9]))
    assert redact(kernel).stopped_turns == [kernel.turn().id]
    with refused("KJ501"):
        held.finish_call(text(SECRET))
    assert traces(postgres, kernel) == set() and kernel.replay() == kernel.snapshot()


@pytest.mark.parametrize("is_allowed", [False, True])
def test_a_command_never_runs_with_stars_in_place_of_what_was_reviewed(kernel, is_allowed):
    kernel.create()
    ask = kernel.asking("rm zqxjkvw-file")
    if is_allowed:
        kernel.run("select kj.allow(%s)", ask)
    redact(kernel, "zqxjkvw-file")
    assert (kernel.turn().state, kernel.claims()) == ("cancelled", [])


def test_a_conversation_that_a_worker_has_cached_is_never_extended(kernel):
    kernel.create()
    held = kernel.calling(SECRET)
    held.finish_call(text("ok"))
    redact(kernel)
    assert kernel.calling().began["conversation"] != held.began["conversation"]


def test_an_object_is_found_where_the_secret_crosses_two_chunks(kernel):
    kernel.run("select kj.put_object('a')")
    kernel.run("update kernel.chunk set data = %s", SECRET[:9].encode())
    kernel.run("insert into kernel.chunk select object_id, 1, digest, %s from kernel.chunk", SECRET[9:].encode())
    assert len(redact(kernel).objects) == 1


@pytest.mark.parametrize(
    ("secret", "code"),
    [(None, "KJO01"), ("short", "KJO01"), ("*" * 9, "KJO01"), ("tool_result", "KJO02"), ("assistant", "KJO02")],
)
def test_what_would_damage_everything_is_refused(kernel, secret, code):
    with refused(code):
        redact(kernel, secret)


@pytest.mark.parametrize("function", ["redact", "find_secret"])
def test_only_the_default_reviewer_may(kernel, stranger, function):
    kernel.create()
    with refused("KJ319"), kernel.acting():
        kernel.run(f"select kj.{function}(%s)", SECRET)
    kernel.run("select kj.create_character('amy'), kj.bind_role('guest', 'amy')")
    with refused("KJ106"):
        stranger.run(f"select kj.{function}(%s)", SECRET)


def test_an_open_transaction_is_named_as_what_is_in_the_way(kj, kernel):
    kernel.create()
    kernel.run("alter function kj.redact set lock_timeout = '10ms'")
    with kernel.connection.transaction():
        kernel.say(SECRET)
        assert kj("block", "redact", SECRET, "--confirm").failed_with("an open transaction")


def test_the_verb_looks_then_wants_confirming_then_masks_the_logs_too(kj, kernel, home):
    kernel.create()
    kernel.say(SECRET)
    (log := home.job_log(1)).parent.mkdir(parents=True)
    log.write_text(f"a {SECRET} b {SECRET}")
    piped = {"input": SECRET.encode() + b"\n"}
    assert "body.content (1)" in kj("block", "redact", "-", "--dry-run", **piped).out
    assert kj("block", "redact", "-", **piped).failed_with("needs confirming")
    assert kernel.contents() == [SECRET] and SECRET in log.read_text()
    assert kj.json("block", "redact", "-", "--confirm", **piped)["logs"] == [str(log)]
    assert log.read_text() == f"a {'*' * 23} b {'*' * 23}"
    assert "nowhere" in kj("block", "redact", SECRET, "--dry-run").out


def test_what_an_editor_puts_around_a_secret_spares_no_copy(kj, kernel):
    kernel.create()
    kernel.say("key=sk-12345678;")
    assert kj.json("block", "redact", "-", "--dry-run", input=b"\xef\xbb\xbfsk-12345678 \r\n")["contexts"]
    assert "one at a time" in kj("block", "redact", "-", "--dry-run", input=b"sk-12345678\nsk-87654321\n").err
