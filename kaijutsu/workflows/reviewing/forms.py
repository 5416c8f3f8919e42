"""A brief for a terminal, as Markdown, and as the body of GitHub's request to create a pull request review."""

import textwrap
from typing import Any

from kaijutsu.workflows.markup import code, fenced, paragraphs, prose
from kaijutsu.workflows.reviewing.brief import Brief
from kaijutsu.workflows.reviewing.diff import File, Line
from kaijutsu.workflows.reviewing.notes import Note

# GitHub refuses the whole review if any one text is over 65,536.
_LONGEST_BODY = 60_000


def _lines(file: File, note: Note) -> list[Line]:
    return file.span(note.side, note.line, note.end_line or note.line) if note.line else []


def as_text(brief: Brief) -> str:
    shown = [f"{brief.review.context}: {brief.review.title}", brief.tally, *["", brief.summary] * bool(brief.summary)]
    notes = brief.notes_by_path()
    for number, theme in enumerate(brief.themes, 1):
        shown += ["", f"{number}. {theme.title}".replace("\n", "\\n")]
        for file in theme.files:
            shown.append(f"   {file.path}  ({file.summary})".replace("\n", "\\n"))
            for note in notes[file.path]:
                shown += [f"     {note.grade}, {note.place}", textwrap.indent(note.text, " " * 7)]
    return "\n".join(shown)


def _opening(brief: Brief) -> list[str]:
    return list(filter(None, [brief.tally, paragraphs(brief.summary)]))


def _said(heading: str, note: Note) -> str:
    text = paragraphs(note.text)
    return heading + ("\n\n" if text.startswith("```") else " ") + text


def as_markdown(brief: Brief) -> str:
    shown, notes = [f"# Review of {code(brief.review.title)}", *_opening(brief)], brief.notes_by_path()
    for number, theme in enumerate(brief.themes, 1):
        shown.append(f"## {number}. {prose(theme.title)}")
        for file in theme.files:
            shown.append(f"- {code(file.path)} ({prose(file.summary)})")
            for note in notes[file.path]:
                shown.append(textwrap.indent(_said(f"**{note.grade}**, {note.place}:", note), "  "))
                if lines := _lines(file, note):
                    shown.append(textwrap.indent(fenced("\n".join(line.signed for line in lines), "diff"), "  "))
    if brief.warnings:
        shown += ["## Warnings", *(f"- {prose(warning)}" for warning in brief.warnings)]
    return "\n\n".join(shown) + "\n"


def _position(lines: list[Line], note: Note) -> dict[str, Any]:
    """GitHub has only removed lines on the left, and an unchanged one goes by its new number."""
    removed = [line.old for line in lines if line.new is None and note.side == "old"]
    side, numbers = ("LEFT", removed) if removed else ("RIGHT", [line.new for line in lines if line.new])
    start = {"start_line": numbers[0], "start_side": side} if len(numbers) > 1 else {}
    return start | {"line": numbers[-1], "side": side}


def _fitted(text: str) -> str:
    if len(text) <= _LONGEST_BODY:
        return text
    return text[:_LONGEST_BODY].rpartition("\n")[0] + "\n\nThe rest is left out for length."


def as_github(brief: Brief) -> dict[str, Any]:
    body, comments, notes = _opening(brief), [], brief.notes_by_path()
    for file in brief.files.values():
        for note in notes[file.path]:
            said = _said(f"**{note.grade}**:", note)
            if lines := _lines(file, note):
                comments.append({"path": file.path, "body": _fitted(said), **_position(lines, note)})
            else:
                # A review's comments need a line.
                body.append(f"{code(file.path)} {said}")
    body += ["Reading order:", "\n".join(f"{n}. {prose(theme.title)}" for n, theme in enumerate(brief.themes, 1))]
    commit = {"commit_id": brief.review.head} if brief.review.head else {}
    return {**commit, "event": "COMMENT", "body": _fitted("\n\n".join(body)), "comments": comments}
