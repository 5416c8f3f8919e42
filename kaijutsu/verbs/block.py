import difflib
from typing import Annotated

from msgspec import Struct

from kaijutsu.host.text_file import lines_of
from kaijutsu.kernel import blocks
from kaijutsu.types.calls import Display, Table, Verbatim
from kaijutsu.types.errors import KjError, UsageError
from kaijutsu.types.records import Block, Revised, Revision
from kaijutsu.types.text import one_line
from kaijutsu.verbs import costly
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import LARGEST_ID, TEAMWORK, Arg, ContextRef, Effect, Expected, Version, alias, verb
from kaijutsu.verbs.display import table

BlockId = Annotated[int, Arg("an id from `kj block list`", "BLOCK", most=LARGEST_ID)]
Content = Annotated[str, Arg('the text; "-" reads standard input', "TEXT", reads_input=True)]
After = Annotated[int | None, Arg("put it directly after this block", "BLOCK", most=LARGEST_ID)]
Before = Annotated[int | None, Arg("put it directly before this block", "BLOCK", most=LARGEST_ID)]


class Added(Struct, frozen=True):
    id: int


class Diff(Struct, frozen=True):
    id: int
    from_version: int
    to_version: int
    diff: str


def _table(found: list[Block]) -> Table:
    def row(place: int, block: Block) -> tuple[object, ...]:
        detail = block.detail or {}
        author = block.author + (" (scripted)" if detail.get("scripted") else "")
        status = "excluded" if block.excluded else "interrupted" if detail.get("interrupted") else block.status
        return place, block.id, author, block.role, block.kind, detail.get("task", status), one_line(block.content, 100)

    columns = ["#", "id", "author", "role", "kind", "status", "content"]
    return table(columns, [row(place, block) for place, block in enumerate(found)], "This context has no blocks.")


def _history(revisions: list[Revision]) -> Table:
    rows = [(r.version, r.change, r.editor, r.status, r.excluded, one_line(r.content, 100)) for r in revisions]
    return table(["version", "change", "editor", "status", "excluded", "content"], rows, "It has no revisions.")


def _revised(revised: Revised) -> str:
    return f"block {revised.id} is at version {revised.version}"


def _told(caller: Caller, revised: Revised) -> Revised:
    if revised.waits_for_boundary:
        caller.notify(
            "The model's conversation has already passed this block, so it sees the change at the next boundary: "
            "`kj context hydrate`, or a fork."
        )
    return revised


@verb("say", Effect.WRITE, show=lambda added: f"added block {added.id}", teamwork=TEAMWORK)
async def say(caller: Caller, context: ContextRef, text: Content) -> Added:
    """Write to a context without starting a turn."""
    return Added(await blocks.say(await caller.db(), context, text))


@verb("block list", Effect.READ, show=_table)
async def list_blocks(caller: Caller, context: ContextRef, *, at: Version = None) -> list[Block]:
    """List a context's blocks in order. With --json, each has its whole content."""
    return await blocks.read(await caller.db(), context, at)


def _content(block: Block) -> Display:
    return "" if block.content_hash else Verbatim(block.content)


@verb("block cat", Effect.READ, show=_content)
async def cat(
    caller: Caller,
    context: ContextRef,
    block: Annotated[int | None, Arg("an id from `kj block list`", most=LARGEST_ID)] = None,
    *,
    latest: Annotated[str | None, Arg("the last block of this type, such as text/markdown or image/*", "MIME")] = None,
    at: Version = None,
) -> Block:
    """Print one block's content exactly; for media, its stored bytes."""
    db = await caller.db()
    if block is not None and latest is None:
        found = await blocks.find(db, context, block, at)
    elif latest is not None and block is None:
        found = await blocks.latest(db, context, latest, at)
    else:
        raise UsageError("name one block", "give either its id or --latest MIME")
    if found.content_hash and not caller.wants_json:
        if caller.acting:
            raise KjError(f"block {found.id} holds {found.content_type} bytes", "send them to a file, or use --json")
        caller.media = found.content_hash
    return found


