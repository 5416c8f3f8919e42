"""`kj review`: a diff in reading order, with a critic's notes."""

import asyncio
import io
import json
import re
from pathlib import Path
from typing import Annotated, Any, Literal

from kaijutsu.kernel import casts, code_reviews, contexts, objects
from kaijutsu.types.calls import Table, Verbatim
from kaijutsu.types.errors import Exit, KjError, UsageError
from kaijutsu.types.records import Context
from kaijutsu.types.text import escape_json, storable
from kaijutsu.verbs import costly
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Arg, ContextRef, Effect, ModelRef, Side, Unfinished, verb
from kaijutsu.verbs.display import table
from kaijutsu.verbs.first_run import offer_keys
from kaijutsu.verbs.start import fresh_label
from kaijutsu.verbs.waiting import warn_if_idle
from kaijutsu.workflows.git import Repository
from kaijutsu.workflows.reviewing import brief as briefs
from kaijutsu.workflows.reviewing import forms, prompts
from kaijutsu.workflows.reviewing.brief import Brief, Review

NoModel = Annotated[bool, Arg("only group and order the files")]

_LARGEST_DIFF = 16 * 1024 * 1024


def _judge(brief: Brief) -> Unfinished | None:
    for turn in brief.parts:
        if turn.ended_at and turn.state != "completed":
            return Unfinished(Exit.FAILED, f"{turn.context} did not finish its review", turn.hint or "review it again")
    return None


@verb("review", Effect.WRITE, side=Side.CALLER, show=forms.as_text, judge=_judge)
async def review(
    caller: Caller,
    span: Annotated[str | None, Arg("as for git diff, such as main...HEAD; or all uncommitted work", "RANGE")] = None,
    *,
    model: ModelRef = None,
    no_model: NoModel = False,
) -> Brief:
    """Put this repository's changes in reading order, with a model's explanations and graded critiques.

    The model is whichever is cast as critic. With none, the changes are still grouped and ordered.
    `kj review show`, `export`, `ask` and `list` work on the result. In a model's shell: git diff | kj review patch -
    """
    folder = caller.folder()
    changes = await asyncio.to_thread(lambda: Repository(folder).changes(span))
    if not changes.diff:
        raise KjError(f"{span or 'the working tree'} has no changes", "give a range, such as HEAD~1.. or main...HEAD")
    _require_small(len(changes.diff))
    client = await caller.client()
    stored = await client.put(io.BytesIO(changes.diff).read, "text/x-diff")
    title = storable(f"{span or 'uncommitted work'} in {Path(folder).name}")
    given = {"object": stored.hash, "title": title, "base": changes.base, "head": changes.head, "model": model}
    flags = [f"--{flag}={value}" for flag, value in given.items() if value] + ["--no-model"] * no_model
    started = await client.run(Review, "review", "patch", *flags)
    if started.turns:
        caller.notify(f"A model is reading it. If you leave, `kj review show {started.context}` has the result.")
        for turn in (await client.call(show, started.context_id)).parts:
            await client.answer(["wait", turn.context_id])
    return await client.call(show, started.context_id)


def _require_small(size: int) -> None:
    if size > _LARGEST_DIFF:
        raise KjError("that diff is over 16 MiB", "review a smaller range, or have git ignore what is generated")


@verb("review patch", Effect.WRITE, show=lambda made: f"see `kj review show {made.context}`")
async def patch(
    caller: Caller,
    diff: Annotated[str | None, Arg('what git diff printed; "-" reads standard input', reads_input=True)] = None,
    *,
    stored: Annotated[str | None, Arg("a diff from `kj cas put`", "HASH", "--object")] = None,
    title: Annotated[str, Arg("what it is a diff of", "TEXT")] = "a patch",
    base: Annotated[str | None, Arg("the commit that it starts from", "COMMIT")] = None,
    head: Annotated[str | None, Arg("the commit that it ends at", "COMMIT")] = None,
    model: ModelRef = None,
    no_model: NoModel = False,
) -> Review:
    """Start a review of a diff that you give, and return at once."""
    if (diff is None) == (stored is None):
        raise UsageError("give one diff", "pipe it to `kj review patch -`, or use --object")
    if model and no_model:
        raise UsageError("--model and --no-model disagree", "give one of them")
    db, raw = await caller.db(), storable(diff or "").encode()
    found = await objects.find(db, stored) if stored else await objects.put(db, io.BytesIO(raw).read, "text/x-diff")
    _require_small(found.size)
    themes = await briefs.themes_in(db, found.hash)
    await contexts.register_types(db, ["critic"])
    await offer_keys(caller)
    asked = []
    if model or (not no_model and await casts.model_for(db, "critic")):
        asked = prompts.prompts_of(themes)
        await warn_if_idle(caller)
    elif not no_model:
        caller.notify("No model is cast as critic, so there are no notes. `kj cast set critic MODEL` casts one.")
    return await code_reviews.start(db, fresh_label("review"), title, found.hash, base, head, asked, model)


