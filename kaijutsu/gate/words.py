"""Expands a word as bash would, as far as that can be known before it runs."""

import glob
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from tree_sitter import Node

from kaijutsu.gate.finding import ANYTHING, Word

_BRACES = re.compile(r"([^{}]*)\{([^{}]*,[^{}]*)\}([^{}]*)")
_SOUND_IN_QUOTES = re.compile(r"(?>(?:[^\\`$]|\\.|\$(?![\w{(\[@*#?$!\\-]))*)", re.S)


class _Piece(NamedTuple):
    text: str | None
    is_quoted: bool


@dataclass
class Expander:
    source: bytes
    # A variable's value, "" if it is unset, or None if it is not known.
    variable: Callable[[str], str | None]
    matches: Callable[[str], list[str] | None]
    # Plans the commands inside a substitution.
    substitution: Callable[[Node], None]
    not_understood: Callable[[Node], None]

    def text(self, node: Node) -> str:
        return self.source[node.start_byte : node.end_byte].decode(errors="replace")

    def value(self, node: Node) -> str | None:
        """As the right side of an assignment, where nothing is split or globbed."""
        pieces = list(self._pieces(node, splits=False))
        is_known = all(piece.text is not None and (piece.is_quoted or "~" not in piece.text) for piece in pieces)
        return "".join(piece.text or "" for piece in pieces) if is_known else None

    def words(self, node: Node) -> list[Word]:
        if node.type == "process_substitution":
            self.substitution(node)
            return [Word("/dev/stdin")]
        pieces = list(self._pieces(node, splits=True))
        # Quoted text is blanked out, to leave only what the shell would still act on.
        bare = "".join("_" if piece.is_quoted else piece.text or "" for piece in pieces)
        if any(piece.text is None for piece in pieces):
            is_single = all(piece.is_quoted or piece.text is not None for piece in pieces) and not re.search(
                r"[*?\[{]", bare
            )
            return [Word(None, is_single)]
        if "{" in bare and re.search(r"\{.*(,|\.\.).*\}", bare[:1000] + ",}" * (len(bare) > 1000), re.S):
            simple = (
                None if any(piece.is_quoted for piece in pieces) or "$" in self.text(node) else _BRACES.fullmatch(bare)
            )
            if simple is None or len(bare) > 1000:
                return [ANYTHING]
            choices = [simple[1] + choice + simple[3] for choice in simple[2].split(",")]
            return [word for choice in choices for word in self._finish([_Piece(choice, False)], choice)]
        return self._finish(pieces, bare)

    def _finish(self, pieces: list[_Piece], bare: str) -> list[Word]:
        if re.match(r"~(/|$)", bare) and (pieces[0].text or "").startswith("~") and (home := self.variable("HOME")):
            pieces = [_Piece(home, True), _Piece((pieces[0].text or "")[1:], False), *pieces[1:]]
        elif re.search(r"(^|[=:])~", bare):
            return [ANYTHING]
        text = "".join(piece.text or "" for piece in pieces)
        if "[" in bare and "]" in bare:
            return [ANYTHING]
        if "*" in bare or "?" in bare:
            found = self.matches("".join(glob.escape(p.text or "") if p.is_quoted else p.text or "" for p in pieces))
            return [ANYTHING] if found is None else [Word(name) for name in found or [text]]
        return [Word(text)] if bare else []

    def _pieces(self, node: Node, splits: bool) -> Iterator[_Piece]:
        text = self.text(node)
        match node.type:
            case "word" | "number":
                for escaped, plain in re.findall(r"\\(.)|([^\\]+)", text, re.S):
                    yield _Piece(escaped or plain, bool(escaped))
            case "raw_string":
                yield _Piece(text[1:-1], True)
            case "ansi_c_string" if re.fullmatch(r"\$'([^\\']|\\[tn])*'", text):
                yield _Piece(text[2:-1].replace(r"\t", "\t").replace(r"\n", "\n"), True)
            case "string":
                yield from self._quoted(node)
            case "concatenation" | "command_name":
                for child in node.children:
                    yield from self._pieces(child, splits)
            case "$" if self.source[node.end_byte : node.end_byte + 1] in b" \t\n" and text == "$":
                yield _Piece("$", True)
            case _:
                value = self._expansion(node)
                yield _Piece(None if splits and re.search(r"[\s*?\[\\{}~]", value or "") else value, not splits)

    def _quoted(self, node: Node) -> Iterator[_Piece]:
        place = node.start_byte + 1
        for child in [*(child for child in node.named_children if child.type != "string_content"), None]:
            start = node.end_byte - 1 if child is None else child.start_byte
            literal = self.source[place:start].decode(errors="replace")
            if not _SOUND_IN_QUOTES.fullmatch(literal) or '"' in re.sub(r"\\.", "", literal, flags=re.S):
                self.not_understood(node)
            yield _Piece(re.sub(r'\\(?:\n|([$`"\\]))', lambda match: match[1] or "", literal), True)
            if child is not None:
                # tree-sitter may count the spaces before an expansion as part of it.
                text = self.text(child)
                yield _Piece(text[: len(text) - len(text.lstrip())], True)
                yield _Piece(self._expansion(child), True)
                place = child.end_byte

    def _expansion(self, node: Node) -> str | None:
        text = self.text(node).lstrip()
        follower = self.source[node.end_byte : node.end_byte + 2]
        if named := re.fullmatch(r"\$\{([A-Za-z_]\w*)\}", text, re.A):
            return self.variable(named[1])
        if re.fullmatch(r"\$[A-Za-z_]\w*", text, re.A) and not re.match(rb"\w|\\\n", follower):
            return self.variable(text[1:])
        if node.type == "command_substitution" and re.fullmatch(r"\$\((?!\().*\)|`[^`\\#\n'\"]*`", text, re.S):
            self.substitution(node)
        elif not re.fullmatch(r"\$[?$#]|\$\(\([\d\s+*/%-]+\)\)|\{\d+\.\.\d+\}", text):
            self.not_understood(node)
        return None
