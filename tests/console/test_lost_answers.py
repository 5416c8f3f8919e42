"""A write whose answer is lost is neither doubled nor dropped."""

import re
from collections import defaultdict
from pathlib import Path

import pytest
from playwright.sync_api import expect
from psycopg.types.json import Jsonb

import kaijutsu_api.console
from kaijutsu.verbs import NOUNS
from kaijutsu.verbs.declare import Effect, Side
from kaijutsu.verbs.parse import verbs_of
from tests.console.hands import heard
from tests.console.writes import ROUTES, VERBS, WORKED
from tests.support import loops, schedules

STATIC = Path(kaijutsu_api.console.__file__).with_name("static")
# All that the kernel holds, but for what any request or open page touches.
EVERYTHING = """select md5(string_agg(
    query_to_xml(format('select t::text from kernel.%I t order by 1', tablename), false, false, '')::text, ''
    order by tablename)) from pg_tables
    where schemaname = 'kernel' and tablename not in ('keyed_request', 'attachment', 'token')"""
PATCH = "diff --git a/a b/a\n@@ -1 +1 @@\n-x\n+y\n"
RUN = """async (argv) => {
  const { kj } = await import("/console/kernel/api.js");
  return kj(...argv).then(() => "done", (error) => error.message);
}"""


def lose_answer(page, url, *, arrives=True):
    page.route(url, lambda route: (arrives and route.fetch(), route.abort()), times=1)


def file(name, content=b"notes"):
    return {"name": name, "mimeType": "text/vnd.trolltech.linguist", "buffer": content}


def test_every_write_in_the_source_is_among_those_whose_answer_is_lost():
    """Reads the source, for writes that no test makes. The `visit` fixture watches for those that one does."""
    sources = {path.relative_to(STATIC).as_posix(): path.read_text() for path in STATIC.rglob("*.js")}
    # Only a request with a method can write.
    senders = [name for name, text in sources.items() if re.search(r"\bmethod[,:]|sendBeacon|XMLHttp", text)]
    assert senders == ["kernel/api.js"]
    whole = "\n".join(sources.values())
    found = set()
    for noun in NOUNS:
        calls = re.findall(rf'(?:\b(?:kj|act|runAloud)\(\s*\[?|argv\b[^;\n]*\[|\bverb: )"{noun}"([^;]{{0,90}})', whole)
        for verb in verbs_of(NOUNS, noun) if calls else []:
            may_write = verb.effect_varies or verb.effect(defaultdict(bool)) is not Effect.READ
            is_named = any(all(f'"{word}"' in call for word in verb.name.split()[1:]) for call in calls)
            if may_write and is_named and verb.side is Side.KERNEL and not verb.stands_for:
                found.add(verb.name)
    assert found == {*VERBS, *WORKED} - {"say", "context rename"}
    for name, test in WORKED.items():
        assert f'press_twice(page, "{name}"' in Path(__file__).with_name(test).read_text()

    routes = {
        (name, path) for name, text in sources.items() for path in re.findall(r"\b(?:post|put)\(\s*([^,)]+)", text)
    }
    assert {route for route in routes if not route[1].startswith('"/v1/kj')} == {
        ("conversation/attachments.js", "path"),
        ("conversation/rewind.js", "`/v1/contexts/${fork}/draft`"),
        ("kernel/draft.js", "this.path"),
        ("kernel/draft.js", "`${this.path}/send`"),
        ("speech/take.js", '"/v1/transcriptions"'),
        ("text/typeset.js", "`/v1/console/${job}`"),
        ("views/well.js", '"/v1/logout"'),
    }
    assert set(ROUTES.values()) <= set(globals())


