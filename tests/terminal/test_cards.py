"""What is typed at an ask's card, and what the card shows."""

import random
import sys
from itertools import product

import pytest

from kaijutsu.seats.question import read_choice
from kaijutsu.seats.terminal.bindings import load
from tests.support.terminal import CTRL_A, CTRL_C, ESCAPE

CARD = "y once  a always  n deny  d details  l later  then enter"
OPENINGS = ["y", "yes", "Yes,", "you", "yikes,", "a", "actually", "always", "n", "no", "d", "don't", "l", "later"]
OPENINGS += ["once", "s", "p", "f", "family", "project", "why", "okay", "stop", "I", "1"]
WORDS = ["a", "and", "any", "but", "delete", "do", "folder", "leave", "no", "not", "only", "say", "that", "y", "yes"]


def sentence(rng):
    return " ".join([rng.choice(OPENINGS), *rng.choices(WORDS, k=rng.randint(2, 8))]) + rng.choice(["", ".", "!", "?"])


@pytest.fixture
def chat(terminal, far, kernel):
    kernel.create()

    def start():
        hasty = "import kaijutsu.seats.terminal.overlay as o, kaijutsu.cli.main as m; o._QUIET_SECONDS = 0.05; m.main()"
        started = terminal("-c", hasty, "chat", "main", program=sys.executable, **far)
        started.until("hajime · main")
        return started

    return start


def new_ask(kernel, command):
    kernel.run("select kj.interrupt(context) from kj.turns where ended_at is null")
    return kernel.asking(command)


def at_the_card(chat, kernel, command):
    ask = new_ask(kernel, command)
    chat.until(f"Allow? {command}\n")
    return ask


def answered(chat, kernel, ask):
    chat.until(lambda: kernel.ask(ask).state != "pending")
    return kernel.ask(ask)


def by_key(chat, text):
    """Each of the first keys is drawn before the next is pressed, so it is read alone."""
    for count, key in enumerate(text, 1):
        chat.type(key)
        if count < 3:
            chat.until(lambda shown=text[:count]: chat.draft.endswith(shown.rstrip()))


def at_once(chat, text):
    chat.type(text)


def pasted(chat, text):
    chat.type(f"\x1b[200~{text}\x1b[201~")


def say_at_a_card(chat, kernel, command, menu, enter, text):
    ask = at_the_card(chat, kernel, command)
    if menu != "Allow?":
        chat.type("n\r" if menu == "Deny?" else "a\r")
        chat.until(menu)
    enter(chat, text)
    chat.type("\r")
    ask = answered(chat, kernel, ask)
    assert (ask.state, ask.reason) == ("denied", text), menu


def say_as_an_ask_arrives(chat, kernel, command, enter, before, after):
    enter(chat, before)
    chat.until(lambda: chat.draft == before.rstrip())
    ask = new_ask(kernel, command)
    chat.until(lambda: f"$ {command}\n" in chat.shown and "Waiting for your answer" in chat.shown)
    enter(chat, after)
    chat.type("\r")
    chat.until(lambda: before + after in kernel.contents())
    kernel.run("select kj.deny(%s)", ask)


@pytest.mark.slow
def test_no_sentence_approves_at_any_card_and_each_reaches_the_model(chat, kernel):
    chat, rng = chat(), random.Random(21)
    menus = ("Allow?", "Allow and remember?", "Deny?", None)
    for number, (_, menu, enter) in enumerate(product(range(4), menus, (by_key, at_once, pasted))):
        text, command = sentence(rng), f"rm -rf keep{number}"
        if menu:
            say_at_a_card(chat, kernel, command, menu, enter, text)
        else:
            split = rng.randrange(1, len(text))
            say_as_an_ask_arrives(chat, kernel, command, enter, text[:split], text[split:])
        chat.until(lambda: "◆" not in chat.shown)
    assert kernel.column("select distinct state from kj.asks") == ["denied"]
    assert kernel.rows("select * from kj.rules") == []


