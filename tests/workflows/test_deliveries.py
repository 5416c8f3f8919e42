"""Notices that go to services: what they say, when they are tried, and where their URLs are never seen."""

import email
import json
import socket

import msgspec
import pytest

from kaijutsu.types.errors import UsageError
from kaijutsu.types.notices import Post
from kaijutsu.workflows.notices import posting, services
from tests.support.inbox import inbox
from tests.support.kernel import refused
from tests.support.waiting import eventually
from tests.support.worker import Worker

LINK = "https://kj.example.com/#/ask/1"
SOURCE = "echo <b>hi</b> <!channel> @everyone <@123>"


@pytest.fixture
def web(monkeypatch):
    """No name resolves but loopback's, so a service that is not pointed here reaches nothing."""
    resolve = socket.getaddrinfo

    def only_loopback(host, *rest, **more):
        assert host == "127.0.0.1"
        return resolve(host, *rest, **more)

    monkeypatch.setattr(socket, "getaddrinfo", only_loopback)
    monkeypatch.setattr(socket, "getfqdn", lambda *_: "localhost.localdomain")
    monkeypatch.setenv("no_proxy", "*")
    with inbox() as server:
        yield server


def send(url):
    text = posting.text_of(Post(1, 1, url, {"text": "shop is waiting."}, source=SOURCE), LINK)
    return services.send(url, "blocked", "Kaijutsu", text, LINK)


def due(kernel):
    return msgspec.convert(kernel.column("select kj_worker.announce()"), list[Post])


def finish(kernel, post, error):
    kernel.run("select kj_worker.finish_post(%s, %s, %s, %s)", post.listener, post.notice, error, post.service)


def states(kernel):
    return kernel.column("select state from kj.deliveries order by notice_id, destination")


def test_each_service_gets_its_own_form_with_the_link_and_text_stays_text(web, monkeypatch):
    monkeypatch.setattr("apprise.plugins.discord.NotifyDiscord.notify_url", f"http://{web.at}/discord")
    monkeypatch.setattr("apprise.plugins.slack.NotifySlack.webhook_url", f"http://{web.at}/slack")
    monkeypatch.setattr("apprise.plugins.telegram.NotifyTelegram.notify_url", f"http://{web.at}/bot")
    with inbox(is_mail=True) as mail:
        urls = {
            "ntfy": f"ntfy://{web.at}/topic?mode=private",
            "discord": f"https://discord.com/api/webhooks/{'1' * 18}/{'t' * 64}",
            "slack": "https://hooks.slack.com/services/T000/B000/xxxx",
            "telegram": "tgram://123456789:abcdef/42",
            "mail": f"mailto://{mail.at}?from=kj@example.com&to=me@example.com&mode=insecure",
        }
        assert [(services.name_of(url), send(url)) for url in urls.values()] == [(name, None) for name in urls]
    ntfy, discord, slack, telegram = (json.loads(request.body) for request in web.received)
    assert LINK in ntfy["message"] and web.received[0].headers["x-click"] == LINK
    assert LINK in discord["content"] and "@everyone" not in discord["content"] and "<@1" not in discord["content"]
    assert LINK in json.dumps(slack) and "<!channel>" not in json.dumps(slack)
    assert LINK in telegram["text"] and "&lt;b&gt;hi" in telegram["text"]
    parts = [part.get_payload(decode=True) for part in email.message_from_bytes(*mail.received).walk()]
    assert any(LINK.encode() in part for part in parts if part)


def test_a_failure_is_told_with_nothing_of_the_url_and_no_redirect_is_followed(web):
    for web.status in (403, 307):
        assert send(f"ntfy://{web.at}/secret?mode=private") == f"it answered {web.status}"
    assert len(web.received) == 2
    with socket.create_server(("127.0.0.1", 0)) as dead:
        port = dead.getsockname()[1]
    assert send(f"ntfy://127.0.0.1:{port}/secret?mode=private") == "it could not be reached, or refused the login"
    for url in ("", "secret", "nothing://secret", "discord://secret", "https://[secret", "tgram://secret"):
        with pytest.raises(UsageError) as caught:
            services.name_of(url)
        assert "secret" not in str(caught.value)


def test_a_long_command_says_how_much_is_left_out():
    text = posting.text_of(Post(1, 1, "", {"text": "Waiting."}, source="x" * 2000), None)
    assert text == f"Waiting.\n{'x' * 500}\n… and 1,500 more characters"


