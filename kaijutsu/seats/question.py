"""Puts an ask to the person at a terminal."""

import sys
from typing import Literal

from msgspec import Struct

from kaijutsu.client.base import Client
from kaijutsu.seats.keyboard import Keyboard
from kaijutsu.seats.transcript import DIM, YELLOW, styled
from kaijutsu.types.commands import OF_THE_CHAT, invocation_in
from kaijutsu.types.plans import Scope
from kaijutsu.types.records import Ask
from kaijutsu.types.text import visible
from kaijutsu.verbs import ledger as ledger_verbs
from kaijutsu.verbs.ledger import families

_SCOPES: dict[str, Scope] = {"s": "session", "p": "project", "a": "always", "sc": "schedule"}
_KEYS = {scope: key for key, scope in _SCOPES.items()}
_WORDS = {word: word[0] for word in ("yes", "no", "later", "family")} | {str(s): key for s, key in _KEYS.items()}


class Choice(Struct, frozen=True):
    answer: Literal["allow", "deny", "later", "reply"]
    remember: Scope | None = None
    family: bool = False
    # Of a reply to a question, its words.
    reason: str | None = None


async def choose(keyboard: Keyboard, ask: Ask) -> Choice:
    if ask.is_question:
        return await _reply(keyboard, ask)
    family = ", ".join(f"`{prefix} ...`" for prefix in families(ask))
    offer = "Or yes, and remember it for this [s]ession, this [p]roject or [a]lways"
    offer += f"; add f (sf, pf, af) for its family {family}" if family else ""
    if ask.offers:
        print(styled(visible(f"  {offer}:"), YELLOW, sys.stderr), file=sys.stderr)
    for rule in ask.offers:
        keys, words = _KEYS[rule.remember] + ("f" if rule.family else " "), rule.words.replace("\n", "\\n")
        print(styled(visible(f"    {keys} {words}"), DIM, sys.stderr), file=sys.stderr)
    question = styled("Run it? [y]es, [n]o [and why], [l]ater: ", YELLOW, sys.stderr)
    while line := await keyboard.read_on(question):
        # The rest of a paste belongs to its first line, which is then no answer by itself.
        if choice := read_choice((line + keyboard.typed_ahead()).strip()):
            # Ctrl+D hands over a line that Enter has not ended, and whoever presses it is leaving.
            return Choice("later") if choice.answer == "allow" and not line.endswith("\n") else choice
    return Choice("later")


async def _reply(keyboard: Keyboard, ask: Ask) -> Choice:
    is_numbered = ask.choices and ask.options["is_numbered"]
    invitation = f"Your answer{', or a number' if is_numbered else ''} (Ctrl+D leaves it for later): "
    while (line := await keyboard.read_on(styled(invitation, YELLOW, sys.stderr))).endswith("\n"):
        typed = line + keyboard.typed_ahead()
        if (called := invocation_in(typed)) and called.name.lower() in OF_THE_CHAT:
            remark = f"/{called.name} works only in the chat. To answer with it, put a space first."
            print(styled(remark, YELLOW, sys.stderr), file=sys.stderr)
        elif said := typed.strip():
            return Choice("reply", reason=said)
    return Choice("later")


async def earlier_words(keyboard: Keyboard) -> str:
    """What was typed before a question could be read. An unfinished line is finished first: "oka", then "y"."""
    typed = keyboard.typed_ahead()
    if typed.rpartition("\n")[2].strip():
        invitation = styled("Finish what you were typing; Enter sends it as a message: ", YELLOW, sys.stderr)
        typed += await keyboard.read_on(invitation + visible(typed.rpartition("\n")[2])) + keyboard.typed_ahead()
    return typed.strip()


async def decide(client: Client, ask: Ask, choice: Choice) -> None:
    """Enter an allow, a deny or a reply in the ledger."""
    match choice.answer:
        case "allow":
            await client.call(ledger_verbs.allow, ask.id, remember=choice.remember, family=choice.family)
        case "deny":
            await client.call(ledger_verbs.deny, ask.id, reason=choice.reason)
        case "reply":
            await client.call(ledger_verbs.answer, ask.id, choice.reason or "")
        case "later":
            raise ValueError("putting an ask off is no decision")


def read_choice(line: str) -> Choice | None:
    """Only a whole line approves. Any other words, such as "yes, but...", are a reason to deny."""
    first, _, rest = line.partition(" ")
    words = [_WORDS.get(word, word) for word in line.lower().split(" ") if word]
    match words:
        case []:
            return None
        case ["y"]:
            return Choice("allow")
        case ["l"]:
            return Choice("later")
        # "a family" is more likely to be English than to mean "always, the family".
        case ["s" | "p" | "a" | "f" | "sf" | "pf" | "af"] | ["s" | "p" | "a", "f"] if line.lower() != "a family":
            return Choice("allow", _SCOPES.get(words[0][0], "session"), words[-1].endswith("f"))
        case ["sc" | "scf"] | ["sc", "f"]:
            return Choice("allow", "schedule", words[-1].endswith("f"))
    # In "no need for that" the first word is part of the reason.
    is_marked = words == ["n"] or first.lower() in ("n", "n,", "n:", "no,", "no:")
    return Choice("deny", reason=(rest if is_marked else line).strip() or None)
