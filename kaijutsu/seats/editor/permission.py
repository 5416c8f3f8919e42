"""An ask as a permission request."""

from acp import schema

from kaijutsu.seats.editor.calls import Call, Content, fenced
from kaijutsu.seats.question import Choice
from kaijutsu.types.records import Ask
from kaijutsu.types.text import one_line, visible
from kaijutsu.verbs import stakes
from kaijutsu.verbs.ledger import consequences, families

CHOICES = {
    "once": Choice("allow"),
    "session": Choice("allow", "session"),
    "project": Choice("allow", "project"),
    "family": Choice("allow", "project", family=True),
    "deny": Choice("deny"),
}
# Not an answer to the ask, which the end of its turn makes void.
STOP = "stop"


def options(ask: Ask) -> list[schema.PermissionOption]:
    offered: list[tuple[str, str, schema.PermissionOptionKind]] = [
        ("once", "Allow once", "allow_once"),
        *((id, name, "allow_always") for id, (name, _) in _rules(ask).items()),
        ("deny", "Deny", "reject_once"),
        (STOP, "Stop the turn", "reject_once"),
    ]
    return [schema.PermissionOption(option_id=id, name=name, kind=kind) for id, name, kind in offered]


def _rules(ask: Ask) -> dict[str, tuple[str, str]]:
    """Each choice that remembers and that this ask offers, with its name and what its rule would allow."""
    family = visible(one_line(", ".join(f"{prefix} ..." for prefix in families(ask)), 80))
    names = {
        "session": "Allow for this session",
        "project": "Always allow in this project",
        "family": f"Always allow {family} in this project",
    }
    return {
        id: (name, offer.words)
        for id, name in names.items()
        for offer in ask.offers
        if Choice("allow", offer.remember, offer.family) == CHOICES[id]
    }


def subject(ask: Ask, call: Call | None, is_childs: bool = False) -> schema.ToolCallUpdate:
    """What would run comes whole from the ledger, with nothing hidden, whatever the title had room for."""
    effects = [f"{ask.context if is_childs else ask.performer} asks, in {ask.cwd}", *consequences(ask)]
    effects += [f"! {line}" for line in stakes.destruction(ask)]
    source = stakes.plain(ask) if "\n" in ask.source or ask.previews else ask.source
    content: list[Content] = [fenced(visible(source)), fenced(visible("\n".join(effects)))]
    if rules := [f"{name}: {words}".replace("\n", "\\n") for name, words in _rules(ask).values()]:
        content.append(fenced(visible("\n".join(rules))))
    # An editor draws a write that has no old text as a new file, and only the preview knows whether it is one.
    is_misleading = ask.tool in ("write", "apply_patch") and any(p.is_destructive or not p.diff for p in ask.previews)
    is_plain = not (ask.previews or stakes.destruction(ask))
    return schema.ToolCallUpdate(
        tool_call_id=call.id if call else str(ask.call_block_id),
        title=call.title if call and is_plain else visible(one_line(stakes.headline(ask), 300)),
        kind=call.kind if call else "other",
        status="pending",
        content=(call.proposal() if call and not is_misleading else []) + content,
    )
