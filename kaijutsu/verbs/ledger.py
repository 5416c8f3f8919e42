import shlex
from typing import Annotated, Literal

import msgspec

from kaijutsu.kernel import contexts, ledger
from kaijutsu.types.calls import Table
from kaijutsu.types.errors import KjError, UsageError
from kaijutsu.types.plans import RuleOffer
from kaijutsu.types.records import Ask, Character, Delegation, Referral, Rule
from kaijutsu.verbs import stakes
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import LARGEST_ID, TEAMWORK, Arg, Effect, verb
from kaijutsu.verbs.display import cell, table
from kaijutsu.verbs.money import dollars

AskRef = Annotated[str, Arg("an ask's id, or the start of it", "ID")]
Reason = Annotated[str | None, Arg("why; it goes in the ledger", "TEXT")]


class Detailed(Ask, frozen=True):
    """An ask, as `kj ledger show` gives it."""


class Allowed(Ask, frozen=True):
    learned: list[Rule] = msgspec.field(default_factory=list)


def consequences(ask: Ask) -> list[str]:
    """What a reviewer needs besides the source: what it does, who passed it on, its variables, what hooks said."""
    lines = [f"{s.effect}: {s.summary}" for s in ask.statements if s.verdict != "allow" or s.effect != "read"]
    lines = [] if ask.is_question else lines
    lines += [preview.summary for preview in ask.previews]
    lines += [passed_on(referral) for referral in ask.referrals]
    lines += [
        f"${name} is " + ("unset" if value is None else shlex.quote(value)) for name, value in ask.variables.items()
    ]
    lines += ask.warnings
    if ask.resume_tokens:
        cost = "an unknown price" if ask.resume_cost is None else f"about {dollars(ask.resume_cost)}"
        lines.append(f"the prompt cache has gone cold: resuming sends {ask.resume_tokens:,} tokens afresh, at {cost}")
    # A newline in a file's name must not pass for a line of ours.
    return [line.replace("\n", "\\n") for line in dict.fromkeys(lines)] + ["it runs in the sandbox"] * ask.sandboxed


def passed_on(referral: Referral) -> str:
    to = f" to {referral.reviewer}" if referral.kind == "escalated" else ""
    return f"{referral.kind} by {referral.referred_by}{to}: {referral.reason or 'no reason given'}"


def families(ask: Ask) -> list[str]:
    return list(dict.fromkeys(shlex.join(s.family) for s in ask.statements if s.family and s.verdict == "ask"))


def decided(ask: Ask) -> str:
    state = {"allowed": "answered", "denied": "declined"}.get(ask.state, ask.state) if ask.is_question else ask.state
    return f"{state} by {ask.decided_by or 'rule'}"


def _state(ask: Ask) -> str:
    if ask.state == "pending":
        return f"pending for {ask.reviewer}"
    return decided(ask) + (f", {ask.outcome}" if ask.outcome else "")


def _source(ask: Ask) -> str:
    return stakes.plain(ask) if "\n" in ask.source or ask.previews or ask.is_question else ask.source


def _table(asks: list[Ask]) -> Table:
    # The source is never shortened: this list is what a reviewer approves from.
    return table(
        ["id", "context", "performer", "state", "source", "effect"],
        [
            (a.short_id, a.context, a.performer, _state(a), _source(a), "\n".join(consequences(a)) or a.effect)
            for a in asks
        ],
        "No ask is waiting.",
    )


def _offered(offer: RuleOffer) -> str:
    return f"{offer.remember}{', family' if offer.family else ''}: {offer.words}".replace("\n", "\\n")


def _card(ask: Detailed) -> str:
    lines = {
        "ask": f"{ask.id}, raised {cell(ask.created_at)}",
        "context": f"{ask.context}, in {ask.cwd}",
        "source": _source(ask),
        "effect": "\n".join(consequences(ask)) or ask.effect,
        "family": ", ".join(families(ask)),
        "remember": "\n".join(_offered(offer) for offer in ask.offers),
        "rule": ask.rule,
        "requester": ask.requester,
        "performer": ask.performer,
        "reviewer": ask.reviewer and f"{ask.reviewer} ({ask.routing})",
        "state": _state(ask) + (f" with exit code {ask.exit_code}" if ask.exit_code else ""),
        "answer" if ask.is_question and ask.state == "allowed" else "reason": ask.reason,
    }
    return "\n".join(f"{name:11}" + value.replace("\n", "\n" + " " * 11) for name, value in lines.items() if value)


