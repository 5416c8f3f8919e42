"""`kj artefact`: what a context made, and keeping one of those files under a name."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import msgspec

from kaijutsu.cluster.home import expanded
from kaijutsu.host.workspace import within
from kaijutsu.kernel import artefacts, contexts
from kaijutsu.types.artefacts import Artefact, Input, Kind, Made
from kaijutsu.types.calls import Table
from kaijutsu.types.errors import KjError, UsageError
from kaijutsu.types.text import one_line, storable
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Arg, ContextRef, Effect, Side, verb
from kaijutsu.verbs.display import cell, table
from kaijutsu.verbs.file_history import MaybeContext, find_context
from kaijutsu.workflows.artefacts import inputs, keeping, listing

Ref = Annotated[str, Arg("a name for its latest version, or NAME@VERSION", "NAME")]


class Fetched(Artefact, frozen=True, kw_only=True):
    file: str


def _size(count: int | None) -> str | None:
    if count is None:
        return None
    power = min(max(count.bit_length() - 1, 0) // 10, 4)
    return f"{count / 1024**power:.1f} {' KMGT'[power]}iB" if power else f"{count} B"


def _state(made: Made) -> str:
    if made.state == "present":
        return "present"
    return f"{made.state} since" + f", by {made.changed_by}" * bool(made.changed_by)


def _made_table(found: list[Made]) -> Table:
    rows = [(m.path, m.kind, _size(m.size), _state(m), m.made_by + " (unsure)" * m.is_unsure, m.made_at) for m in found]
    return table(["path", "kind", "size", "state", "by", "made"], rows, "It has made no such files.")


@verb("artefact list", Effect.READ, show=_made_table)
async def list_made(
    caller: Caller, context: MaybeContext = None, *, kind: Annotated[Kind | None, Arg("only these")] = None
) -> list[Made]:
    """List the files that a context made, by kind, with those that git ignores or that are too large to checkpoint."""
    found = await listing.made_by(caller, await find_context(caller, context))
    return [msgspec.structs.replace(m, full_path=listing.escaped(m.full_path)) for m in found if kind in (None, m.kind)]


def _metrics(artefact: Artefact) -> str:
    return ", ".join(f"{name} {value:.6g}" for name, value in sorted(artefact.metrics.items()))


def _input(read: Input) -> str:
    if read.hash is None:
        return f"{read.path} (changed since, so what it held is not known)"
    return f"{read.path} ({_size(read.size)}, {read.hash[:12]}{'' if read.is_kept else ', not stored'})"


def _provenance(artefact: Artefact) -> str:
    is_measured_apart = artefact.metrics_command not in (None, artefact.command)
    printers = (artefact.metrics_command or "").replace("\n", "\n" + " " * len("printed by: "))
    facts = {
        "artefact": f"{artefact.ref}, {artefact.kind}, {_size(artefact.size)}",
        "sha256": artefact.hash,
        "made as": f"{artefact.path} in {artefact.context}, {cell(artefact.made_at)}",
        "altered": artefact.is_altered and "it was changed after that, so what follows may not explain it",
        "unsure": artefact.is_unsure and "someone else was at work in the folder, and may have written it",
        "model": artefact.model,
        "prompt": artefact.prompt,
        "command": artefact.command,
        "inputs": "\n".join(map(_input, artefact.inputs)),
        "metrics": _metrics(artefact) + (f"\nprinted by: {printers}" if is_measured_apart else ""),
        "promoted": f"by {artefact.promoted_by}, {cell(artefact.promoted_at)}",
    }
    return "\n".join(f"{name:10}" + fact.strip().replace("\n", "\n" + " " * 10) for name, fact in facts.items() if fact)


@verb("artefact promote", Effect.WRITE, show=_provenance)
async def promote(
    caller: Caller,
    context: ContextRef,
    path: Annotated[str, Arg("as `kj artefact list` gives it", "PATH")],
    *,
    name: Annotated[str, Arg("what to keep it as; each promotion is the next version", "NAME")],
    input: Annotated[Sequence[str], Arg("an input that its command and code do not name; repeat it", "PATH")] = (),
    as_made: Annotated[bool, Arg("if it has changed since, take what the context left")] = False,
    as_is: Annotated[bool, Arg("if it has changed since, take it as it is, marked as altered")] = False,
) -> Artefact:
    """Keep a file that a context made under a name and version, with its prompt, command, inputs and metrics.

    It outlives its folder and its context. Nothing is read from it but its bytes.
    """
    if as_made and as_is:
        raise UsageError("--as-made and --as-is each choose the version", "give one of them")
    db = await caller.db()
    await artefacts.require_name(db, storable(name))
    source = await contexts.find(db, context)
    made = await listing.find(caller, source, path)
    _require_reach(caller, made.full_path)
    _require_reach(caller, source.cwd or "/")

    if made.state == "present" or (made.state == "changed" and as_is):
        file, parts = await keeping.from_folder(db, made)
    elif made.hash and (as_made or (made.state == "deleted" and not as_is)):
        file, parts = await keeping.from_checkpoint(db, made, made.hash)
        caller.notify(f"{made.path} has been {_state(made)}, so this is the copy that its checkpoint saved.")
    else:
        raise _no_longer_as_made(made)
    reach = await inputs.reach_of(caller, source)
    read, scored_by = await inputs.of(caller, reach, made, input), await inputs.scorers(db, reach, made)
    return await artefacts.promote(db, source.id, name, file, parts, made.ask_id, read, scored_by)


def _require_reach(caller: Caller, path: str) -> None:
    """A model can read whatever is stored, so it may store only what lies in its own folder."""
    if caller.acting and not (caller.acting.cwd and within(path, caller.acting.cwd)):
        raise KjError("a model can promote only what is in its own folder", "say what you need, and a person can do it")


def _no_longer_as_made(made: Made) -> KjError:
    ways = ["--as-made takes what the context left"] * bool(made.hash)
    ways += ["--as-is takes it as it is, marked as altered"] * (made.state == "changed")
    lost = "" if made.hash else ", and no checkpoint saved it"
    return KjError(f"{made.path} has been {_state(made)}{lost}", "; ".join(ways) or "have the context make it again")


def _versions_table(found: list[Artefact]) -> Table:
    rows = [(a.ref, a.kind, _size(a.size), a.context, one_line(_metrics(a), 60) or None, a.promoted_at) for a in found]
    columns = ["artefact", "kind", "size", "context", "metrics", "promoted"]
    return table(columns, rows, "Nothing is promoted. `kj artefact promote` keeps a file that a context made.")


@verb("artefact versions", Effect.READ, show=_versions_table)
async def versions(
    caller: Caller, name: Annotated[str | None, Arg("only this one's", "NAME")] = None
) -> list[Artefact]:
    """List the promoted files, each name's latest version first."""
    db = await caller.db()
    if name is not None:
        await artefacts.find(db, name := storable(name), None)
    return await artefacts.versions(db, name)


