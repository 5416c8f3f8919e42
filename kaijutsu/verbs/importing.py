"""`kj import` reads files where the caller is, and hands what it read to the kernel in batches."""

import io
import os
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Struct

from kaijutsu.client.base import Client
from kaijutsu.cluster.bounded import MIB, read_file, read_stream
from kaijutsu.cluster.home import expanded
from kaijutsu.kernel import imports, transfer
from kaijutsu.transcripts import formats, whole
from kaijutsu.transcripts.reading import Reading
from kaijutsu.types.calls import Table
from kaijutsu.types.errors import Exit, KjError, Refusal, Unreachable
from kaijutsu.types.text import storable
from kaijutsu.types.transcripts import Imported, Media, Passage, Problem, Transcript
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Arg, Effect, Side, Unfinished, verb
from kaijutsu.verbs.display import table
from kaijutsu.verbs.reading import read_json

# A batch is one transaction, and holds its context's lock.
_BATCH_BLOCKS = 2000
_BATCH_CHARACTERS = 2_000_000
_LINES_NAMED = 20


class Report(Struct, frozen=True):
    contexts: list[Imported]
    problems: list[Problem]
    # How many lines of each type were a program's own state, and so were passed over.
    bookkeeping: dict[str, int] = {}


def _show(report: Report) -> Table:
    rows = [(done.context, done.tool, done.added, done.already_there) for done in report.contexts]
    return table(["context", "from", "blocks added", "already there"], rows, "No conversation was found.")


def _judge(report: Report) -> Unfinished | None:
    if failed := [problem for problem in report.problems if problem.line is None]:
        more = f", and {len(failed) - 1} more" if failed[1:] else ""
        hint = "name a `kj export`, ~/.claude/projects or ~/.codex/sessions; what was imported is not added again"
        return Unfinished(Exit.FAILED, f"could not import {failed[0].file}{more}", hint)
    return None


@verb("import", Effect.WRITE, side=Side.CALLER, show=_show, judge=_judge)
async def import_files(
    caller: Caller,
    paths: Annotated[Sequence[str], Arg('a file, a folder of .jsonl files, or "-" for standard input', "PATH")],
) -> Report:
    """Read in a `kj export`, or the history of Claude Code or Codex. Doing it again adds only what is new.

    For example: kj import ~/.claude/projects ~/.codex/sessions

    A line that cannot be read is reported by its number, and the rest is kept. A whole export is taken entire, or not
    at all, and nothing in it runs.
    """
    client = await caller.client()
    done: dict[str, Imported] = {}
    problems: list[Problem] = []
    bookkeeping: Counter[str] = Counter()
    for path in (file for given in paths for file in _files(given)):
        name, found = storable(str(path)), []
        try:
            with nullcontext(sys.stdin.buffer) if name == "-" else path.open("rb") as file:
                head = file.read(whole.HEAD_BYTES)
                if whole.recognises(head):
                    done |= await _take_whole(caller, whole.read(head, file))
                    continue
                if name != "-" and file.seekable():
                    raw = read_file(path, 1024 * MIB)
                else:
                    raw = head + read_stream(file, (256 if name == "-" else 1024) * MIB)
            reading = formats.read(name, raw)
        except Unreachable:
            raise
        except OSError as error:
            found = [Problem(name, None, error.strerror or str(error))]
        except KjError as error:
            found = [Problem(name, None, "; ".join(filter(None, [error.message, error.hint])))]
        else:
            found = await _send(client, reading, done)
            bookkeeping += reading.bookkeeping
        for notice in _notices(found):
            caller.notify(notice)
        problems += found
    if count := bookkeeping.total():
        caller.notify(f"Passed over {count:,} record{'s' * (count > 1)} of bookkeeping; --json counts them by type.")
    return Report(list(done.values()), problems, dict(bookkeeping.most_common()))


