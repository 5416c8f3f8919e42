"""Puts anyone's text into Markdown so that it stays text."""

import re

from kaijutsu.types.text import fence, visible

_SPAN_OR_MARK = re.compile(r"(?<!`)`([^`\n|]+)`(?!`)|@[\w/-]+|[\\`*_\[\]<>|~&#$]")


def code(text: str) -> str:
    shown = visible(text).replace("\n", "\\n")
    ticks, gap = fence(shown, 1), " " * ("`" in shown)
    return f"{ticks}{gap}{shown}{gap}{ticks}"


def fenced(text: str, language: str = "") -> str:
    return f"{fence(text, 3)}{language}\n{visible(text).rstrip()}\n{fence(text, 3)}"


def prose(text: str) -> str:
    """One paragraph in which only code spans keep their meaning. A mention becomes one, so it notifies nobody."""

    def inert(match: re.Match[str]) -> str:
        return f" {code(match[0])}" if match[0][0] == "@" else match[0] if match[1] else f"\\{match[0]}"

    return _SPAN_OR_MARK.sub(inert, " ".join(visible(text).split())).strip()
