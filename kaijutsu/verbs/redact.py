import asyncio
from typing import Annotated

import msgspec

from kaijutsu.cluster import logs
from kaijutsu.kernel import operations
from kaijutsu.types.errors import Code, KjError, Refusal
from kaijutsu.types.operations import Redaction
from kaijutsu.types.text import storable
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Arg, Effect, verb
from kaijutsu.verbs.display import fields


def _show(done: Redaction) -> str:
    if not (done.places or done.contexts or done.objects or done.logs):
        return "That text is nowhere in the kernel."
    found = fields(
        done,
        places=[f"{place} ({rows})" for place, rows in done.places.items()] or None,
        contexts=len(done.contexts),
        **{name: getattr(done, name) or None for name in ("stopped_turns", "objects", "logs")},
    )
    if done.id is None:
        return f"{found}\nNothing was changed."
    return f"{found}\nIt is masked. Revoke it too: backups, and any provider that was sent it, still have it."


@verb("block redact", lambda given: Effect.READ if given["dry_run"] else Effect.DESTROY, show=_show)
async def redact(
    caller: Caller,
    secret: Annotated[
        str, Arg('its exact text; "-" reads standard input, and keeps it out of your history', reads_input=True)
    ],
    *,
    reason: Annotated[str | None, Arg("kept in the record, kj.operations", "TEXT")] = None,
    dry_run: Annotated[bool, Arg("only say where it is")] = False,
) -> Redaction:
    """Put stars in place of a leaked secret in every block, revision, fork and index, for good.

    The live turns of the contexts that could read it are cancelled. Only the default reviewer may.
    """
    # A space or a byte order mark that came with it would spare every copy that has none.
    db, secret = await caller.db(), storable(secret).removeprefix("\ufeff").strip()
    if "\n" in secret:
        caller.notify("These lines are taken together as one secret. If each is a secret, redact them one at a time.")
    try:
        done = await (operations.find_secret(db, secret) if dry_run else operations.redact(db, secret, reason))
    except Refusal as refusal:
        if refusal.code != Code.LOCK_TIMEOUT:
            raise
        raise KjError(
            "an open transaction is in the way, so nothing was redacted", "end it, and try again; `kj doctor` names it"
        ) from refusal
    try:
        masked = await asyncio.to_thread(logs.mask, caller.home, secret.encode(), dry_run)
    except OSError as error:
        state = "nothing was changed" if dry_run else "the database is redacted, but the logs may still hold it"
        raise KjError(
            f"{state}: cannot use {error.filename}: {error.strerror}", "mend or delete that file, and run this again"
        ) from error
    return msgspec.structs.replace(done, logs=masked)