async def _take_whole(caller: Caller, batches: Iterator[list[str]]) -> dict[str, Imported]:
    if caller.url:
        raise KjError(
            "a whole export is imported in one transaction, which KJ_URL cannot carry",
            "run it on the kernel's machine, or with KJ_DATABASE_URL",
        )
    arrived = await transfer.take_in(await caller.db(), batches)
    if copies := [each.context for each in arrived if each.is_copy]:
        caller.notify(
            f"The export holds more than is here, so it came in beside that. These are second copies, whose usage is "
            f"counted again: {', '.join(copies)}."
        )
    return {
        each.context_id: Imported(
            each.context,
            each.context_id,
            whole.TOOL,
            each.source_id,
            each.blocks * each.is_new,
            each.blocks * (not each.is_new),
        )
        for each in arrived
        if each.blocks is not None
    }


def _files(given: str) -> list[Path]:
    path = expanded(given)
    if given == "-" or not os.path.isdir(path):  # noqa: PTH112
        return [path]
    # A folder that cannot be listed is kept among the files, to be reported as one that cannot be read.
    found: list[Path] = []
    for folder, _, names in os.walk(path, onerror=lambda error: found.append(Path(error.filename))):
        found.extend(Path(folder, name) for name in names if name.endswith(".jsonl"))
    # Claude Code keeps a subagent's transcript in agent-*.jsonl, and its parent must be there first.
    return sorted(found, key=lambda file: (file.name.startswith("agent-"), file))


async def _send(client: Client, reading: Reading, done: dict[str, Imported]) -> list[Problem]:
    try:
        for media in reading.media.values():
            await _store(client, media)
        for transcript in reading.transcripts:
            for blocks in _batches(transcript.blocks):
                batch = msgspec.json.encode(Transcript(transcript.tool, transcript.heading, blocks)).decode()
                added = await client.call(import_batch, batch)
                if earlier := done.get(added.context_id):
                    added = msgspec.structs.replace(
                        added,
                        added=earlier.added + added.added,
                        already_there=earlier.already_there + added.already_there,
                    )
                done[added.context_id] = added
    except Unreachable:
        raise
    except (KjError, RecursionError) as error:
        reading.line = None
        reading.report("; ".join(filter(None, [str(error), getattr(error, "hint", None)])))
    return reading.problems


async def _store(client: Client, media: Media) -> None:
    try:
        await client.stored(media.hash)
    except Refusal:
        await client.put(io.BytesIO(media.data).read, media.content_type)


def _batches(blocks: list[Passage]) -> Iterator[list[Passage]]:
    """At least one, so that an empty context is made too."""
    batch: list[Passage] = []
    size = 0
    for block in blocks:
        if batch and (len(batch) == _BATCH_BLOCKS or size + len(block.content) > _BATCH_CHARACTERS):
            yield batch
            batch, size = [], 0
        batch.append(block)
        size += len(block.content)
    yield batch


def _notices(problems: list[Problem]) -> Iterator[str]:
    lines: dict[tuple[str, str], list[str]] = {}
    for problem in problems:
        lines.setdefault((problem.file, problem.cause), []).extend([str(problem.line)] if problem.line else [])
    for (file, cause), numbers in lines.items():
        more = f" and {len(numbers) - _LINES_NAMED} more" if len(numbers) > _LINES_NAMED else ""
        place = f", line{'s' * (len(numbers) > 1)} {', '.join(numbers[:_LINES_NAMED])}{more}" if numbers else ""
        yield f"{file}{place}: {cause}"


@verb("import-batch", Effect.WRITE)
async def import_batch(
    caller: Caller, batch: Annotated[str, Arg('{tool, heading, blocks}; "-" reads input', "JSON", reads_input=True)]
) -> Imported:
    """Add blocks to an imported conversation. This is how `kj import`, or your own importer, reaches the kernel."""
    transcript = read_json(batch, Transcript, "that is not a batch", "docs/export.md describes one")
    return await imports.add(await caller.db(), transcript)
