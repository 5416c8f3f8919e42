"""Colours code and engraves music, as plain data that the page makes into nodes.

Run as a program, it answers each line of JSON with another, until its input ends.
"""

import itertools
import json
import resource
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from xml.etree.ElementTree import Element, fromstring

from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name, get_lexer_for_filename
from pygments.token import Comment, Generic, Keyword, Name, Number, Operator, String, _TokenType
from pygments.util import ClassNotFound

from kaijutsu.host.child_main import MEMORY, set_limit
from kaijutsu.types.errors import KjError

# The first that holds a token names its class in the style sheet.
_CLASSES = {
    "comment": [Comment, Generic.Prompt],
    "keyword": [Keyword, Operator.Word, Name.Tag, Generic.Heading],
    "string": [String],
    "number": [Number, Name.Constant, Name.Variable],
    "name": [Name.Function, Name.Class, Name.Builtin, Name.Decorator, Name.Attribute],
    "added": [Generic.Inserted],
    "removed": [Generic.Deleted],
}


def highlight(text: str, language: str) -> list[tuple[str, str]]:
    """(class, text) for each run. Together they are always exactly the text."""
    lexer = _lexer(language)
    tokens = lexer.get_tokens_unprocessed(text + "\n") if lexer else []
    grouped = itertools.groupby(tokens, lambda token: _class_of(token[1]))
    runs = [(name, "".join(words for _, _, words in run)) for name, run in grouped]
    if "".join(words for _, words in runs) != text + "\n":
        return [("", text)]
    # Lexers want the final newline that was added.
    name, words = runs.pop()
    return runs + [(name, words[:-1])] * (len(words) > 1)


def _class_of(token: _TokenType) -> str:
    return next((name for name, kinds in _CLASSES.items() if any(token[: len(kind)] == kind for kind in kinds)), "")


def _lexer(language: str) -> Lexer | None:
    for find in (get_lexer_by_name, get_lexer_for_filename):
        with suppress(ClassNotFound):
            return find(language)
    return None


def staves(text: str, width: int) -> list[Any]:
    """A drawing for each tune, as [tag, attributes, ...children]."""
    from kaijutsu.music.engrave import engrave

    return [_tree(fromstring(drawing)) for drawing in engrave(text, width=width)]


def _tree(element: Element) -> list[Any]:
    return [element.tag.rpartition("}")[2], element.attrib, element.text or "", *map(_tree, element)]


_JOBS: dict[str, Callable[..., object]] = {"highlight": highlight, "staves": staves}


def main() -> None:
    set_limit(resource.RLIMIT_DATA, MEMORY)
    for line in sys.stdin:
        job, seconds, *arguments = json.loads(line)
        # Nothing handles the alarm, so it ends the process even inside a regular expression or native code.
        signal.setitimer(signal.ITIMER_REAL, seconds)
        try:
            answer = {"result": _JOBS[job](*arguments)}
        except KjError as error:
            answer = {"message": error.message, "hint": error.hint}
        signal.setitimer(signal.ITIMER_REAL, 0)
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    main()
