"""Plans shell text: every statement that it could run, through pipes, lists, substitutions and wrappers.

The plan errs towards asking. Where the folder or a variable depends on a branch, every possibility is kept.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from tree_sitter import Node

from kaijutsu.gate import syntax
from kaijutsu.gate.finding import ANYTHING, Word, literals
from kaijutsu.gate.planning import Planning
from kaijutsu.gate.programs import is_harmless_setting
from kaijutsu.gate.words import Expander
from kaijutsu.gate.world import World
from kaijutsu.types.plans import Plan

_PUNCTUATION = {";", "&&", "||", "|", "|&", "(", ")", "{", "}", "!", "$(", "`", "<(", ">(", "comment"}
_KEYWORDS = {"if", "then", "elif", "else", "fi", "do", "done"}
_SEQUENCES = ("program", "compound_statement", "do_group", "negated_command", "variable_assignments")
_BRANCHING = ("pipeline", "if_statement", "elif_clause", "else_clause")
_SUBSHELLS = ("subshell", "command_substitution", "process_substitution")
_STATEMENTS = ("command", "redirected_statement", "file_redirect", "variable_assignment", *_SUBSHELLS)
_PIPE = re.compile(rb"(\s*2>/dev/null)?\s*\|\s*")
_MOST_ITERATIONS = 200


def plan_shell(source: str, world: World) -> Plan:
    planning = Planning(world, lambda script: _Walker(script, planning, _first_line(script, source)).walk())
    _Walker(source, planning, 1).walk()
    return Plan(list(planning.statements.values()), planning.free)


def _first_line(script: str, source: str) -> int | None:
    """Where a script given to another shell is written. With None, it counts as part of the command that runs it."""
    return source.count("\n", 0, source.find(script)) + 1 if "\n" in script and source.count(script) == 1 else None


class _Walker:
    def __init__(self, source: str, planning: Planning, first_line: int | None) -> None:
        self._first_line = first_line
        self._source = source.encode(errors="replace")
        self._planning = planning
        self._expander = Expander(self._source, planning.variable, planning.matches, self._visit, self._not_understood)
        self._text = self._expander.text
        # The last command: where it ended, the text that it prints and the paths that it lists.
        self._last: tuple[int, str | None, list[str] | None] = (0, None, None)
        self._fed: dict[int, str] = {}

    def walk(self) -> None:
        root, is_sound = syntax.parse(self._source)
        if not is_sound:
            self._planning.add_unread(self._text(root), "has syntax that the gate cannot be sure of")
        self._visit(root)

    def _visit(self, node: Node) -> None:
        kind = node.type
        self._planning.count_step()
        if kind in _PUNCTUATION or kind in _KEYWORDS:
            return
        if kind in _SEQUENCES and not self._text(node).startswith("(("):
            self._visit_all(node.children)
        elif kind in _SUBSHELLS:
            with self._planning.maybe():
                self._visit_all(node.children)
        elif kind == "list" or kind in _BRANCHING:
            for place, child in enumerate(node.children):
                with self._planning.maybe(kind != "list" or place > 0):
                    self._visit(child)
        elif kind == "&":
            self._planning.add("&", "leaves a command running in the background", "unknown", ["&"])
        else:
            getattr(self, f"_visit_{kind}", self._not_understood)(node)

    def _visit_all(self, nodes: Sequence[Node]) -> None:
        for node in nodes:
            self._visit(node)

    def _not_understood(self, node: Node) -> None:
        """It asks. What is inside is still planned, so that a denial finds it and the reviewer sees it."""
        self._planning.add_unread(self._text(node), "is shell syntax that the gate does not follow")
        waiting = list(reversed(node.children))
        with self._planning.maybe():
            while waiting:
                inner = waiting.pop()
                if inner.type in _STATEMENTS:
                    self._visit(inner)
                elif inner.type == "variable_name" and inner.parent and "expansion" in inner.parent.type:
                    self._planning.variable(self._text(inner))
                else:
                    waiting += reversed(inner.children)

    @contextmanager
    def _as_placed(self, node: Node) -> Iterator[None]:
        """tree-sitter may group pipes and lists wrongly, so whether a change surely holds is read from the text."""
        before = self._source[max(0, node.start_byte - 200) : node.start_byte].rstrip(b" \t\n\\")
        follows = re.compile(rb"[ \t]*(&&|[;\n)]|\Z|\|\| exit\n)").match(self._source, node.end_byte)
        with self._planning.maybe(not follows or before.endswith((b"|", b"&")) or b"#" in before.rpartition(b"\n")[2]):
            yield

    def _visit_command(self, node: Node) -> None:
        end, printed, listing = self._last
        if not (end and _PIPE.fullmatch(self._source, end, node.start_byte)):
            printed = listing = None
        fed = self._fed.get(node.end_byte, printed)
        words: list[Word] = []
        for child in node.children:
            if child.type == "variable_assignment":
                name, value = self._assignment(child)
                if not is_harmless_setting(name, value):
                    self._planning.add(
                        self._text(child), f"sets {name} for the command", "unknown", [self._text(child)]
                    )
            elif child.type.endswith("_redirect"):
                fed, listing = self._redirect(child) or fed, None
            else:
                words += self._expander.words(child)
        if self._source[node.end_byte : node.end_byte + 100].lstrip().startswith((b"<", b"0<")):
            listing = None
        if self._first_line:
            self._planning.line = self._first_line + node.start_point[0]
        with self._as_placed(node):
            self._last = (node.end_byte, _printed(words), self._planning.command(self._text(node), words, fed, listing))

    def _visit_redirected_statement(self, node: Node) -> None:
        redirects = [child for child in node.children if child.type.endswith("_redirect")]
        body = node.child_by_field_name("body")
        has_input = any(self._text(redirect).lstrip("0123456789").startswith("<") for redirect in redirects)
        for redirect in redirects:
            if body and redirect.type == "heredoc_redirect":
                self._fed[body.end_byte] = (syntax.heredoc_text(redirect, self._source) or b"").decode(errors="replace")
        if has_input:
            self._planning.distrust_listings()
        # A redirect that fails skips its command, and one after a list belongs to the list's last command.
        with self._planning.maybe():
            self._visit_all([child for child in node.children if child not in redirects])
        last = self._last
        for redirect in redirects:
            self._redirect(redirect)
        self._last = last

    def _redirect(self, node: Node) -> str | None:
        """Returns the text that it feeds to its command, where that is known."""
        parts = [child for child in node.children if child.type != "file_descriptor"]
        operator, targets = parts[0].type, parts[1:]
        if node.type == "heredoc_redirect":
            with self._planning.maybe():
                for part in targets:
                    if (
                        part.type == "heredoc_body"
                        and part.named_child_count
                        and syntax.heredoc_text(node, self._source) is None
                    ):
                        self._not_understood(part)
                    elif not part.type.startswith("heredoc_"):
                        self._visit(part)
        elif operator == "<<<" and len(targets) == 1:
            return self._expander.value(targets[0])
        elif len(targets) == 1 and re.match(r"\d*[<>&]", self._text(node)):
            self._planning.redirect(self._text(node), operator, self._expander.words(targets[0]))
        elif targets:
            self._not_understood(node)
        return None

    def _visit_file_redirect(self, node: Node) -> None:
        self._redirect(node)

    def _assignment(self, node: Node) -> tuple[str, str | None]:
        name, value = node.child_by_field_name("name"), node.child_by_field_name("value")
        known = self._expander.value(value) if value else ""
        if name is None or name.type != "variable_name":
            self._not_understood(node)
        return self._text(name or node), None if node.children[1].type == "+=" else known

    def _visit_variable_assignment(self, node: Node) -> None:
        with self._as_placed(node):
            self._planning.assign(self._text(node), *self._assignment(node))

    def _visit_for_statement(self, node: Node) -> None:
        variable, body = node.child_by_field_name("variable"), node.child_by_field_name("body")
        if variable is None or body is None or node.children[0].type != "for" or node.children[2].type != "in":
            return self._not_understood(node)
        values = [word for child in node.children_by_field_name("value") for word in self._expander.words(child)]
        if len(values) > _MOST_ITERATIONS or literals(values) is None:
            values = [ANYTHING]
            # An unknown number of passes could walk anywhere, one `cd` or assignment at a time.
            if re.search(r"\bcd\b|=|\bfor\b|\\|['\"]\w*['\"]", self._text(body)):
                self._planning.add_unread(self._text(node), "changes things in a loop of unknown length")
        for value in values:
            with self._planning.maybe():
                self._planning.assign(self._text(variable), self._text(variable), value.text)
                self._visit(body)
        return None

    def _visit_test_command(self, node: Node) -> None:
        # In single brackets ">" redirects, and in double ones a number is arithmetic, which can run a command.
        joiners = {"!", "=", "==", "!="} | ({"&&", "||"} if node.children[0].type == "[[" else set())
        words, waiting = [Word("test")], list(reversed(node.children[1:-1]))
        while waiting:
            part = waiting.pop()
            if part.type in ("unary_expression", "binary_expression"):
                waiting += reversed(part.children)
            elif part.type in joiners or (
                part.type == "test_operator" and ("&&" not in joiners or len(self._text(part)) == 2)
            ):
                words.append(Word(self._text(part)))
            elif "&&" in joiners and self._text(part).startswith("-"):
                self._not_understood(part)
            else:
                words += self._expander.words(part)
        self._planning.command(self._text(node), words, None, None)


def _printed(words: list[Word]) -> str | None:
    texts = literals(words)
    return " ".join(texts[1:]) if texts and texts[0] in ("echo", "printf") else None