def _read_ref(ref: str) -> tuple[str, int | None]:
    found = re.fullmatch(r"([^@]*)(?:@v?([0-9]{1,9}))?", storable(ref))
    if found is None:
        raise UsageError(f"{ref} is not a name and a version", "write it as NAME or NAME@2")
    return found[1], int(found[2]) if found[2] else None


@verb("artefact show", Effect.READ, show=_provenance)
async def show(caller: Caller, artefact: Ref) -> Artefact:
    """Show where a promoted file came from."""
    return await artefacts.find(await caller.db(), *_read_ref(artefact))


@verb("artefact get", Effect.READ, side=Side.CALLER, show=lambda got: f"{_provenance(got)}\n{'file':10}{got.file}")
async def get(
    caller: Caller,
    artefact: Ref,
    *,
    out: Annotated[str, Arg("a file, or a folder in which it takes its own name", "FILE", also=("-o",))] = ".",
    force: Annotated[bool, Arg("replace a file that holds something else")] = False,
) -> Fetched:
    """Fetch a promoted file, checked against its hash, and show where it came from."""
    client, target = await caller.client(), expanded(out).absolute()
    found = await client.call(show, artefact)
    if target.is_dir() or out.endswith("/"):
        target /= Path(found.path).name
    if not await keeping.write(client, found, target, may_replace=force):
        caller.notify(f"{storable(str(target))} holds {found.ref} already.")
    return Fetched(**msgspec.structs.asdict(found), file=storable(str(target)))


@verb("artefact remove", Effect.DESTROY, show=lambda gone: f"removed {gone.ref}; `kj cas gc` frees its space")
async def remove(caller: Caller, artefact: Annotated[str, Arg("one version", "NAME@VERSION")]) -> Artefact:
    """Remove one version of a promoted file, for good."""
    name, version = _read_ref(artefact)
    if version is None:
        raise UsageError(f"say which version of {name} to remove", f"as in {name}@1; see `kj artefact versions`")
    return await artefacts.remove(await caller.db(), name, version)
