import uuid
from typing import Annotated

from kaijutsu.kernel import presence, visitors
from kaijutsu.types.calls import Table, Verbatim
from kaijutsu.types.errors import UsageError
from kaijutsu.types.presence import Draft, Roster, SentDraft
from kaijutsu.types.text import one_line
from kaijutsu.types.wire import LoginCode
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Arg, Attached, ContextRef, Effect, Expected, verb
from kaijutsu.verbs.display import table

Visitor = Annotated[str | None, Arg("whom it logs in; yourself unless given", "CHARACTER", "--as")]


def attachment_id(given: str) -> str:
    try:
        return str(uuid.UUID(given))
    except ValueError as error:
        raise UsageError(f"{given} is not an attachment's id", "use one from `kj roster --json`") from error


def roster_table(roster: Roster) -> Table:
    rows = [(a.character, f"attached ({a.seat})", a.context, a.attached_at) for a in roster.attached]
    rows += [(w.character, "wrote", w.context, w.wrote_at) for w in roster.wrote]
    return table(["character", "how", "context", "when"], rows, "Nobody is attached, and nobody wrote recently.")


def _drafts(found: list[Draft]) -> Table:
    rows = [(draft.context, draft.version, draft.updated_at, one_line(draft.content, 100)) for draft in found]
    return table(["context", "version", "saved", "content"], rows, "You have no unsent drafts.")


def _sent(sent: SentDraft) -> str:
    return f"prompted turn {sent.turn_id}" if sent.turn_id else f"added block {sent.block_id}"


@verb("roster", Effect.READ, show=roster_table)
async def roster(caller: Caller) -> Roster:
    """Show who is attached, and who wrote in the last 15 minutes."""
    return await presence.roster(await caller.db())


@verb("draft list", Effect.READ, show=_drafts)
async def list_drafts(caller: Caller) -> list[Draft]:
    """List what you have typed, in any seat, and not sent."""
    return await presence.drafts(await caller.db())


@verb("draft show", Effect.READ, show=lambda draft: Verbatim(draft.content))
async def show(caller: Caller, context: ContextRef) -> Draft:
    """Print your draft in a context."""
    return await presence.draft(await caller.db(), context)


@verb("draft save", Effect.WRITE, show=lambda draft: f"your draft in {draft.context} is at version {draft.version}")
async def save(
    caller: Caller,
    context: ContextRef,
    text: Annotated[str, Arg('the draft; "-" reads standard input, and "" discards it', reads_input=True)],
    *,
    expect: Expected = None,
) -> Draft:
    """Replace your draft in a context."""
    return await presence.save_draft(await caller.db(), context, text, expect)


@verb("draft send", Effect.WRITE, show=_sent)
async def send(
    caller: Caller,
    context: ContextRef,
    *,
    say: Annotated[bool, Arg("start no turn")] = False,
    attach: Attached = (),
    expect: Expected = None,
) -> SentDraft:
    """Prompt a context with your draft. If that is refused, the draft stays."""
    return await presence.send_draft(await caller.db(), context, not say, attach, expect)


@verb("key login", Effect.WRITE, show=lambda login: login.code)
async def add_login(caller: Caller, *, visitor: Visitor = None) -> LoginCode:
    """Print the code of a login link, which works once within ten minutes. `kj login` prints the whole link."""
    return await visitors.add_login(await caller.db(), visitor)
