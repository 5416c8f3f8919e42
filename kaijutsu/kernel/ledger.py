from kaijutsu.kernel.database import Database
from kaijutsu.types.plans import Judgement, Plan, PolicyRule, RuleOffer
from kaijutsu.types.records import Ask, Character, Delegation, Referral, Rule


async def pending(db: Database) -> list[Ask]:
    return await db.rows(Ask, "select * from kj.pending_asks()")


async def history(db: Database, context_id: str | None, most: int) -> list[Ask]:
    if context_id is None:
        return await db.rows(Ask, "select * from kj.asks order by created_at desc limit $1", most)
    return await db.rows(
        Ask, "select * from kj.asks where context_id = $2 order by created_at desc limit $1", most, context_id
    )


async def find(db: Database, ref: str) -> Ask:
    return await db.row(Ask, "select * from kj.ask($1)", ref)


async def referrals(db: Database, ask_id: str) -> list[Referral]:
    return await db.rows(Referral, "select * from kj.referrals where ask_id = $1 order by created_at", ask_id)


async def allow(
    db: Database,
    ref: str,
    remember: str | None = None,
    family: bool = False,
    prefix: list[str] | None = None,
    resume: bool = True,
) -> Ask:
    return await db.row(Ask, "select * from kj.allow($1, $2, $3, $4, $5)", ref, remember, family, prefix, resume)


async def deny(db: Database, ref: str, reason: str | None = None) -> Ask:
    return await db.row(Ask, "select * from kj.deny($1, $2)", ref, reason)


async def answer(db: Database, ref: str, text: str) -> Ask:
    return await db.row(Ask, "select * from kj.answer($1, $2)", ref, text)


async def cancel(db: Database, ref: str, reason: str | None) -> Ask:
    return await db.row(Ask, "select * from kj.cancel($1, $2)", ref, reason)


async def escalate(db: Database, ref: str, reviewer: str | None, reason: str | None) -> Ask:
    return await db.row(Ask, "select * from kj.escalate($1, $2, $3)", ref, reviewer, reason)


async def reclaim(db: Database, ref: str, reason: str | None) -> Ask:
    return await db.row(Ask, "select * from kj.reclaim($1, $2)", ref, reason)


async def rules(db: Database, with_forgotten: bool) -> list[Rule]:
    return await db.rows(Rule, "select * from kj.rules where $1 or forgotten_at is null order by id", with_forgotten)


async def offers(db: Database, ref: str, prefix: list[str] | None) -> list[RuleOffer]:
    return await db.rows(RuleOffer, "select * from kj.rule_offers($1, $2)", ref, prefix)


async def learned_from(db: Database, ask_id: str) -> list[Rule]:
    return await db.rows(Rule, "select * from kj.rules where ask_id = $1 order by id", ask_id)


async def forget(db: Database, rule: int) -> Rule:
    return await db.row(Rule, "select * from kj.forget_rule($1)", rule)


async def delegations(db: Database, with_past: bool) -> list[Delegation]:
    return await db.rows(Delegation, "select * from kj.delegations where $1 or in_force order by id", with_past)


async def delegate(db: Database, director: str, reviewer: str | None) -> Delegation:
    return await db.row(Delegation, "select * from kj.delegate($1, $2)", director, reviewer)


async def set_default_reviewer(db: Database, name: str) -> Character:
    return await db.row(Character, "select * from kj.set_default_reviewer($1)", name)


async def check(
    db: Database,
    source: str,
    plan: Plan,
    policy: list[PolicyRule],
    context: str | None,
    type: str = "coder",
    cwd: str | None = None,
    sandbox: bool = False,
) -> Judgement:
    sql = "select kj.check_plan('shell', $1, $2, $3, $4, $5, $6, $7)"
    return await db.value(Judgement, sql, source, plan, policy, context, type, cwd, sandbox)
