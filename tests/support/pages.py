"""Reads the examples out of the Markdown pages.

| Fence | Is |
|---|---|
| `sh` | Commands. One must exit with 0, unless its comment says `exits N` |
| `console` | The same, each after `$ ` and followed by lines that it prints. `...` stands for any text |
| `sql` | Statements, as psql would run them |
| Any whose first line is a comment that holds only a path | That file |
| `diff` | A change to the file that it names |
"""

import re
import shlex
from dataclasses import dataclass, field
from functools import cache

from markdown_it import MarkdownIt

from kaijutsu.kernel.release import SHIPPED

PAGES = sorted(str(path.relative_to(SHIPPED)) for pattern in ("*.md", "docs/*.md") for path in SHIPPED.glob(pattern))

_FILE = re.compile(r"(?:#|--|<!--) ([\w./-]+\.\w+)(?: -->)?\n")


@dataclass
class Example:
    language: str
    text: str
    where: str
    path: str | None = None
    output: list[str] = field(default_factory=list)

    @property
    def exit_code(self):
        said = re.search(r" # .*\bexits (\d)", self.text)
        return int(said[1]) if said else 0


@cache
def tokens(page):
    return MarkdownIt("commonmark").enable("table").parse((SHIPPED / page).read_text())


def examples(page):
    found = []
    for fence in (token for token in tokens(page) if token.type == "fence"):
        first = fence.map[0] + 2
        if fence.info in ("sh", "console"):
            found += _commands(page, first, fence.content, "$ " * (fence.info == "console"))
        elif named := _FILE.match(fence.content):
            found.append(Example(fence.info, fence.content[named.end() :], f"{page}:{first}", named[1]))
        else:
            found.append(Example(fence.info, fence.content, f"{page}:{first}"))
    return found


def _commands(page, first, content, prompt):
    commands = []
    for number, line in enumerate(content.splitlines(), first):
        if commands and _goes_on(commands[-1].text):
            commands[-1].text += "\n" + line
        elif not line.startswith(prompt):
            commands[-1].output.append(line)
        elif line.strip():
            commands.append(Example("sh", line.removeprefix(prompt), f"{page}:{number}"))
    return commands


def _goes_on(command):
    return command.endswith("\\") or ("<<'EOF'" in command and not command.endswith("\nEOF"))


def kj_calls(command):
    """The words after each `kj` that a shell would run."""
    calls = []
    for start in re.finditer(r"(?:^(?:\w+=(?:'[^']*'|\S*) )*|&& |\| |; |\$\()kj\b(?![.-])", command):
        words = shlex.shlex(command[start.end() :].replace("\\\n", ""), posix=True, punctuation_chars=True)
        words.whitespace_split = True
        calls.append([])
        for word in words:
            if word and set(word) <= set(words.punctuation_chars):
                break
            calls[-1].append(word)
    return calls
