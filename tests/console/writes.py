"""Every kind of write that the console makes. `test_lost_answers.py` loses the answer to each, in this order.

A verb has the words that follow its name, in which {names} are filled in by that test.
"""

import re
from urllib.parse import urlsplit

from kaijutsu.verbs.effects import kj_verb

VERBS = {
    "context create": "fresh",
    "context promote": "fresh",
    "context demote": "fresh",
    "context archive": "fresh --confirm",
    "context hydrate": "main",
    "context set": "main --model=fake/other",
    "context plan": "main",
    "review patch": "--no-model --object={patch}",
    "trust": "--decline {folder}",
    "fork": "main",
    "block edit": "main {prompt} --content=changed",
    "block exclude": "main {prompt}",
    "block include": "main {prompt}",
    "task set": "main {task} done",
    "drift push": "main asks0 hello",
    "budget set": "main --tokens=5000",
    "budget remove": "main",
    "rewind": "main --before={prompt} --only=conversation",
    "ledger escalate": "{asks[0]} --to=guest",
    "ledger reclaim": "{asks[0]}",
    "ledger allow": "{asks[0]} --remember=always",
    "ledger forget": "1",
    "ledger deny": "{asks[1]}",
    "ledger cancel": "{asks[2]}",
    "interrupt": "asks1",
    "cast set": "coder fake/other",
    "cast clear": "coder",
    "loop stop": "job",
    "loop resume": "job",
    "review ask": "{review} a 1 --prompt=why",
    "schedule pause": "nightly",
    "schedule resume": "nightly",
    "schedule run": "nightly",
    "track set": "band --key=Dm",
    "track mute": "band bass",
    "track unmute": "band bass",
    "track direct": "band bass walk",
    "track lock": "band hajime",
    "track call": "band end",
    "transport play": "band",
    "transport pause": "band",
    "transport stop": "band",
    "audio route": "band --also --port=synth",
    "audio unroute": "band --port=synth",
    "audio join": "band --port=keys",
    "audio leave": "band",
    "midi panic": "",
    # Stand for whatever is typed in the command bar.
    "say": "main hello",
    "context rename": "asks2 renamed",
}
# These have tests of their own, by the screens.
ROUTES = {
    "PUT /v1/contexts/*/draft": "test_a_draft_is_sent_once_and_as_it_stands",
    "POST /v1/contexts/*/draft/send": "test_a_draft_is_sent_once_and_as_it_stands",
    "POST /v1/objects": "test_a_draft_keeps_its_files",
    "POST /v1/logout": "test_no_write_is_done_twice_when_its_answer_is_lost",
}
# These need a worker, so their answers are lost in the tests of their own screens.
WORKED = {
    "artefact promote": "test_artefacts.py",
    "attempt start": "test_attempts.py",
    "attempt drop": "test_attempts.py",
    "attempt keep": "test_attempts.py",
    "ledger answer": "test_questions.py",
}
WRITES = VERBS | ROUTES | WORKED
_VERB_ROUTES = re.compile("/v1/kj(/display)?$")
_READS = ("/v1/console/highlight", "/v1/console/staves", "/v1/transcriptions")


def kind_of(request):
    """A request's name in `WRITES`, or None if it only reads."""
    path = urlsplit(request.url).path
    if path in ("/v1/kj", "/v1/kj/display"):
        verb = kj_verb(request.post_data_json["argv"])
        return verb.name if verb and verb.effect != "read" else None
    return None if path in _READS else f"{request.method} {re.sub('[0-9a-f-]{36}', '*', path)}"


def press_twice(page, name, press):
    """The verb's first answer is lost, so `press` is done again. The second must be a replay of the first."""
    lost = []

    def is_it(request):
        return request.method == "POST" and kind_of(request) == name

    def lose(route):
        if lost or not is_it(route.request):
            return route.continue_()
        lost.append(route.fetch())
        return route.abort()

    page.route(_VERB_ROUTES, lose)
    press()
    page.get_by_text("the kernel did not answer").first.wait_for()
    with page.expect_response(lambda response: is_it(response.request)) as again:
        press()
    assert "idempotent-replayed" in again.value.headers
    page.unroute(_VERB_ROUTES, lose)
