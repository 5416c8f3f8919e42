import shlex
from collections.abc import Sequence
from typing import Annotated

from kaijutsu.kernel import presets
from kaijutsu.types.calls import Table
from kaijutsu.types.errors import UsageError
from kaijutsu.types.records import Preset
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Arg, Effect, verb
from kaijutsu.verbs.dispatch import as_words
from kaijutsu.verbs.display import table
from kaijutsu.verbs.parse import Help, find_verb, parse_flags


def _line(preset: Preset) -> str:
    return f"{preset.name}: kj {preset.verb} {shlex.join(as_words(preset.arguments))}"


def _table(found: list[Preset]) -> Table:
    rows = [(preset.name, preset.verb, shlex.join(as_words(preset.arguments))) for preset in found]
    return table(["name", "verb", "flags"], rows, "There are no presets.")


@verb("preset list", Effect.READ, show=_table)
async def list_presets(caller: Caller) -> list[Preset]:
    """List the saved flags of verbs."""
    return await presets.every(await caller.db())


@verb("preset save", Effect.WRITE, show=_line)
async def save(
    caller: Caller, words: Annotated[Sequence[str], Arg("NAME, then a verb and its flags", "WORD", takes_rest=True)]
) -> Preset:
    """Save a verb's flags, for `--preset NAME` to recall.

    For example:

      kj preset save lean fork --exclude thinking,tool_result
      kj fork main --preset lean
    """
    command = [word for word in words[1:] if word != "--"]
    named = find_verb(caller.nouns, command)
    if isinstance(named, Help):
        raise UsageError(
            "give a name, a verb and its flags", "for example: kj preset save lean fork --exclude thinking"
        )
    return await presets.save(await caller.db(), named.verb.name, words[0], parse_flags(named.verb, named.words))


@verb("preset remove", Effect.WRITE, show=lambda preset: f"removed {_line(preset)}")
async def remove(
    caller: Caller,
    name: Annotated[str, Arg("the preset")],
    words: Annotated[Sequence[str], Arg("the verb that it belongs to", "VERB")],
) -> Preset:
    """Remove a preset, and print what it held."""
    return await presets.remove(await caller.db(), " ".join(words), name)
