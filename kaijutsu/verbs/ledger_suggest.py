import json
import shlex
from pathlib import Path
from typing import Annotated

from msgspec.structs import replace

from kaijutsu.host.planner import load_policy
from kaijutsu.kernel import advice
from kaijutsu.types.advice import Advice, SuggestedRule
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.confinement import is_trustable
from kaijutsu.verbs.declare import Arg, Effect, verb
from kaijutsu.verbs.display import cell

_MOST_FOLDERS = 3


def _lines(rule: SuggestedRule) -> list[tuple[str, str]]:
    others = len(rule.patterns) - 1
    together = f", with the next {'line' if others == 1 else f'{others} lines'}" if others else ""
    counts = [f"saves {rule.saves}{together}", *["with the above"] * others]
    return [
        (f"  {json.dumps(pattern.line, ensure_ascii=False)},", "; ".join([count, *pattern.cautions]))
        for pattern, count in zip(rule.patterns, counts, strict=True)
    ]


def _shown(found: Advice) -> str:
    if not found.approvals:
        return "Nothing has been approved yet, so there is nothing to suggest."
    said = [f"From the last {found.approvals:,} approval{'s' * (found.approvals > 1)}, since {cell(found.since)}."]
    said += [
        f"\nThe sandbox would have saved up to {each.saves} of them, less an ask for each host:\n"
        f"  kj trust {shlex.quote(each.folder)}"
        for each in found.folders
    ]
    if lines := [line for rule in found.rules for line in _lines(rule)]:
        width = min(max(len(entry) for entry, _ in lines), 40)
        saved = sum(rule.saves for rule in found.rules)
        said += [f"\nThese would have saved {saved}. They hold in every folder. Add any to {found.policy_file}:"]
        said += ["allow = [", *(f"{entry:{width}}  # {note}" for entry, note in lines), "]"]
    else:
        said += ["\nNo new line in the policy would have saved more than one."]
    return "\n".join(said)


@verb("ledger suggest", Effect.READ, show=_shown)
async def suggest(
    caller: Caller,
    *,
    limit: Annotated[int, Arg("make at most this many suggestions", "N", least=1, most=50)] = 5,
    last: Annotated[int, Arg("read this many of the newest approvals", "N", least=1, most=20_000)] = 2000,
) -> Advice:
    """Propose the few policy lines that would have saved the most asks. It changes nothing.

    It leaves out whatever was ever denied or is allowed by now, and warns beside a line that deletes or
    runs arbitrary code. It also says what trusting a folder would have saved.
    """
    found = await advice.suggest_rules(await caller.db(), load_policy(caller.home), limit, last)
    rules = [
        replace(rule, patterns=[replace(pattern, line=shlex.join(pattern.words)) for pattern in rule.patterns])
        for rule in found.rules
    ]
    folders = [each for each in found.folders if Path(each.folder).is_dir() and is_trustable(each.folder)]
    return replace(found, rules=rules, folders=folders[:_MOST_FOLDERS], policy_file=str(caller.home.policy))