@pytest.mark.slow
def test_no_write_is_done_twice_when_its_answer_is_lost(kernel, api, visit, verb, project):
    kernel.create()
    kernel.play("first")
    api.token("guest")
    names = {
        "folder": project,
        "prompt": kernel.id_of("first"),
        "task": kernel.value("select id from kj.add_task('main', 'tidy')"),
        "asks": [kernel.asking(f"touch {n}", context=kernel.create(f"asks{n}")) for n in range(3)],
        "patch": api.http().post("/v1/objects", content=PATCH).json()["hash"],
        "review": verb("review", "patch", "--no-model", PATCH)["context"],
    }
    loops.start(kernel, "Parse it")
    schedules.add(kernel, cron="0 3 * * *")
    kernel.run("select kj.set_default_model('fake/model'); select kj.create_track('band')")
    verb("track", "seat", "band", "--players=bass")
    verb("track", "add", "band", "C8 |")
    session = kernel.value("select kj.node_join('den', 'host', 1)")
    ports = [{"direction": "out", "name": "synth", "wiring": []}, {"direction": "in", "name": "keys", "wiring": []}]
    page = visit("rules")
    expect(page.get_by_text("Nothing is remembered")).to_be_visible()
    lost = []

    def lose(route):
        if route.request.post_data_json["argv"] in lost:
            lost.clear()
            route.fetch()
            route.abort()
        else:
            route.continue_()

    page.route("**/v1/kj", lose)
    for name, words in VERBS.items():
        if name.startswith(("audio", "midi")):
            kernel.run("select kj.node_report(%s, %s)", session, Jsonb({"dropped": 0, "warnings": [], "ports": ports}))
        argv = [*name.split(), *words.format(**names).split()]
        before = kernel.value(EVERYTHING)
        lost.append(argv)
        assert page.evaluate(RUN, argv) == "the kernel did not answer", name
        once = kernel.value(EVERYTHING)
        if name == "fork":
            page.reload()
        # No node runs here to answer a panic, and a refusal is replayed like any other reply.
        assert page.evaluate(RUN, argv) == ("the node den did not answer" if name == "midi panic" else "done"), name
        assert before != once == kernel.value(EVERYTHING), name

    # After something else has been done, the same words are a new wish.
    lost.append(["say", "asks0", "again"])
    for argv in (lost[0], ["say", "asks0", "between"], lost[0]):
        page.evaluate(RUN, argv)
    assert kernel.contents("asks0")[-3:] == ["again", "between", "again"]

    page.get_by_role("link", name="well", exact=True).click()
    lose_answer(page, "**/v1/logout")
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("main")).to_contain_text("You are not signed in")


@pytest.mark.slow
def test_a_draft_is_sent_once_and_as_it_stands(kernel, visit):
    kernel.create()
    # With no feed of the context, the page cannot see what has arrived.
    deaf = re.compile("/contexts/.*/feed")
    page = visit("context/main", prepare=lambda page: page.route_web_socket(deaf, lambda _: None))
    box, failure = page.get_by_label("Message"), page.locator(".notice.failure")
    picker = page.locator("input[type=file]")

    def say_unanswered(words, key="Alt+Enter", arrives=True):
        box.fill(words)
        lose_answer(page, "**/draft/send", arrives=arrives)
        box.press(key)
        expect(failure).to_contain_text("did not answer")

    say_unanswered("one")
    box.press("Alt+Enter")
    expect(box).to_have_value("")
    expect(failure).to_have_count(0)

    say_unanswered("two")
    page.reload()
    expect(page.locator(".row", has_text="two")).to_be_visible()
    expect(box).to_have_value("")

    say_unanswered("three")
    box.fill("three and more")
    expect(box).to_have_value(" and more")

    # The same words as an earlier message, which is not to be taken for this one.
    picker.set_input_files(file("old.ts", b"old"))
    say_unanswered("one", "Enter", arrives=False)
    page.reload()
    expect(page.locator(".context[aria-busy=false]")).to_be_visible()
    expect(box).to_have_value("one")
    page.get_by_role("button", name="old.ts").click()
    picker.set_input_files(file("new.ts", b"new"))
    page.get_by_role("button", name="Say").click()
    expect(box).to_have_value("")
    assert kernel.contents() == ["one", "two", "three", "", "one"]
    assert [block.detail["name"] for block in kernel.blocks() if block.kind == "media"] == ["new.ts"]
    assert kernel.value("select count(*) from kj.turns") == 0

    with page.expect_event("requestfailed"):
        lose_answer(page, "**/draft")
        box.fill("saved")
    box.fill("saved once")
    heard(page, lambda: kernel.value("select content from kj.draft('main')") == "saved once")
    expect(page.get_by_role("button", name="Keep both")).to_have_count(0)


@pytest.mark.slow
def test_a_draft_keeps_its_files(kernel, visit):
    kernel.create()
    page = visit("context/main")
    picker, chips, send = page.locator("input[type=file]"), page.locator(".chip"), page.get_by_text("Send", exact=True)

    lose_answer(page, "**/v1/objects?*")
    picker.set_input_files(file("app.ts"))
    expect(chips).to_contain_text("not uploaded")
    assert picker.input_value() == ""
    send.click()
    expect(page.get_by_role("alert").last).to_contain_text("app.ts was not uploaded, so nothing was sent")
    picker.set_input_files(file("app.ts"))
    expect(chips).to_have_text("app.ts\u00d7")
    expect(page.get_by_role("alert")).to_have_count(0)
    page.reload()
    expect(chips).to_have_text("app.ts\u00d7")

    held = []
    page.route("**/v1/objects?*", lambda route: held.append(route))
    picker.set_input_files(file("slow.ts", b"slow"))
    expect(chips.last).to_contain_text("uploading")
    send.click()
    heard(page, lambda: held)[0].continue_()
    expect(page.locator(".saved")).to_have_text(["Save app.ts", "Save slow.ts"])
    expect(page.locator(".saved").first).to_have_attribute("download", "app.ts")
    expect(chips).to_have_count(0)
    assert kernel.contents() == ["", "", "Attached: app.ts, slow.ts"]
    assert kernel.turn().state == "queued"
