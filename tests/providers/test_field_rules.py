"""Rules that providers and gateways have, beyond their protocols."""

import itertools
import json
import re
import socket
import socketserver
import threading
from pathlib import Path

import pytest

from kaijutsu.providers import watched
from kaijutsu.providers.addresses import address_of
from kaijutsu.providers.catalogue import look_up
from kaijutsu.types.messages import ProviderFault
from kaijutsu.types.records import Backend
from tests.support.anthropic import Status, calls, error, says, stream
from tests.support.nowhere import NOWHERE
from tests.support.openai import chat, chunk, item, piece, response

DONE = b"data: [DONE]\n\n"
OK = {
    "anthropic": stream(says("ok")),
    "openai": chat(chunk(content="ok")),
    "responses": response(item("message", "m", "ok")),
}
AZURE = "https://mine.openai.azure.com"


def fault_of(talk, *arguments, **options):
    with pytest.raises(ProviderFault) as caught:
        talk(*arguments, **options)
    return caught.value


@pytest.mark.parametrize("said", [chunk(content="All here."), piece('{"a": 1}', "read", "1")])
def test_done_ends_a_whole_reply_that_has_no_finish_reason(talk, said):
    talk([said, b"data: \n\n", DONE])
    assert len(talk.said()) == 1


@pytest.mark.parametrize(
    "answer",
    [
        [chunk(content="cut")],
        [DONE],
        [chunk(reasoning="hm"), DONE],
        [piece('{"a": ', "read", "1"), DONE],
        [piece("", "read", "1"), DONE],
        [chunk("network_error", content="some"), DONE],
        [chunk("function_call_filter: MALFORMED_FUNCTION_CALL"), DONE],
    ],
)
def test_a_reply_that_broke_is_tried_again_however_it_ends(talk, answer):
    assert fault_of(talk, answer).fault == "transient"


@pytest.mark.parametrize(
    ("kind", "ping"),
    [
        ("anthropic", {"type": "ping"}),
        ("openai", b": PROCESSING\n\n"),
        ("openai", chunk(content="")),
        ("responses", {"type": "keepalive"}),
    ],
)
def test_a_stream_of_only_pings_times_out(talk, monkeypatch, kind, ping):
    talk(OK[kind], kind)
    monkeypatch.setattr(watched, "QUIET_SECONDS", 0.2)
    monkeypatch.setattr(watched, "SLOWEST_TOKENS_A_SECOND", 1000)

    class Pause:
        def wait(self, _):
            threading.Event().wait(0.01)

    fault = fault_of(talk, itertools.islice(itertools.cycle([ping, Pause()]), 2000), kind, url=talk.server.url + "/x")
    assert fault.fault == "transient" and "sent no more" in fault.message


@pytest.mark.parametrize(
    ("kind", "pasted", "base"),
    [
        ("anthropic", "https://api.anthropic.com/v1/", "https://api.anthropic.com/v1"),
        ("anthropic", "https://h/anthropic/v1/messages", "https://h/anthropic/v1"),
        ("anthropic", "https://h/anthropic", "https://h/anthropic/v1"),
        ("anthropic", "https://openrouter.ai", "https://openrouter.ai/api/v1"),
        ("openai", "http://h:1/", "http://h:1/v1"),
        ("openai", "https://h/v1/chat/completions", "https://h/v1"),
        ("openai", "https://h/chat/completions", "https://h"),
        ("openai", "https://h/api/paas/v4", "https://h/api/paas/v4"),
        ("openai", "https://openrouter.ai/api", "https://openrouter.ai/api/v1"),
        ("openai", f"{AZURE}/openai/deployments/d/chat/completions?api-version=1", f"{AZURE}/openai/deployments/d"),
        ("responses", f"{AZURE}/", f"{AZURE}/openai/v1"),
        ("responses", f"{AZURE}/openai/responses?api-version=1", f"{AZURE}/openai"),
    ],
)
def test_a_base_url_is_taken_as_it_was_pasted(kind, pasted, base):
    assert address_of(Backend("b", kind, 1, pasted)).base == base


