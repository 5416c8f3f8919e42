"""Tells the gate what each `kj` verb does."""

from collections.abc import Sequence

from kaijutsu.gate.world import KjVerb
from kaijutsu.types.errors import UsageError
from kaijutsu.types.plans import Consequence
from kaijutsu.verbs import NOUNS, PROGRAMS
from kaijutsu.verbs.declare import Side
from kaijutsu.verbs.parse import Help, find_verb, parse_arguments, take_presets, without_switches


def kj_verb(argv: Sequence[str]) -> KjVerb | None:
    """What a `kj` command line would do, by its verb's own declaration."""
    words = without_switches(argv)
    # No worker will see its final words, so only the plainest request for help passes as a read.
    if words and words[0] in PROGRAMS and list(words[1:]) not in (["--help"], ["-h"]):
        return KjVerb(words[0], "write", is_program=True)
    try:
        named = Help("") if words == ["--version"] else find_verb(NOUNS, words)
        if isinstance(named, Help):
            return KjVerb("help", "read")
        words, presets = take_presets(named.words)
        arguments = parse_arguments(named.verb, words)
    except UsageError:
        return None
    verb, teamwork = named.verb, named.verb.teamwork
    if verb.side is Side.CALLER:
        return None
    effect: Consequence = verb.effect(arguments).value
    # A preset could set any flag.
    if presets and verb.effect_varies and effect == "read":
        effect = "write"
    if teamwork is None or any(presets or arguments[flag] for flag in teamwork.unless):
        return KjVerb(verb.name, effect)
    target, creates = (arguments.get(name or "") for name in (teamwork.on, teamwork.creates))
    return KjVerb(verb.name, effect, True, target, creates, teamwork.needs_copy)