def _answered(ask: Ask) -> str:
    return f"{_state(ask)} in {ask.context}: {ask.source}"


def _allowed(ask: Allowed) -> str:
    lines = [f"rule {rule.id}: {rule.allows} `kj ledger forget {rule.id}` ends it." for rule in ask.learned]
    return "\n".join([_answered(ask), *lines])


def _rules(rules: list[Rule]) -> Table:
    rows = [(r.id, r.scope, "\n".join(filter(None, [r.allows, r.source])), r.learned_by, r.forgotten_by) for r in rules]
    return table(["id", "scope", "rule", "learned by", "forgotten by"], rows, "No approval is remembered.")


def _words(prefix: str | None) -> list[str] | None:
    try:
        return None if prefix is None else shlex.split(prefix)
    except ValueError as error:
        raise UsageError(f"--prefix is not a list of words: {error}", 'write it like --prefix "npm run"') from error


def _delegations(found: list[Delegation]) -> Table:
    rows = [(d.director, d.reviewer or "(revoked)", d.granted_by, d.in_force, d.created_at) for d in found]
    return table(["director", "reviewer", "by", "in force", "since"], rows, "Nothing is delegated.")


@verb("ledger list", Effect.READ, show=_table)
async def list_asks(
    caller: Caller,
    *,
    history: Annotated[
        bool, Arg("list the newest, answered or not, with those that a rule decided", also=("--all",))
    ] = False,
    context: Annotated[str | None, Arg("only this context's", "CONTEXT", is_context=True)] = None,
    limit: Annotated[int, Arg("how many, with --history", "N", also=("--last",))] = 50,
) -> list[Ask]:
    """List the asks that await an answer."""
    db = await caller.db()
    only = None if context is None else (await contexts.find(db, context)).id
    if history:
        return await ledger.history(db, only, limit)
    return [ask for ask in await ledger.pending(db) if only in (None, ask.context_id)]


@verb("ledger show", Effect.READ, show=_card)
async def show(
    caller: Caller,
    ask: AskRef,
    *,
    prefix: Annotated[str | None, Arg("say what remembering these first words would allow", "WORDS")] = None,
) -> Detailed:
    """Show an ask: what would run, what remembering it would allow, who answered, and what happened."""
    db = await caller.db()
    found = await ledger.find(db, ask)
    if prefix is not None:
        found = msgspec.structs.replace(found, offers=await ledger.offers(db, found.id, _words(prefix)))
        if not found.offers:
            hint = "give the first words of a statement that asks, in an ask that is pending and can be remembered"
            raise KjError(f"no rule can be learned from {found.short_id} with that prefix", hint)
    return Detailed(**msgspec.structs.asdict(found))


@verb("ledger allow", Effect.WRITE, show=_allowed, teamwork=TEAMWORK)
async def allow(
    caller: Caller,
    ask: AskRef,
    *,
    remember: Annotated[
        Literal["session", "schedule", "project", "always"] | None,
        Arg("allow it again in this context, its schedule's runs, this folder, or anywhere"),
    ] = None,
    family: Annotated[bool, Arg("remember the family that `kj ledger show` names, not the exact command")] = False,
    prefix: Annotated[str | None, Arg("remember these first words as the family", "WORDS")] = None,
    no_resume: Annotated[bool, Arg("run it, then end the turn without calling the model")] = False,
) -> Allowed:
    """Approve an ask. Its command runs once, and the turn goes on."""
    db = await caller.db()
    offers = await ledger.offers(db, ask, _words(prefix)) if caller.acting and remember else []
    if offers and all(offer.remember != remember for offer in offers):
        caller.notify(f"Only the default reviewer may remember for {remember}, so this holds for the session.")
        remember = "session"
    allowed = await ledger.allow(db, ask, remember, family, _words(prefix), resume=not no_resume)
    learned = await ledger.learned_from(db, allowed.id) if remember or family or prefix else []
    return Allowed(**msgspec.structs.asdict(allowed), learned=learned)


