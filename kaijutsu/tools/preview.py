"""What a call would do to files, worked out for its reviewer. Nothing here changes anything."""

import shlex
from collections.abc import Iterable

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


def bounded(summary: str, diff: Iterable[str], is_whole: bool = True, is_destructive: bool = False) -> Preview:
    text = storable("\n".join(diff))
    if len(text) > _MOST_CHARACTERS:
        left = text.count("\n", _MOST_CHARACTERS) + 1
        text, is_whole = f"{text[:_MOST_CHARACTERS]}\n[Cut here, with {left:,} more lines of diff.]", False
    return Preview(summary, text, is_whole, is_destructive)


async def of_merges(plan: Plan, site: Site) -> list[Preview]:
    """One for each `kj worktree merge` in a plan."""
    merges = [s.words for s in plan.statements if s.is_kj and s.family == ["kj", "worktree", "merge"]]
    previews = [await _of_merge(words, site) for words in merges[:_MOST_MERGES]]
    if unshown := merges[_MOST_MERGES:]:
        previews.append(Preview(f"{len(unshown)} more merges are not shown; see `kj worktree diff`", is_whole=False))
    return previews


async def _of_merge(words: list[str | None], site: Site) -> Preview:
    context = _merged_context(words)
    if context is None:
        return Preview("merges a worktree that is known only at run time, so there is no diff", is_whole=False)
    answer = await site.kj(["worktree", "diff", "--", context])
    name = shlex.quote(context)
    if answer.failure or not isinstance(answer.display, Verbatim):
        cause = answer.failure.message if answer.failure else answer.display
        return Preview(f"there is no diff for {name}: {cause}", is_whole=False)
    lines = answer.display.text.removesuffix("\n").split("\n")
    changed, deleted = (sum(line.startswith(start) for line in lines) for start in ("diff --git ", "deleted file "))
    deletes = f" and deletes {deleted} of them" if deleted else ""
    summary = f"merges {name}, which changes {counted(changed, 'file')}{deletes}"
    shown = ShownMerge(context, fingerprint(answer.display.text))
    return replace(bounded(summary, lines, is_destructive=deleted > 0), merge=shown)


def _merged_context(words: list[str | None]) -> str | None:
    # A NUL can be in no real word, so it stands for those that are known only at run time.
    argv = ["\0" if word is None else word for word in words[1:]]
    try:
        named = find_verb(NOUNS, without_switches(argv))
        if isinstance(named, Help):
            return None
        context: str = parse_arguments(named.verb, take_presets(named.words)[0])["context"]
    except UsageError:
        return None
    return None if context == "\0" else context


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"
