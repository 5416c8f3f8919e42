"""Parses shell text, and finds the places where tree-sitter may have read it differently from bash."""

import re
import time
from itertools import pairwise

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from kaijutsu.types.errors import KjError

_LANGUAGE = Language(tree_sitter_bash.language())
_LONGEST = 1024 * 1024
_DEEPEST = 200
_MOST_NODES = 50_000
_PATIENCE_SECONDS = 0.5

_BLANK = re.compile(rb"(?:[ \t\n]|\\\n)*")
_PLAIN_WORD = re.compile(rb"(?:[^\s\\'\"`$;&|<>()]|\\[^\n])+")
# Their children do not cover their text.
_QUOTING = ("string", "heredoc_redirect", "heredoc_body")
_ONE_LINE = ("command", "file_redirect", "herestring_redirect", "redirected_statement", "test_command")
_OPERATOR = re.compile(rb"[;&|<>()]")


class TooComplex(KjError):
    def __init__(self, problem: str) -> None:
        super().__init__(f"the command {problem}", "put it in a file, or split it into simpler commands")


def parse(source: bytes) -> tuple[Node, bool]:
    """The tree, and whether bash is sure to read the text in the same way."""
    if len(source) > _LONGEST:
        raise TooComplex("is over 1 MiB")
    deadline = time.monotonic() + _PATIENCE_SECONDS
    try:
        tree = Parser(_LANGUAGE).parse(
            lambda offset, _: source[offset : offset + 4096], progress_callback=lambda *_: time.monotonic() > deadline
        )
    except ValueError:
        raise TooComplex("takes too long to read") from None
    root = tree.root_node
    if root.descendant_count > _MOST_NODES:
        raise TooComplex("has too many parts")

    is_sound = not root.has_error and all(
        _BLANK.fullmatch(e) for e in (source[: root.start_byte], source[root.end_byte :])
    )
    waiting = [(root, 0)]
    while waiting:
        node, depth = waiting.pop()
        if depth > _DEEPEST:
            raise TooComplex("is nested too deeply")
        is_sound = is_sound and _is_sound(node, source)
        waiting += [(child, depth + 1) for child in node.children]
    return root, is_sound


def _is_sound(node: Node, source: bytes) -> bool:
    if node.type in ("word", "number"):
        return node.child_count == 0 and _PLAIN_WORD.fullmatch(source, node.start_byte, node.end_byte) is not None
    if node.type == "comment":
        # After a continued line, "#" is in the middle of a word.
        before = source[max(0, node.start_byte - 2) : node.start_byte]
        return before[-1:] in b" \t\n;" and before[:1] != b"\\"
    if node.type == "heredoc_redirect":
        return heredoc_text(node, source) is not None
    children = node.children
    if node.type in _QUOTING or not children:
        return node.type != "program" or _BLANK.fullmatch(source) is not None
    edges = source[node.start_byte : children[0].start_byte] + source[children[-1].end_byte : node.end_byte]
    return _BLANK.fullmatch(edges) is not None and all(
        _joins_soundly(node, *pair, source) for pair in pairwise(children)
    )


def _joins_soundly(parent: Node, left: Node, right: Node, source: bytes) -> bool:
    gap = source[left.end_byte : right.start_byte]
    if not _BLANK.fullmatch(gap):
        return False
    spacing = gap.replace(b"\\\n", b"")
    if parent.type in ("concatenation", "variable_assignment", "simple_expansion", "expansion", "command_name"):
        return not gap
    if b"\n" in spacing:
        return parent.type not in _ONE_LINE and not parent.type.endswith("_expression")
    if (
        left.is_named
        and right.is_named
        and right.type != "comment"
        and parent.type in ("program", "subshell", "compound_statement", "do_group", "command_substitution")
    ):
        return False
    # With nothing between them, two tokens are one word to bash unless one of them is an operator.
    touching = source[left.end_byte - 1 : left.end_byte] + source[right.start_byte : right.start_byte + 1]
    if parent.type in ("command", "redirected_statement"):
        return bool(spacing) or (not gap and right.type.endswith("_redirect") and touching[1:] in b"<>&")
    return bool(spacing) or (not gap and (bool(_OPERATOR.search(touching)) or parent.type == "command_substitution"))


def heredoc_text(node: Node, source: bytes) -> bytes | None:
    """The body of a here-document, if nothing in it expands and bash would end it at the same line."""
    parts = {child.type: child for child in node.children}
    if "heredoc_start" not in parts or "heredoc_end" not in parts:
        return None
    start, end = parts["heredoc_start"], parts["heredoc_end"]
    marker = re.fullmatch(rb"(['\"]?)(\w+)\1", source[start.start_byte : start.end_byte])
    opening = [child for child in node.children if child.type not in ("heredoc_body", "heredoc_end")]
    first_line = source[node.start_byte : opening[-1].end_byte]
    rest = source[opening[-1].end_byte : end.end_byte].lstrip(b" \t")
    if (
        not marker
        or not rest.startswith(b"\n")
        or re.search(rb"\n|<<.*<<", first_line)
        or source[end.end_byte : end.end_byte + 1] not in b"\n"
    ):
        return None
    if any(source[left.end_byte : right.start_byte].strip(b" \t") for left, right in pairwise(opening)):
        return None
    lines = [line.lstrip(b"\t") if "<<-" in parts else line for line in rest[1:].split(b"\n")]
    body = b"".join(line + b"\n" for line in lines[:-1])
    if lines[-1] != marker[2] or marker[2] in lines[:-1] or (not marker[1] and re.search(rb"[$`\\]", body)):
        return None
    return body