def test_services_are_named_and_forgotten_and_only_by_a_person(kernel):
    for url in ("ntfy://a", "ntfy://b", "ntfy://a"):
        kernel.run("select kj.set_listening(service => %s, webhook => 'https://h.example.com/x')", url)
    names = "select jsonb_path_query_array(destinations, '$.name') from kj.listeners"
    assert kernel.value(names) == ["webhook", "ntfy", "ntfy-2"]
    kernel.run("select kj.notify('Hello.')")
    kernel.run("select kj.forget_destination('ntfy') a, kj.forget_destination('webhook')")
    assert kernel.value(names) == ["ntfy-2"] == [post.service for post in due(kernel)]
    for call, code in {
        "set_listening(console => 'https://kj.example.com/login/abc')": "KJW15",
        "set_listening(console => 'https://me:pw@kj.example.com')": "KJW15",
        "set_listening(service => 'topic')": "KJW16",
        "forget_destination('ntfy')": "KJW17",
        "forget_destination('webhook')": "KJW17",
    }.items():
        with refused(code):
            kernel.run(f"select kj.{call}")
    kernel.create()
    with refused("KJ319"), kernel.acting():
        kernel.run("select kj.forget_destination('ntfy-2')")
    kernel.run("select kj.set_listening(false)")
    assert kernel.value("select count(*) from kernel.notice_service") == 0


def test_nothing_is_sent_or_tried_again_for_an_ask_that_is_answered(kernel):
    early, late, waiting = (kernel.asking(context=kernel.create(label)) for label in ("early", "late", "waiting"))
    kernel.run("select kj.set_listening(service => 'ntfy://a')")
    kernel.run("select kj.deny(%s)", str(early))
    posts = due(kernel)
    assert {post.body["ask_id"] for post in posts} == {str(late), str(waiting)}
    assert [post.source for post in posts] == [None, None]
    for post in posts:
        finish(kernel, post, "it answered 503")
    kernel.run("select kj.set_listening(shows_commands => true)")
    kernel.run("select kj.deny(%s)", str(late))
    kernel.set_clock_ahead("1 minute")
    [again] = due(kernel)
    assert (again.body["ask_id"], again.source) == (str(waiting), kernel.ask(waiting).source)
    assert sorted(states(kernel)) == ["retrying", "withdrawn"]


def test_each_place_is_tried_by_itself_until_it_is_given_up(kernel):
    kernel.run("select kj.set_listening(service => 'a://x') a, kj.set_listening(service => 'b://x')")
    kernel.run("select kj.notify('Hi.')")
    tried = []
    for hours in range(10):
        kernel.set_clock_ahead(f"{2 * hours} hours")
        for post in due(kernel):
            tried.append(post.service)
            finish(kernel, post, "it answered 500" if post.service == "b" else None)
        assert due(kernel) == []
    assert sorted(tried) == ["a", *"b" * 8] and states(kernel) == ["delivered", "failed"]

    # A worker takes a test, and is never heard from again.
    kernel.run("select kj.send_test_notice()")
    assert len(due(kernel)) == 2 and states(kernel)[2:] == ["sending"] * 2
    kernel.set_clock_ahead("2 days")
    assert due(kernel) == [] and states(kernel)[2:] == ["failed"] * 2


def test_a_test_goes_to_nobody_else(kernel):
    kernel.run("select kj.set_listening(service => 'a://x')")
    kernel.run("select kj.create_character('guest')")
    kernel.run("insert into kernel.listener select id, 'https://h', now() from kernel.character where name = 'guest'")
    assert [each["character"] for each in kernel.value("select deliveries from kj.send_test_notice()")] == ["hajime"]


@pytest.mark.slow
def test_an_ask_reaches_a_service_with_its_link_and_the_url_is_never_shown(kj, kernel, home, web, caplog):
    url = f"ntfy://{web.at}/s3cret?mode=private"
    assert kj("notify", "on", "--service", "s3cret").failed_with("not the URL of a service", code=2)
    assert kj("notify", "test").failed_with("no audio node")
    assert "no link" in kj("notify", "on", "--service", url).err
    shown = [kj("notify", "on", "--console", "https://kj.example.com/", "--webhook", f"http://{web.at}/hook")]
    ask = kernel.asking("touch private-plans", context=kernel.create("shop"))
    with Worker(home):
        eventually(lambda: states(kernel) == ["delivered"] * 2)
        hook, ntfy = (json.loads(each.body) for each in sorted(web.received, key=lambda each: each.path != "/hook"))
        link = f"https://kj.example.com/#/ask/{ask}"
        assert ntfy["message"] == f"shop is waiting for your approval.\n{link}" and hook.pop("link") == link
        assert set(hook) == {"id", "sound", "text", "context", "context_id", "character", "ask_id", "created_at"}

        assert kj("notify", "test").out == "ntfy: delivered\nwebhook: delivered\n"
        kj("notify", "off", "webhook")
        web.status = 403
        shown.append(kj("notify", "test"))
        assert shown[-1].out == "ntfy: it answered 403\n" and shown[-1].failed_with("did not arrive")
        kj("notify", "Tea is ready.")
        eventually(lambda: states(kernel)[-1] == "retrying")
    for verb in ("status", "log"):
        shown += [kj("notify", verb, "--json"), kj("notify", verb)]
        assert "retrying after 1 try: it answered 403" in shown[-1].out
    assert "s3cret" not in "".join(each.out + each.err for each in shown) + caplog.text
