"""`make reference` writes the last section of docs/kj.md from the verbs' declarations."""

from collections.abc import Sequence
from typing import Literal, get_args, get_origin

from kaijutsu.cli.main import NOUNS
from kaijutsu.kernel.release import SHIPPED
from kaijutsu.verbs import manual
from kaijutsu.verbs.declare import Side
from kaijutsu.verbs.parse import arg_of, flag_of, metavar_of, type_of, verbs_of

PAGE = SHIPPED / "docs" / "kj.md"

_HEADING = "\n## Verbs\n"
_OPENING = """`make reference` writes these tables from the verbs' declarations. A verb marked † runs on the
caller's own machine, so [the API](api.md#kj-from-elsewhere) does not serve it."""

_GUIDES = {
    "Work": "[the terminal](terminal.md), [tools](tools.md), [loops](loops.md), [notices](notify.md) and "
    "[suggestions](suggest.md)",
    "Contexts": "[contexts](contexts.md), [`kj edit`](terminal.md#kj-edit) and [workspaces](tools.md#workspaces)",
    "Approval": "[the gate](gate.md) and [hooks](hooks.md)",
    "History": "[search](search.md), [SQL](sql.md) and [export](export.md)",
    "Proof": "[reviews](review.md), [evidence](evidence.md) and [charts](charts.md)",
    "Models": "[models](models.md) and [costs](costs.md)",
    "People": "[review](gate.md#review) and [credentials](api.md#credentials). You start as `hajime`",
    "Connections": "[editors](editors.md), [MCP](mcp.md), [MCP servers](mcp-servers.md) and [peers](peers.md)",
    "Music": "[music](music.md), [audio](audio.md) and [ABC](abc.md)",
    "Kernel": "[operations](operations.md), [reliability](reliability.md) and [rc](rc.md)",
    "For programs": "[the API](api.md)",
}


def _word(parameter):
    declared = type_of(parameter)
    word = r"\|".join(get_args(declared) if get_origin(declared) is Literal else metavar_of(parameter).split("|"))
    if parameter.kind is parameter.KEYWORD_ONLY:
        return f"{flag_of(parameter)} {word}"
    word += "..." * (get_origin(declared) is Sequence)
    return word if parameter.default is parameter.empty else f"[{word}]"


def _row(verb):
    optional = [p for p in verb.parameters if p.kind is p.KEYWORD_ONLY and p.default is not p.empty]
    line = " ".join(["kj", verb.name, *(_word(p) for p in verb.parameters if p not in optional)])
    flags = ["/".join([flag_of(p), *arg_of(p).also]) for p in optional] + ["--confirm"] * verb.may_destroy
    cells = [
        f"`{line}`" + " †" * (verb.side is Side.CALLER),
        manual.summary_of(verb),
        " ".join(f"`{f}`" for f in flags),
    ]
    return f"| {' | '.join(cells)} |"


def page():
    parts = [PAGE.read_text().partition(_HEADING)[0] + _HEADING.rstrip(), _OPENING]
    for topic, nouns in manual.by_topic(NOUNS).items():
        verbs = [verb for noun in nouns for verb in sorted(verbs_of(NOUNS, noun), key=lambda verb: verb.name)]
        parts += [f"### {topic}", *[f"See {_GUIDES.get(topic)}."] * (topic in _GUIDES)]
        parts.append("\n".join(["| Verb | What it does | Flags |", "|---|---|---|", *map(_row, verbs)]))
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page())
