"""What a call would do to files, worked out for its reviewer. Nothing here changes anything."""

import shlex
from collections.abc import Iterable
from typing import Any

from msgspec.structs import replace

from kaijutsu.host.worktrees import fingerprint
from kaijutsu.tools.tool import Site
from kaijutsu.types.calls import Verbatim
from kaijutsu.types.errors import UsageError
from kaijutsu.types.plans import Plan
from kaijutsu.types.records import Preview, ShownMerge
from kaijutsu.types.text import storable
from kaijutsu.verbs import NOUNS
from kaijutsu.verbs.parse import Help, find_verb, parse_arguments, take_presets, without_switches

# Each pending ask goes to every seat, with its previews.
_MOST_CHARACTERS = 200_000
_MOST_MERGES = 5
_MERGING = (["kj", "worktree", "merge"], ["kj", "worktree", "apply"])


def bounded(summary: str, diff: Iterable[str], is_whole: bool = True, is_destructive: bool = False) -> Preview:
    text = storable("\n".join(diff))
    if len(text) > _MOST_CHARACTERS:
        left = text.count("\n", _MOST_CHARACTERS) + 1
        text, is_whole = f"{text[:_MOST_CHARACTERS]}\n[Cut here, with {left:,} more lines of diff.]", False
    return Preview(summary, text, is_whole, is_destructive)


async def of_merges(plan: Plan, site: Site) -> list[Preview]:
    """One for each `kj worktree merge` and `kj worktree apply` in a plan."""
    merges = [s.words for s in plan.statements if s.is_kj and s.family in _MERGING and s.effect != "read"]
    previews = [await _of_merge(words, site) for words in merges[:_MOST_MERGES]]
    if unshown := merges[_MOST_MERGES:]:
        previews.append(Preview(f"{len(unshown)} more merges are not shown; see `kj worktree diff`", is_whole=False))
    return previews


async def _of_merge(words: list[str | None], site: Site) -> Preview:
    arguments = _arguments_of(words)
    if arguments is None:
        return Preview("merges a worktree that is known only at run time, so there is no diff", is_whole=False)
    context, is_apply = arguments["context"], "markers" in arguments
    showing = ["apply", "--dry-run", *["--markers"] * arguments["markers"]] if is_apply else ["diff"]
    answer = await site.kj(["worktree", *showing, "--", context])
    name = shlex.quote(context)
    if not isinstance(answer.display, Verbatim):
        cause = answer.failure.message if answer.failure else answer.display
        return Preview(f"there is no diff for {name}: {cause}", is_whole=False)
    lines = answer.display.text.removesuffix("\n").split("\n")
    changed, deleted = (sum(line.startswith(start) for line in lines) for start in ("diff --git ", "deleted file "))
    deletes = f" and deletes {deleted} of them" if deleted else ""
    summary = f"{'applies' if is_apply else 'merges'} {name}, which changes {counted(changed, 'file')}{deletes}"
    if answer.failure:
        summary += f"; {answer.failure.message}"
    shown = ShownMerge(context, fingerprint(answer.display.text))
    return replace(bounded(summary, lines, is_destructive=deleted > 0), merge=shown)


def _arguments_of(words: list[str | None]) -> dict[str, Any] | None:
    # A NUL can be in no real word, so it stands for those that are known only at run time.
    argv = ["\0" if word is None else word for word in words[1:]]
    try:
        named = find_verb(NOUNS, without_switches(argv))
        if isinstance(named, Help):
            return None
        arguments = parse_arguments(named.verb, take_presets(named.words)[0])
    except UsageError:
        return None
    return None if arguments["context"] == "\0" else arguments


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"
