"""A review as it stands, put together from its stored diff and its turns."""

import asyncio
from collections import Counter, defaultdict

from msgspec import Struct

from kaijutsu.kernel import code_reviews, contexts, objects, turns
from kaijutsu.kernel.database import Database
from kaijutsu.types.code_reviews import Review as Review
from kaijutsu.types.errors import KjError
from kaijutsu.types.records import Turn
from kaijutsu.workflows.reviewing.diff import File, read_diff
from kaijutsu.workflows.reviewing.notes import Note, read_reply
from kaijutsu.workflows.reviewing.prompts import PART_CHARACTERS, whole_text
from kaijutsu.workflows.reviewing.themes import GENERATED, Theme, themes_of


class Brief(Struct):
    review: Review
    themes: list[Theme]
    parts: list[Turn] = []
    summary: str = ""
    notes: list[Note] = []
    warnings: list[str] = []

    @property
    def files(self) -> dict[str, File]:
        return {file.path: file for theme in self.themes for file in theme.files}

    def notes_by_path(self) -> defaultdict[str, list[Note]]:
        grouped = defaultdict(list)
        for note in sorted(self.notes, key=lambda note: note.line or 0):
            grouped[note.path].append(note)
        return grouped

    def notes_on(self, file: File) -> list[Note]:
        return self.notes_by_path()[file.path]

    @property
    def tally(self) -> str:
        files, grades = self.files.values(), [note.severity for note in self.notes]
        size = f"{len(files)} file{'s' * (len(files) != 1)}, +{sum(f.added for f in files)}"
        counts = ", ".join(f"{grades.count(n)} S{n}" for n in range(5, 0, -1) if n in grades)
        if not self.parts:
            verdict = "No model was asked"
        elif any(turn.state != "completed" for turn in self.parts):
            verdict = f"Not all of it is reviewed. So far: {counts or 'no critique'}"
        else:
            verdict = f"Critiques: {counts or 'none'}"
        return f"{size} -{sum(f.removed for f in files)}. {verdict}."


async def themes_in(db: Database, diff_hash: str, skips_merges: bool = False) -> list[Theme]:
    raw = await objects.get_whole(db, diff_hash)
    return await asyncio.to_thread(lambda: themes_of(read_diff(raw, skips_merges)))


async def load(db: Database, ref: str) -> Brief:
    context = await contexts.find(db, ref)
    found = await code_reviews.of_context(db, context.id)
    if not found:
        raise KjError(f"{context.label} is not a review", "see `kj review list`")
    # A review that exists must open, though a new one of its diff would be refused.
    brief = Brief(found[0], await themes_in(db, found[0].diff_hash, skips_merges=True))
    brief.warnings += [
        f"The diff changes {path} {times} times, so its notes may be misplaced. `git diff FIRST^ LAST` joins commits."
        for path, times in Counter(file.path for theme in brief.themes for file in theme.files).items()
        if times > 1
    ]
    files = brief.files
    for turn_id in brief.review.turns:
        brief.parts.append(turn := await turns.find(db, turn_id))
        if turn.ended_at and turn.state != "completed":
            brief.warnings.append(f"The turn in {turn.context} did not finish: {turn.error or turn.state}")
        reading = read_reply(await turns.reply(db, turn_id) or "", files)
        brief.summary = f"{brief.summary}\n\n{reading.summary}".strip()
        brief.notes += reading.notes
        brief.warnings += reading.warnings
    brief.notes = list(dict.fromkeys(brief.notes))
    brief.warnings += [
        f"The model was sent only the start of {file.path}."
        for theme in brief.themes
        for file in theme.files
        if brief.parts and theme.layer != GENERATED and len(whole_text(file)) > PART_CHARACTERS
    ]
    return brief
