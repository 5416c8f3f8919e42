"""Reads a script. A paragraph is a beat's narration, and it is spoken over the last visual above it."""

import os
import re
from pathlib import Path
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from kaijutsu.types.errors import KjError
from kaijutsu.types.explainers import Beat, Card, Clip, Picture, Problem, Scene, Script, Visual
from kaijutsu.types.text import fence, uncoloured

LONGEST_NARRATION = 300
MARKDOWN = MarkdownIt("commonmark").enable("table")

_CLIPS = {".avi", ".gif", ".m4v", ".mkv", ".mov", ".mp4", ".ogv", ".webm"}
# Looser than Markdown's own rule, which takes no space in a file's name.
_IMAGE = re.compile(r"""!\[(?:[^\[\]]|\[[^\]]*\])*\]\((?!.*!\[)\s*(.*?)(?:\s+["“][^"]*["”])?\s*\)""")
_CONTINUE = re.compile(r"(?i)continue|[(\[*_`]+continued?[)\]*_`]+|!\[continue\](\(\))?|!\[.*\]\(continue\)")
_OPTIONS = re.compile(r"(?s)(.+)#(\w+=[^#/]*)")
_COMMENT = re.compile(r"(?s)<!--.*?-->")
_FRONT_MATTER = re.compile(r"---\s*\n\w+:.*\n(?:.*\n)*?---\s*\n")
_NUMBER = r"\s*(\d{1,6}(?:\.\d+)?)\s*"
_FORMS = {"page": "#page=3", "crop": "#crop=LEFT,TOP,WIDTH,HEIGHT, in percent", "t": "#t=START,END, in seconds"}


def read(text: str, folder: Path) -> Script:
    """Files are named from `folder`. It finds every problem that the text alone shows."""
    text = "\n".join(line.rstrip() for line in re.split(r"\r\n?|\n", uncoloured(text)))
    reader = _Reader(folder)
    if front := _FRONT_MATTER.match(text):
        reader.complain(1, "front matter is not read; remove it, and give the title as a heading: # Title")
        text = "\n" * front[0].count("\n") + text[front.end() :]
    reader.blocks(text, 1)
    reader.end()
    return Script(reader.title, reader.scenes, reader.problems)


def plain(node: SyntaxTreeNode) -> str:
    """The words, without their markup. Angle brackets stay, since `List<T>` is no tag."""
    if node.type in ("softbreak", "hardbreak"):
        return " "
    if node.children:
        return "".join(map(plain, node.children))
    return "" if node.type == "html_inline" and _COMMENT.match(node.content) else node.content


def _words(markdown: str) -> str:
    words = " ".join(plain(SyntaxTreeNode(MARKDOWN.parseInline(markdown))).split())
    return re.sub("[\0-\x1f\x7f-\x9f]", "", words)