@verb("block create", Effect.WRITE, show=lambda added: f"added block {added.id}")
async def create(
    caller: Caller,
    context: ContextRef,
    *,
    content: Content,
    kind: Annotated[str, Arg("text, instruction or notification")] = "text",
    content_type: Annotated[str | None, Arg("text/plain unless given", "MIME")] = None,
    after: After = None,
    before: Before = None,
    parent: Annotated[int | None, Arg("the block that it belongs to", "BLOCK", most=LARGEST_ID)] = None,
    hash: Annotated[str | None, Arg("make it media, holding this object from `kj cas put`")] = None,
) -> Added:
    """Add a block, at the end or beside another."""
    db = await caller.db()
    return Added(
        await blocks.create(
            db,
            context,
            content,
            kind,
            content_type=content_type,
            after=after,
            before=before,
            parent=parent,
            content_hash=hash,
        )
    )


@verb("block instruct", Effect.WRITE, show=lambda added: f"instruction {added.id} is up to date")
async def instruct(
    caller: Caller, context: ContextRef, topic: Annotated[str, Arg("a name for it")], *, content: Content
) -> Added:
    """Add an instruction, or bring the one on this topic up to date."""
    return Added(await blocks.set_instruction(await caller.db(), context, topic, content))


@verb("block append", Effect.WRITE, show=_revised)
async def append(caller: Caller, context: ContextRef, block: BlockId, *, content: Content) -> Revised:
    """Add text to the end of a block."""
    return _told(caller, await blocks.append(await caller.db(), context, block, content))


@verb("block edit", Effect.WRITE, show=_revised)
async def edit(
    caller: Caller,
    context: ContextRef,
    block: BlockId,
    *,
    content: Content,
    expect: Expected = None,
) -> Revised:
    """Replace a block's text. Its history keeps the old."""
    return _told(caller, await blocks.edit(await caller.db(), context, block, content, expect))


@verb("block move", Effect.WRITE, show=_revised)
async def move(
    caller: Caller, context: ContextRef, block: BlockId, *, after: After = None, before: Before = None
) -> Revised:
    """Move a block beside another; with neither flag, to the end."""
    return _told(caller, await blocks.move(await caller.db(), context, block, after, before))


@verb("block exclude", Effect.WRITE, show=lambda revised: f"block {revised.id} is excluded")
async def exclude(caller: Caller, context: ContextRef, block: BlockId) -> Revised:
    """Keep a block from the model and from summaries. It stays in the context."""
    return _told(caller, await blocks.exclude(await caller.db(), context, block))


@verb("block include", Effect.WRITE, show=lambda revised: f"block {revised.id} is included")
async def include(caller: Caller, context: ContextRef, block: BlockId) -> Revised:
    """Undo an exclusion."""
    return _told(caller, await blocks.include(await caller.db(), context, block))


stage_exclude = alias("stage exclude", exclude)
stage_include = alias("stage include", include)


@verb("block history", Effect.READ, show=_history)
async def history(caller: Caller, context: ContextRef, block: BlockId) -> list[Revision]:
    """List a block's revisions, oldest first."""
    return await blocks.history(await caller.db(), context, block)


@verb("block diff", Effect.READ, show=lambda found: Verbatim(found.diff, is_diff=True))
async def diff(
    caller: Caller,
    context: ContextRef,
    block: BlockId,
    *,
    since: Annotated[
        int | None, Arg("its last different text unless given", "VERSION", "--from", most=LARGEST_ID)
    ] = None,
    to: Annotated[int | None, Arg("the newest unless given", "VERSION", most=LARGEST_ID)] = None,
) -> Diff:
    """Show how a block's text changed between two versions."""
    db = await caller.db()
    new = await blocks.find(db, context, block, to)
    if since is None:
        earlier = [r for r in await blocks.history(db, context, block) if r.version < new.version]
        since = max((r.version for r in earlier if r.content != new.content), default=new.version)
    old = await blocks.find(db, context, block, since)
    names = (f"{block}@{old.version}", f"{block}@{new.version}")
    text = await costly.run(caller, "comparing the versions", _unified, old.content, new.content, *names)
    return Diff(block, old.version, new.version, text)


def _unified(old: str, new: str, old_name: str, new_name: str) -> str:
    lines = difflib.unified_diff(lines_of(old), lines_of(new), old_name, new_name)
    return "".join(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)