@verb("ledger answer", Effect.WRITE, show=lambda a: f"{_state(a)} in {a.context}: {a.reason}", teamwork=TEAMWORK)
async def answer(
    caller: Caller,
    ask: AskRef,
    text: Annotated[str, Arg('your words, or the number of a choice; "-" reads standard input', reads_input=True)],
) -> Ask:
    """Answer a model's question, and the turn goes on. `kj ledger deny` declines to."""
    return await ledger.answer(await caller.db(), ask, text)


@verb("ledger deny", Effect.WRITE, show=_answered, teamwork=TEAMWORK)
async def deny(caller: Caller, ask: AskRef, *, reason: Reason = None) -> Ask:
    """Refuse an ask. The model is told that nothing ran and why, and the turn goes on."""
    return await ledger.deny(await caller.db(), ask, reason)


@verb("ledger cancel", Effect.WRITE, show=_answered, teamwork=TEAMWORK)
async def cancel(caller: Caller, ask: AskRef, *, reason: Reason = None) -> Ask:
    """Withdraw an ask that you caused or would perform."""
    return await ledger.cancel(await caller.db(), ask, reason)


@verb("ledger escalate", Effect.WRITE, show=_answered, teamwork=TEAMWORK)
async def escalate(
    caller: Caller,
    ask: AskRef,
    *,
    to: Annotated[str | None, Arg("the default reviewer unless given", "NAME")] = None,
    reason: Reason = None,
) -> Ask:
    """Pass an ask that you review to someone else."""
    return await ledger.escalate(await caller.db(), ask, to, reason)


@verb("ledger reclaim", Effect.WRITE, show=_answered)
async def reclaim(caller: Caller, ask: AskRef, *, reason: Reason = None) -> Ask:
    """As the default reviewer, take an ask back from whoever has it."""
    return await ledger.reclaim(await caller.db(), ask, reason)


@verb("ledger rules", Effect.READ, show=_rules)
async def rules(
    caller: Caller, *, history: Annotated[bool, Arg("list forgotten ones too", also=("--all",))] = False
) -> list[Rule]:
    """List the remembered approvals, and say what each allows."""
    return await ledger.rules(await caller.db(), history)


@verb("ledger forget", Effect.WRITE, show=lambda rule: f"forgot rule {rule.id}")
async def forget(caller: Caller, rule: Annotated[int, Arg("an id from `kj ledger rules`", most=LARGEST_ID)]) -> Rule:
    """Stop applying a remembered approval."""
    return await ledger.forget(await caller.db(), rule)


@verb("ledger delegation", Effect.READ, show=_delegations)
async def delegation(
    caller: Caller, *, history: Annotated[bool, Arg("list past ones too", also=("--all",))] = False
) -> list[Delegation]:
    """List who reviews each director's contexts. `grant` and `revoke` change that."""
    return await ledger.delegations(await caller.db(), history)


@verb(
    "ledger delegation grant", Effect.WRITE, show=lambda d: f"{d.reviewer} reviews the contexts that {d.director} makes"
)
async def grant(
    caller: Caller,
    director: Annotated[str, Arg("whose contexts")],
    *,
    to: Annotated[str | None, Arg("who reviews them; the director unless given", "NAME")] = None,
) -> Delegation:
    """Have a character review the contexts that a director makes. Only the default reviewer may."""
    return await ledger.delegate(await caller.db(), director, to or director)


@verb(
    "ledger delegation revoke", Effect.WRITE, show=lambda d: f"the default reviewer has {d.director}'s contexts again"
)
async def revoke(caller: Caller, director: Annotated[str, Arg("whose contexts")]) -> Delegation:
    """End a delegation. Its pending asks must first be answered or reclaimed."""
    return await ledger.delegate(await caller.db(), director, None)


@verb("ledger default-reviewer", Effect.WRITE, show=lambda character: f"{character.name} is the default reviewer")
async def default_reviewer(caller: Caller, name: Annotated[str, Arg("who takes the role")]) -> Character:
    """Hand over the role of default reviewer. Only its holder may."""
    return await ledger.set_default_reviewer(await caller.db(), name)
