"""Takes off what a model or its server wraps an answer in: thoughts, tags, JSON and typography."""

import html
import json
import re
import unicodedata
from collections.abc import Iterator

_THOUGHT = r"(?:think|thinking|thoughts?|reasoning|analysis|scratchpad|reflection)"
_OPENS = re.compile(rf"[<\[]{_THOUGHT}[>\]]|<\|channel\|>analysis", re.IGNORECASE)
_CLOSES = re.compile(rf"[<\[]/{_THOUGHT}[>\]]|<\|channel\|>final", re.IGNORECASE)
# A tag has a letter that is no note, since A<ce>d is a rhythm.
_TAG = re.compile(
    r'<\|\w+\|>|</?(?:abc|(?=[a-z_]{0,20}[h-wy])[a-z_]{1,20}+)(?>(?: \w+="[^"\n]*")*) ?/?>', re.IGNORECASE
)
_NEXT_TURN = re.compile(r"^(?:User|Human):|<\|im_start\|>", re.MULTILINE)
_FENCE = re.compile(
    r"(?:```+|~~~+)(?:[ ]?(?i:abc\w*|text|txt|plaintext|music|drums?)\b|[\w-]*+(?=[ ]*$))?", re.MULTILINE
)
_PLAIN = str.maketrans(
    dict.fromkeys("\u2018\u2019\u2032\u00b4\u02bc", "'")
    | dict.fromkeys("\u201c\u201d\u201e", '"')
    | dict.fromkeys("\u2010\u2011\u2012\u2013\u2212", "-")
    | dict.fromkeys("\u2502\u2503\u00a6\u2223\u2016\U0001d100", "|")
    | dict.fromkeys("\ufeff\u200b\u200c\u200d\ufe0f\0", "")
    | {"\u2014": "--", "\u201a": ",", "\u266f": "#", "\u2044": "/", "\u02c6": "^", "\u2192": "->", "\u2190": "<-"}
    | {"\U0001d106": "|:", "\U0001d107": ":|", "\U0001d10e": "%", "\t": " "}
)

FENCE = "```"


def unwrapped(reply: str) -> tuple[list[str], bool]:
    """Its lines, with each code fence on one of its own, and whether they are a thought that was never closed."""
    *thoughts, text = _CLOSES.split(reply)
    if thoughts and not _TAG.sub("", text).strip():
        # The thought came last, or was all that there is.
        text = _OPENS.split(thoughts[0])[0] if _OPENS.search(thoughts[0]) else ""
    # A small model may go on to write the next prompt, and answer that too.
    if (turn := _NEXT_TURN.search(text)) and "|" in text[: turn.start()]:
        text = text[: turn.start()]
    is_thought = bool(_OPENS.search(text))
    text = _from_json(_OPENS.sub("\n", text))
    text = re.sub(r"&#?\w{2,6};", lambda entity: html.unescape(entity[0]), text)
    text = unicodedata.normalize("NFKC", text.translate(_PLAIN)).translate(_PLAIN)
    text = re.sub(r"\\([_^|\[\]*#])", r"\1", re.sub(r"\\n|\r\n?", "\n", text))
    text = _FENCE.sub(f"\n{FENCE}\n", _TAG.sub("\n", text))
    return [line.strip() for line in text.split("\n")], is_thought


def _from_json(text: str) -> str:
    bare = _FENCE.sub("", text).strip()
    if not bare.startswith(("{", '["', "[\n", '"')):
        return text
    try:
        return "\n".join(_strings(json.loads(bare, strict=False), ""))
    except (ValueError, RecursionError):
        return text


def _strings(value: object, name: str) -> Iterator[str]:
    """A key is kept as a label, since it may name a drum."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _strings(inner, f"{key}: ")
    elif isinstance(value, list) and all(isinstance(each, str) and not set(each) & set(":|") for each in value):
        yield name + " | ".join(value)
    elif isinstance(value, list):
        for each in value:
            yield from _strings(each, "")
    elif isinstance(value, str):
        yield value if "\n" in value else name + value