class _Reader:
    def __init__(self, folder: Path) -> None:
        self.title = ""
        self.scenes: list[Scene] = []
        self.problems: list[Problem] = []
        self._folder = folder
        # A heading that still waits for its first beat, with its line and its tag.
        self._heading: tuple[str, int, str] | None = None
        # The line of a visual that still waits for its narration.
        self._unspoken: int | None = None

    def complain(self, line: int, message: str) -> None:
        self.problems.append(Problem(line, message))

    def blocks(self, text: str, first: int) -> None:
        lines = text.split("\n")
        for node in SyntaxTreeNode(MARKDOWN.parse(text)).children:
            start, end = node.map or (0, 0)
            line, source = first + start, lines[start:end]
            match node.type:
                # Markdown takes a sentence with a rule right under it for a heading.
                case "heading" if node.markup == "-" and source[-2].endswith((".", "!", ")")):
                    self._paragraph(source[:-1], line)
                case "heading":
                    self._open_chapter(_words(node.children[0].content), line, node.tag)
                case "paragraph":
                    self._paragraph(source, line)
                case "blockquote":
                    self._quote(source, line)
                case "fence" | "code_block":
                    ticks = fence(node.content)
                    self._show(Card(f"{ticks}{node.info.replace('`', '')}\n{node.content}{ticks}"), line)
                case "html_block" if comment := _COMMENT.match(node.content.lstrip()):
                    rest = node.content.lstrip()[comment.end() :].lstrip(" ")
                    self.blocks(rest, line + comment[0].count("\n"))
                case "html_block":
                    self.complain(line, "HTML is not read; show a file with ![](FILE), and close a comment with -->")
                case "bullet_list" | "ordered_list" | "table":
                    self.complain(line, "a list or a table cannot be spoken; to show it, start each line with >")

    def end(self) -> None:
        self._require_narration()
        if self._heading and self.scenes:
            self.complain(self._heading[1], "a gap: this chapter has no beats; add one, or remove the heading")
        if not self.scenes:
            self.complain(1, "there are no beats; write a visual, such as `> # Hello`, and a paragraph to say over it")

    def _open_chapter(self, words: str, line: int, tag: str) -> None:
        if self._heading and self._heading[2] >= tag:
            self.complain(self._heading[1], "a gap: this chapter has no beats; add one, or remove the heading")
        if tag == "h1" and not (self.title or self.scenes):
            self.title = words
        self._heading = (words, line, tag)

    def _quote(self, lines: list[str], first: int) -> None:
        """Markdown would take narration that follows with no blank line as part of the quotation."""
        count = next((n for n, line in enumerate(lines) if not line.lstrip().startswith(">")), len(lines))
        self._show(Card("\n".join(re.sub(r"^\s*> ?", "", line) for line in lines[:count])), first)
        self.blocks("\n".join(lines[count:]), first + count)

    def _paragraph(self, lines: list[str], first: int) -> None:
        spoken: list[str] = []
        for number, line in enumerate((line.strip() for line in lines), first):
            # A sentence may be wrapped so that the word stands alone.
            continues = not spoken and _CONTINUE.fullmatch(line)
            if not (continues or (image := _IMAGE.fullmatch(line))):
                spoken.append(line)
                continue
            self._say(spoken, number - len(spoken))
            spoken = []
            if continues:
                self._require_narration()
                self._unspoken = number
            elif image:
                self._show_file(image[1], number)
        self._say(spoken, first + len(lines) - len(spoken))

    def _show_file(self, target: str, line: int) -> None:
        try:
            self._show(_visual(target, self._folder), line)
        except KjError as error:
            self._show(None, line)
            self.complain(line, error.in_one_line)

    def _show(self, visual: Visual | None, line: int) -> None:
        self._require_narration()
        self.scenes.append(Scene(line, visual, []))
        self._unspoken = line

    def _require_narration(self) -> None:
        if self._unspoken:
            self.complain(self._unspoken, "a gap: nothing is said over this visual; put a paragraph below it")
        self._unspoken = None

    def _say(self, lines: list[str], line: int) -> None:
        markdown = "\n".join(lines)
        if any(token.type == "image" for token in MARKDOWN.parseInline(markdown)[0].children or []):
            self._show(None, line)
            self.complain(line, "a visual needs a line to itself, written as ![](FILE)")
        elif not _words(markdown):
            return
        if not self.scenes:
            self._show(None, line)
            self.complain(line, "a gap: nothing is shown yet; put a visual above this: ![](FILE), a > card or code")
        if len(words := _words(markdown)) > LONGEST_NARRATION:
            self.complain(
                line,
                f"the narration has {len(words)} characters, and {LONGEST_NARRATION} is the most; "
                "shorten it, or split it with a blank line",
            )
        self.scenes[-1].beats.append(Beat(line, words, self._heading[0] if self._heading else None))
        self._heading = self._unspoken = None


def _visual(target: str, folder: Path) -> Visual:
    target = target[1:-1] if target.startswith("<") and target.endswith(">") else target
    if re.match(r"(?i)[a-z]+://|data:", target):
        raise KjError("nothing is fetched from an address", "save the file beside the script, and name it")
    name, listed = found.groups() if (found := _OPTIONS.fullmatch(target)) else (target, "")
    if not name:
        raise KjError("this visual names no file", "write it as ![](FILE)")
    options = dict(pair.partition("=")[::2] for pair in listed.split("&") if pair)
    # Editors write a space as %20, but a file may have just that in its name.
    file = folder / (name if os.path.lexists(folder / name) or "%00" in name else unquote(name))
    suffix = file.suffix.lower()
    known = ["t"] if suffix in _CLIPS else ["page", "crop"] if suffix == ".pdf" else ["crop"]
    if unknown := options.keys() - known:
        raise KjError(f"{name} takes no {min(unknown)}=", f"it takes {' and '.join(_FORMS[key] for key in known)}")
    if suffix in _CLIPS:
        return Clip(file, *_times(options.get("t", "0")))
    page = options.get("page", "1")
    if not re.fullmatch(r"[1-9]\d{0,5}", page):
        raise KjError(f"page={page} is no page", f"count from 1, as in {_FORMS['page']}")
    return Picture(file, int(page) if suffix == ".pdf" else None, _crop(options.get("crop", "0,0,100,100")))


def _times(text: str) -> tuple[float, float | None]:
    if found := re.fullmatch(f"(?:{_NUMBER})?(?:,{_NUMBER})?", text):
        start, end = float(found[1] or 0), float(found[2]) if found[2] else None
        if end is None or end > start:
            return start, end
    raise KjError(f"t={text} is no stretch of time", f"write {_FORMS['t']}")


def _crop(text: str) -> tuple[float, ...]:
    if found := re.fullmatch(",".join([f"{_NUMBER}%?"] * 4), text):
        left, top, width, height = crop = tuple(map(float, found.groups()))
        if min(width, height) >= 1 and max(left + width, top + height) <= 100.001:
            return crop
    raise KjError(f"crop={text} is no part of the picture", f"write {_FORMS['crop']}")