@pytest.mark.slow
def test_a_first_line_that_reads_as_an_answer_is_none_if_more_follows(chat, kernel):
    chat = chat()
    for number, keys in enumerate(["y\ris the axis", "\x1b[200~y\ris the axis\x1b[201~", "y\nis the axis"]):
        ask = at_the_card(chat, kernel, f"touch {number}")
        chat.type(keys + "\r")
        assert answered(chat, kernel, ask).reason == "y\nis the axis"
    ask = at_the_card(chat, kernel, "touch last")
    chat.type("a\r")
    chat.until("Allow and remember?")
    chat.type("\rnot that\r")
    assert answered(chat, kernel, ask).reason == "not that"


@pytest.mark.slow
def test_words_typed_at_a_card_outlive_it(chat, kernel):
    chat = chat()
    ask = at_the_card(chat, kernel, "touch x")
    chat.type(":whoami\r")
    chat.until(lambda: ":whoami" in chat.everything and chat.draft == "Answer, or say why not")
    chat.type("one")
    chat.until("enter denies, and tells the model this")
    chat.type(ESCAPE)
    chat.until(lambda: "Allow?" not in chat.shown and chat.draft == "one")
    chat.type(CTRL_A + "ya\r")
    chat.until("Allow and remember?")
    chat.type("two" + CTRL_C + " and" + CTRL_C + CTRL_A + "ythree" + CTRL_A + "d")
    assert chat.exit_code() == 0
    assert kernel.value("select content from kj.draft('main')") == "one\ntwo and\nthree"
    assert kernel.ask(ask).state == "pending"


@pytest.mark.slow
def test_a_persons_own_keys_answer_and_one_that_writes_nothing_acts_at_once(chat, kernel, home):
    home.config.mkdir(parents=True, exist_ok=True)
    (home.config / "bindings.toml").write_text('[ask]\nonce = ["enter", "f2", "o k"]\ndeny = "y"')
    chat = chat()
    answers = {"\r": "allowed", "\x1bOQ": "allowed", "ok\r": "allowed", "ok stop\r": "denied", "y\r\r": "denied"}
    for number, (keys, state) in enumerate(answers.items()):
        ask = at_the_card(chat, kernel, f"touch {number}")
        chat.type(keys)
        assert answered(chat, kernel, ask).state == state, keys


@pytest.mark.slow
def test_the_card_keeps_in_view_what_a_long_script_destroys_and_who_passed_it_on(chat, kernel, api):
    api.token("guest")
    chat = chat()
    ask = kernel.asking("echo step\n" * 3 + "rm -rf keep\n" + "echo step\n" * 60 + "echo end")
    chat.until(CARD)
    assert "▌ ! rm -rf keep" in chat.everything and "▌ ! rm" not in chat.shown
    assert "! rm -rf keep (line 4 of 65)" in chat.shown
    kernel.run("select kj.escalate(%s, 'guest')", ask)
    chat.until("Waiting for guest")
    kernel.run("select kj.reclaim(%s, 'guest is away')", ask)
    chat.until("  reclaimed by hajime: guest is away\n  " + CARD)


def test_no_sentence_is_an_answer_in_the_chat_or_in_kj_run(tmp_path):
    keys, rng = load(tmp_path / "none.toml"), random.Random(21)
    for text in [sentence(rng) for _ in range(5000)] + ["a family", "y es", "yes\n", "y\ny", "yes.", "y y"]:
        choice = read_choice(text)
        assert keys.answer(text) is None
        assert choice.answer == "deny" and choice.reason == text.removeprefix("n ").strip(), text


@pytest.mark.parametrize(("typed", "action"), [("y", "once"), ("Yes ", "once"), ("no", "deny"), ("later", "later")])
def test_an_answer_is_its_key_or_its_name(tmp_path, typed, action):
    assert load(tmp_path / "none.toml").answer(typed) == action


def test_yes_does_not_allow_for_someone_who_took_y_away(tmp_path):
    (tmp_path / "keys.toml").write_text('[ask]\nonce = "Y"')
    keys = load(tmp_path / "keys.toml")
    assert [keys.answer(typed) for typed in ("Y", "y", "yes")] == ["once", None, None]
