create or replace view kj.asks as
select a.id, c.label as context, c.uid as context_id, a.turn_id, a.tool, a.source, a.cwd,
  requester.name as requester, performer.name as performer, reviewer.name as reviewer,
  coalesce(d.verdict, 'pending') as state, decider.name as decided_by, d.reason, o.outcome, o.exit_code,
  a.call_block_id, r.result_block_id, a.created_at, d.created_at as decided_at, r.created_at as redeemed_at,
  a.effect, a.statements, a.variables, a.options, a.sandboxed, a.rule, coalesce(referral.kind, a.routing) as routing,
  array(
    select f.warning from kernel.finding f
    where f.ask_id in (a.id, (a.options ->> 'result_of')::uuid) and f.warning is not null order by f.id
  ) as warnings,
  cold.tokens as resume_tokens, cold.cost as resume_cost,
  rules.can_remember,
  case when a.previews is null then '[]' else kernel.previews_of(a.id) end as previews,
  case when referral.id is null then '[]' else (
    select jsonb_agg(to_jsonb(f) - 'ask_id' order by f.created_at) from kj.referrals f where f.ask_id = a.id
  ) end as referrals,
  case when d.ask_id is null and rules.can_remember then kernel.offer_rules(a.id, null) else '[]' end as offers
from kernel.ask a
join kernel.turn t on t.id = a.turn_id
join kernel.context c on c.id = t.context_id
join kernel.character requester on requester.id = a.requester_id
join kernel.character performer on performer.id = a.performer_id
left join lateral (select * from kernel.referral f where f.ask_id = a.id order by f.id desc limit 1) referral on true
left join kernel.character reviewer on reviewer.id = coalesce(referral.reviewer_id, a.reviewer_id)
left join kernel.decision d on d.ask_id = a.id
left join kernel.character decider on decider.id = d.decider_id
left join kernel.redemption r on r.ask_id = a.id
left join kernel.outcome o on o.ask_id = a.id
left join lateral (select * from kernel.cold_start(t.id) where t.ask_id = a.id) cold on true
-- The policy or a hook would ask again, whatever rule was learned.
cross join lateral (
  select not (a.statements @> '[{"is_pinned": true}]' or a.tool = 'result'
    or exists (select from kernel.finding f where f.ask_id = a.id and f.verdict in ('asked', 'failed')))
) rules (can_remember);

comment on view kj.asks is
  'The ledger: each gated call, who or what rule answered it, and what happened. Its state is pending, allowed, '
  'denied, cancelled, void or undecided. Where `decided_by` is null, `rule` decided. A pending ask that has outlived '
  'the prompt cache says what resuming will send and cost. `previews` has the diff of a write, an edit or a merge, '
  'for people and the ask''s reviewers. `referrals` says who passed it on, and why. `offers` holds its rows of '
  '`kj.rule_offers`.';