@verb("review show", Effect.READ, show=forms.as_text, judge=_judge)
async def show(caller: Caller, context: ContextRef) -> Brief:
    """Show a review as it stands."""
    brief = await briefs.load(await caller.db(), context)
    for warning in brief.warnings:
        caller.notify(warning)
    return brief


def _table(found: list[Review]) -> Table:
    rows = [(made.context, made.title, made.created_at) for made in found]
    return table(["context", "of", "made"], rows, "There are no reviews. `kj review` makes one.")


@verb("review list", Effect.READ, show=_table)
async def list_reviews(caller: Caller) -> list[Review]:
    """List the reviews, newest first."""
    return await code_reviews.newest_first(await caller.db())


def _exported(form: str | dict[str, Any]) -> Verbatim:
    return Verbatim(form if isinstance(form, str) else escape_json(json.dumps(form, indent=2)) + "\n")


@verb("review export", Effect.READ, show=_exported)
async def export(
    caller: Caller,
    context: ContextRef,
    *,
    form: Annotated[Literal["markdown", "github"], Arg("which form", flag="--format")] = "markdown",
) -> str | dict[str, Any]:
    """Print a review as Markdown, or as the JSON that creates a review on GitHub. Nothing is posted."""
    brief = await show.run(caller, context)
    if form == "markdown":
        return await costly.run(caller, "writing the review", forms.as_markdown, brief)
    if brief.review.head is None:
        caller.notify("This review is not of a commit, so its lines may not match a pull request's.")
    return await costly.run(caller, "writing the review", forms.as_github, brief)


@verb("review ask", Effect.WRITE, show=lambda fork: f"asked in {fork.label}; `kj wait {fork.label}` has the answer")
async def ask(
    caller: Caller,
    context: ContextRef,
    path: Annotated[str, Arg("a file of the diff")],
    lines: Annotated[str, Arg("such as 12 or 12-20")],
    *,
    prompt: Annotated[str, Arg('the question; "-" reads standard input', "TEXT", reads_input=True)],
    side: Annotated[Literal["old", "new"], Arg("whose line numbers those are")] = "new",
    end_side: Annotated[Literal["old", "new"] | None, Arg("whose the last is, if it is the other's")] = None,
    model: ModelRef = None,
) -> Context:
    """Start a chat about some lines, in a fork of the context that reviewed them."""
    if not (numbers := re.fullmatch(r"([0-9]{1,9})(?:-([0-9]{1,9}))?", lines)):
        raise UsageError(f'"{lines}" is not a line or a range of lines', "write it like 12 or 12-20")
    db = await caller.db()
    brief = await briefs.load(db, context)
    file, first, last = brief.files.get(path), int(numbers[1]), int(numbers[2] or numbers[1])
    place = f"{side} lines {lines}" if end_side in (None, side) else f"{side} line {first} to {end_side} line {last}"
    if not (quoted := file and file.span(side, first, last, end_side)):
        raise KjError(f"the diff has no {place} in {path}", "choose lines that lie in one of its hunks")
    readers = zip(prompts.parts_of(brief.themes), brief.parts, strict=False)
    reader = next((turn.context_id for part, turn in readers if path in part), brief.review.context_id)
    question = f"About {path}, {place}. Answer in prose.\n\n{prompts.numbered(quoted)}\n\n{prompt}"
    await offer_keys(caller)
    made = await contexts.fork(db, reader, fresh_label(Path(path).name), None, [], [], question, model)
    return await contexts.find(db, made)
