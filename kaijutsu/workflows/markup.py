"""Puts anyone's text into Markdown so that it stays text."""

import re

from kaijutsu.types.text import fence, visible

_SPAN_OR_MARK = re.compile(
    r"(?P<span>(?<!`)`[^`]+`(?!`))|(?P<mentions>(?:(?<![A-Za-z0-9])@[\w/-]+|#\d+\b)(?:@[\w/-]+|#\d+\b)*)"
    r"|[\\`*_\[\]<>|~&#$]|^[-+](?= |$)|^[-=:](?=[-=: ]*$)|(?P<number>^\d+(?=[.)](?: |$)))(?P<stop>.)"
)
_FENCED = re.compile(r"^ *(`{3,})[^`\n]*\n(.*?)^ *\1`* *$", re.M | re.S)


def code(text: str) -> str:
    shown = visible(text).replace("\n", "\\n")
    ticks, gap = fence(shown, 1), " " * ("`" in shown or shown != shown.strip())
    return f"{ticks}{gap}{shown}{gap}{ticks}"


def fenced(text: str, language: str = "") -> str:
    return f"{fence(text)}{language}\n{visible(text).rstrip()}\n{fence(text)}"


def prose(text: str) -> str:
    """One line in which only code spans keep their meaning. A mention becomes one, so it notifies nobody."""
    return _SPAN_OR_MARK.sub(_inert, " ".join(visible(text).split()))


def _inert(match: re.Match[str]) -> str:
    if match["mentions"]:
        before, after = match.string[: match.start()][-1:], match.string[match.end() : match.end() + 1]
        return " " * (before == "`") + code(match[0]) + " " * (after == "`")
    if match["number"]:
        return f"{match['number']}\\{match['stop']}"
    return match["span"] or f"\\{match[0]}"


def paragraphs(text: str) -> str:
    """As prose, but lines and code fences are kept. A fence loses its language, since GitHub acts on some."""
    pieces, blocks = _FENCED.split(text.replace("\r\n", "\n")), []
    for words, listing in zip(pieces[::3], [*pieces[2::3], ""], strict=True):
        blocks += ["  \n".join(map(prose, part.strip().split("\n"))) for part in re.split(r"\n\s*\n", words)]
        blocks.append(listing and fenced(listing))
    return "\n\n".join(filter(None, blocks))