@pytest.mark.parametrize(
    ("kind", "route", "header"),
    [
        ("anthropic", "messages", "x-api-key"),
        ("openai", "chat/completions", "api-key"),
        ("responses", "responses", "api-key"),
    ],
)
def test_azure_is_sent_its_version_and_the_key_in_its_own_header(talk, anthropic, monkeypatch, kind, route, header):
    monkeypatch.setenv("THE_KEY", "k")
    talk(OK[kind], kind, url=f"{anthropic.url}/v1?api-version=2026-01-01", key="THE_KEY")
    assert anthropic.paths == [f"/v1/{route}?api-version=2026-01-01"]
    assert (anthropic.headers[0][header], anthropic.keys) == ("k", ["k"])


@pytest.fixture
def proxied(monkeypatch):
    for name in ("http", "https", "all", "no"):
        monkeypatch.delenv(f"{name}_proxy", raising=False)
        monkeypatch.delenv(f"{name.upper()}_PROXY", raising=False)
    return monkeypatch.setenv


@pytest.mark.parametrize("kind", OK)
@pytest.mark.parametrize(("variable", "scheme"), [("http_proxy", "http"), ("ALL_PROXY", "socks4")])
def test_a_model_on_this_machine_is_never_reached_through_a_proxy(talk, proxied, kind, variable, scheme):
    proxied(variable, NOWHERE.replace("http", scheme))
    talk(OK[kind], kind)
    assert talk.said() == [("text", "ok")]


@pytest.mark.parametrize("host", ["localhost", "a.localhost", "127.8.0.1", "[::1]", "0.0.0.0"])
def test_this_machine_is_known_by_any_of_its_names(host):
    assert address_of(Backend("b", "openai", 1, f"http://{host}:1")).is_loopback
    assert not address_of(Backend("b", "openai", 1, "http://notlocalhost")).is_loopback


@pytest.mark.parametrize(("kind", "scheme"), [("anthropic", "socks5"), ("openai", "socks5h"), ("responses", "socks")])
def test_a_model_elsewhere_is_reached_through_a_socks_proxy(talk, anthropic, proxied, kind, scheme):
    wanted = []

    class Socks(socketserver.BaseRequestHandler):
        """Whatever host is wanted, the stand-in answers."""

        def handle(self):
            self.request.recv(3, socket.MSG_WAITALL)
            self.request.sendall(b"\5\0")
            wanted.append(self.request.recv(300)[5:-2].decode())
            self.request.sendall(b"\5\0\0\1" + bytes(6))
            anthropic.finish_request(self.request, self.client_address)

    with socketserver.TCPServer(("127.0.0.1", 0), Socks) as proxy:
        threading.Thread(target=proxy.handle_request, daemon=True).start()
        proxied("all_proxy", f"{scheme}://127.0.0.1:{proxy.server_address[1]}")
        talk(OK[kind], kind, url=f"http://{scheme}.invalid")
    assert (wanted, talk.said()) == ([f"{scheme}.invalid"], [("text", "ok")])


def test_a_proxy_that_cannot_be_used_is_named(talk, proxied):
    proxied("all_proxy", NOWHERE.replace("http", "socks4"))
    assert "socks4 proxy" in fault_of(talk, url="http://unusable.invalid").message
    proxied("all_proxy", NOWHERE)
    assert "ALL_PROXY" in fault_of(talk, url="http://dead.invalid").hint


