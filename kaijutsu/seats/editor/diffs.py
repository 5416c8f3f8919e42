"""Changes to files as the protocol has them: a path, with text before and after, for each hunk."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Self

from acp import schema

from kaijutsu.host import patch
from kaijutsu.types.checkpoints import FileDiff

_HUNK = re.compile(r"@@ -\d+(?:,\d+)? \+(\d+)(?:,\d+)? @@.*")
# An editor draws every diff that it is sent, and a command may have changed a great deal.
_MOST_CHARACTERS = 400_000


@dataclass
class Diffs:
    hunks: list[schema.FileEditToolCallContent] = field(default_factory=list)
    locations: list[schema.ToolCallLocation] = field(default_factory=list)
    # What no hunk can say.
    remarks: list[str] = field(default_factory=list)

    @classmethod
    def of_report(cls, path: str, report: str) -> Self:
        """From what `edit` or `write` told the model: a unified diff, and whatever it remarked."""
        diffs = cls()
        diffs.remarks = diffs._add_unified(path, report.split("\n")[2:])
        return diffs

    @classmethod
    def of_patch(cls, folder: str, text: str) -> Self:
        """From the input of `apply_patch`. It raises ValueError if that is no patch."""
        diffs = cls()
        for section in patch.parse(text):
            path = str(PurePosixPath(folder, section.moved_to or section.path))
            diffs.locations.append(schema.ToolCallLocation(path=path))
            if section.moved_to:
                diffs.remarks.append(f"move {section.path} to {section.moved_to}")
            if section.action == "Delete":
                diffs.remarks.append(f"delete {section.path}")
            elif section.action == "Add":
                diffs.hunks.append(schema.FileEditToolCallContent(path=path, new_text=section.added))
            else:
                diffs.hunks += [_hunk(path, chunk.lines) for chunk in section.chunks]
        return diffs

    @classmethod
    def of_files(cls, folder: str, files: Iterable[FileDiff]) -> Self:
        """From `kj diff`."""
        diffs, room = cls(), _MOST_CHARACTERS
        for file in files:
            path, before = str(PurePosixPath(folder, file.path)), len(diffs.hunks)
            if is_shown := len(file.patch) <= room:
                room -= len(file.patch)
                diffs._add_unified(path, file.patch.split("\n"), is_new=file.change == "added")
            if len(diffs.hunks) == before:
                diffs.locations.append(schema.ToolCallLocation(path=path))
            if len(diffs.hunks) == before or file.change == "deleted":
                diffs.remarks.append(
                    f"{file.change} {file.path}" + ", too large to show; see `kj diff`" * (not is_shown)
                )
        return diffs

    def _add_unified(self, path: str, lines: list[str], is_new: bool = False) -> list[str]:
        """Gives the lines that are part of no hunk."""
        hunks: list[list[tuple[str, str]]] = []
        others = []
        for line in lines:
            if heading := _HUNK.fullmatch(line):
                hunks.append([])
                self.locations.append(schema.ToolCallLocation(path=path, line=int(heading[1])))
            elif hunks and line.startswith((" ", "-", "+")):
                hunks[-1].append((line[0], line[1:]))
            elif line:
                others.append(line)
        self.hunks += [_hunk(path, signed, is_new) for signed in hunks]
        return others


def _hunk(path: str, lines: list[tuple[str, str]], is_new: bool = False) -> schema.FileEditToolCallContent:
    old, new = ("".join(f"{text}\n" for sign, text in lines if sign in (" ", side)) for side in "-+")
    return schema.FileEditToolCallContent(path=path, old_text=None if is_new else old, new_text=new)
