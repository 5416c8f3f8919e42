"""What `kj --help` says, and what is offered in place of a verb that does not exist."""

import shlex
import textwrap
from collections.abc import Sequence
from typing import Any

from kaijutsu.verbs.declare import Verb
from kaijutsu.verbs.nouns import Nouns, verb_names

_ABOUT = """\
Kaijutsu: durable contexts that people and language models work in together, kept in Postgres.
A context is a conversation and its settings. An ask is a model's request for your approval."""

_FIRST_STEPS = {
    "tour": "see one turn from start to end; it needs no API key",
    'run "PROMPT"': "give a model a job in this folder, and watch it work",
    "chat": "talk to a model in this terminal",
    "ps": "see what is running, and what waits for you",
    "ledger list": "see the asks; `kj ledger allow ID` approves one",
    "login": "open the console in a browser",
    "doctor": "find out what is wrong",
}

# A noun that is under none of these is listed under _OTHER.
_TOPICS = {
    "Work": "tour run chat start drive wait interrupt ps tail turn job loop try attempt schedule task suggest widget "
    "notify",
    "Contexts": "context fork say block stage edit unsaved draft drift handoff",
    "Files": "diff undo rewind blame worktree workspace artefact",
    "Approval": "trust ledger gate hook binding",
    "History": "search index sql psql export import cas",
    "Proof": "review evidence chart analyst explain",
    "Models": "backend model alias cast usage budget",
    "People": "whoami character key login roster",
    "Connections": "connect acp mcp mirror server share",
    "Music": "jam track transport play abc audio midi cue",
    "Kernel": "up down status doctor db worker api rc command preset completion",
    "For programs": "guest peer import-batch mirror-event suggestion complete",
}
_OTHER = "Other"

_EPILOGUE = """\
`kj VERB --help` says more, and `kj help all` lists every verb. --json prints any result as one JSON value.
Exit codes: 0 done, 1 refused or failed, 2 wrong usage, 3 waiting on an ask, 4 timed out."""

# Each is one deed, in the words of this tree and of other programs.
_SYNONYMS = [
    set(words.split())
    for words in (
        "list ls",
        "show info cat get",
        "create add new",
        "remove rm delete del drop forget archive retire revoke clear",
        "allow approve accept",
        "deny reject refuse",
        "interrupt kill abort stop",
        "down shutdown",
        "rename mv",
    )
]


def by_topic(nouns: Nouns) -> dict[str, list[str]]:
    topics = {topic: [noun for noun in listed.split() if noun in nouns] for topic, listed in _TOPICS.items()}
    topics[_OTHER] = [noun for noun in nouns if not any(noun in listed for listed in topics.values())]
    return {topic: listed for topic, listed in topics.items() if listed}


def overview(nouns: Nouns) -> str:
    """One screen, for which no verb's module is imported."""
    steps = [f"  kj {words:14}{deed}" for words, deed in _FIRST_STEPS.items() if words.split()[0] in nouns]
    topics = [
        textwrap.fill(", ".join(listed), 80, initial_indent=f"  {topic:17}", subsequent_indent=" " * 19)
        for topic, listed in by_topic(nouns).items()
    ]
    return "\n".join([_ABOUT, "", "Start here", *steps, "", "All that can follow kj", *topics, "", _EPILOGUE])


def listing(verbs: Sequence[Verb[Any]]) -> str:
    width = max(len(found.name) for found in verbs) + 2
    return "\n".join(f"  kj {found.name.ljust(width)}{summary_of(found)}" for found in verbs)


def page(verbs: Sequence[Verb[Any]]) -> str:
    return f"{listing(verbs)}\n\n{_EPILOGUE}"


def summary_of(found: Verb[Any]) -> str:
    return f"The same as `kj {found.stands_for}`." if found.stands_for else found.summary


def closest(word: str, choices: Sequence[str]) -> str | None:
    import difflib

    meant = [choice for choice in choices if any({word.lower(), choice} <= deed for deed in _SYNONYMS)]
    return next(iter(meant or difflib.get_close_matches(word[:100].lower(), choices, n=1, cutoff=0.7)), None)


def way_out(nouns: Nouns, noun: str | None, word: str, choices: Sequence[str]) -> str:
    """The hint for a word that is none of the choices after `kj`, or after `kj NOUN`."""
    command = f"kj {noun}" if noun else "kj"
    if not noun and word.lower() in ("version", "-v"):
        return "did you mean `kj --version`?"
    if word.startswith("-"):
        return f"flags go after the verb; see `{command} --help`"
    if not noun and " " in word and "run" in nouns:
        return f"to give a model this job: kj run {shlex.quote(word)}"

    close = closest(word, choices)
    alike = next((deed for deed in _SYNONYMS if word in deed and not noun), {word})
    elsewhere = [name for name in verb_names(nouns) if " " in name and name.split()[-1] in alike]
    if close and (noun or not elsewhere or close in alike):
        return f"did you mean `{command} {close}`?"
    if not noun and len(elsewhere) > 3:
        elsewhere = [name for name in elsewhere if name.startswith("context ")][:1]
    if 0 < len(elsewhere) <= (1 if noun else 3):
        return f"did you mean {' or '.join(f'`kj {name}`' for name in elsewhere)}?"
    return f"use one of: {', '.join(choices)}" if noun else "see `kj --help`"