@pytest.mark.parametrize(
    ("status", "said", "fault", "hint"),
    [
        (400, "Your credit balance is too low to access the Anthropic API.", "limited", "add credit"),
        (400, "API key not valid. Please pass a valid API key.", "permanent", "where the key is"),
        (400, "Invalid model: nope", "permanent", "choose another"),
        (400, "library/gemma3 does not support tools", "permanent", "cannot call tools"),
        (404, "No endpoints found that support tool use.", "permanent", "cannot call tools"),
        (400, '"auto" tool choice requires --enable-auto-tool-choice', "permanent", "start the server"),
        (400, "Unsupported parameter: 'temperature'", "permanent", "--extra"),
        (400, "Unsupported value: 'reasoning_effort' does not support 'max'", "permanent", "--effort"),
        (400, "tools.3.input_schema: JSON schema is invalid", "permanent", "tool's definition"),
        (400, "messages.1.content.0: Invalid `signature` in `thinking` block", "permanent", "--exclude thinking"),
        (400, "messages.4: text is not valid", "permanent", "kj stage exclude"),
        (400, "It was filtered under the content management policy", "permanent", "another way"),
        (403, "Country, region, or territory not supported", "permanent", "this place"),
        (404, "404 page not found", "permanent", "address and kind"),
        (400, "no", "permanent", "see what was sent"),
    ],
)
@pytest.mark.parametrize("kind", ["anthropic", "openai"])
def test_a_hint_fits_its_fault(talk, kind, status, said, fault, hint):
    caught = fault_of(talk, Status(status, error("invalid_request_error", said)), kind)
    assert caught.fault == fault and hint in caught.hint and said in caught.message


def test_geminis_error_is_read_from_its_list(talk):
    fault = fault_of(talk, Status(429, [{"error": {"code": 429, "message": "slow down"}}]))
    assert (fault.fault, fault.message) == ("limited", "backend b is rate limited: slow down")


@pytest.mark.parametrize("kind", OK)
def test_a_web_page_is_taken_for_a_wrong_address(talk, kind):
    fault = fault_of(talk, Status(200, b"<html>", {"content-type": "text/html; charset=utf-8"}), kind)
    assert fault.fault == "permanent" and "address" in fault.hint


def test_claude_through_a_router_is_given_breakpoints_and_other_models_none(talk):
    for number in range(3):
        sent = talk(chat(piece("{}", "read", f"c{number}")), model="anthropic/claude-sonnet-5.5")
    assert [n for n, message in enumerate(sent["messages"]) if "cache_control" in json.dumps(message)] == [0, 3, 5]
    assert "cache_control" not in json.dumps(talk(OK["openai"], model="qwen"))


@pytest.mark.parametrize("kind", ["openai", "responses"])
def test_a_conversation_with_gpt_keeps_one_cache_key_of_its_own(talk, kind):
    first, second = (talk(OK[kind], kind, "gpt-6.2-sol") for _ in range(2))
    assert first["prompt_cache_key"] == second["prompt_cache_key"] and "max_tokens" not in first
    talk.entries.clear()
    talk.add("user", "text", "something else")
    assert talk(OK[kind], kind, "gpt-6.2-sol")["prompt_cache_key"] != first["prompt_cache_key"]


def test_deepseek_and_mistral_take_what_another_model_said(talk):
    talk(OK["anthropic"], "anthropic")
    talk(stream(calls("{}")), "anthropic")
    talk.add("system", "notification", "a note")
    sent = talk(OK["openai"], model="deepseek-v4")["messages"]
    assert [m["reasoning_content"] for m in sent if m["role"] == "assistant"] == ["", ""]
    call, result, *after = talk(OK["openai"], model="devstral-2")["messages"][4:8]
    assert re.fullmatch("[a-z0-9]{9}", result["tool_call_id"]) and call["tool_calls"][0]["id"] == result["tool_call_id"]
    assert [message["role"] for message in after] == ["assistant", "user"]


@pytest.mark.parametrize(("model", "longest"), [("gpt-4o", 16384), ("openai/gpt-4o-mini", 16384), ("gpt-4.1", None)])
def test_a_model_with_short_replies_is_known_wherever_it_is_served(model, longest):
    assert look_up(Backend("b", "openai", 1, NOWHERE), model).max_tokens == longest


def test_every_model_that_the_docs_name_has_a_price():
    root = Path(__file__).parents[2]
    pages = "".join(page.read_text() for page in [root / "README.md", *root.glob("docs/*.md")])
    named = set(re.findall(r"\b(?:claude-(?:opus|sonnet|haiku|fable)|gpt)-\d[\w.-]*\w", pages))
    assert len(named) >= 4
    for model in named:
        assert look_up(Backend("b", "openai" if "gpt" in model else "anthropic", 1), model).input_price, model
