"""An error is found wherever a server puts it, in every protocol."""

import json

import pytest

from kaijutsu.types.messages import Excess, ProviderFault, TooLarge
from tests.support.anthropic import Status

pytestmark = pytest.mark.parametrize("kind", ["anthropic", "openai", "responses"])

SAID = "This model's maximum context length is 8192 tokens."


def unnamed(event):
    return [f"data: {json.dumps(event)}\n\n".encode()]


SHAPES = {
    "from a router": Status(400, {"error": {"message": "Provider returned error", "metadata": {"raw": SAID}}}),
    "as the body under 200": Status(200, {"error": {"message": SAID}}),
    "in an event with no name": unnamed({"error": {"message": SAID}}),
    "as a whole event": unnamed({"object": "error", "message": SAID, "code": 400}),
    "as a named event": [{"type": "error", "message": SAID}],
    "in a choice": unnamed({"choices": [{"delta": {}, "finish_reason": "error", "error": {"message": SAID}}]}),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_a_refusal_for_size_is_found_in_any_shape(talk, kind, shape):
    with pytest.raises(TooLarge) as raised:
        talk(SHAPES[shape], kind)
    assert raised.value.excess == Excess("tokens", 8192)


def test_a_proxys_page_is_read_by_its_title_alone(talk, kind):
    page = b"<html><title>500 Server Error</title><noscript>This browser does not support images</noscript></html>"
    with pytest.raises(ProviderFault, match=r"failing: 500 Server Error$") as raised:
        talk(Status(500, page, {"content-type": "text/html"}), kind)
    assert (raised.value.fault, raised.value.blames) == ("transient", None)
