import json

import pytest

from tests.support.anthropic import Status, runs, says, stream, thinks
from tests.support.openai import chat, chunk, piece

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("coder")]


def test_a_piped_run_prints_what_sonnet_says_between_calls(kj, anthropic):
    anthropic.will(
        stream(thinks("", "hidden"), thinks("Looking first.", "update"), runs("true")), stream(says("Done."))
    )
    assert kj("run", "--model", "fake/claude-sonnet-5-5", "go").out == "Looking first.\nDone.\n"
    update = {"type": "thinking", "thinking": "Looking first.", "signature": "update"}
    assert anthropic.requests[-1]["messages"][1]["content"][1] == update


def test_a_signature_is_kept_from_the_same_model_name_at_another_backend_or_address(kj, anthropic):
    def is_signature_sent(model):
        kj.json("context", "set", "main", "--model", model)
        foreseen = kj.json("context", "prompt", "main")
        anthropic.will(chat(chunk(content="ok")))
        assert kj.turn("again").code == 0
        assert ("novel" in json.dumps(foreseen)) == ("novel" in json.dumps(anthropic.requests[-1]))
        return "novel" in json.dumps(foreseen)

    for name in ("one", "two"):
        kj.json("backend", "set", name, "--kind", "openai", "--base-url", f"{anthropic.url}/v1?api-version=preview")
    kj.json("context", "set", "main", "--model", "one/m")
    call = piece({"command": "true"}, "shell", "c1")
    call["choices"][0]["delta"]["tool_calls"][0]["extra_content"] = {"signature": "novel"}
    anthropic.will(chat(call), chat(chunk(content="ok")))
    assert kj.turn("go").code == 0

    assert [is_signature_sent(model) for model in ("two/m", "one/other", "one/m")] == [False, False, True]
    kj.json("backend", "set", "one", "--kind", "openai", "--base-url", f"{anthropic.url}/elsewhere")
    assert not is_signature_sent("one/m")


def test_a_call_that_left_out_a_refused_field_is_shown_as_it_was_sent(kj, anthropic):
    kj.json("backend", "set", "strict", "--kind", "openai", "--base-url", anthropic.url)
    kj.json("context", "set", "main", "--model", "strict/m")
    anthropic.will(Status(400, {"error": {"message": "Unknown field: stream_options"}}), chat(chunk(content="ok")))
    assert kj.turn("go").code == 0
    assert ["stream_options" in sent for sent in anthropic.requests] == [True, False]
    for call, sent in enumerate(anthropic.requests, 1):
        assert kj.json("context", "prompt", "main", "--call", call) | {"stream": True} == sent
