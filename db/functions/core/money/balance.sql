create or replace view kernel.balance as
select b.context_id, b.tokens, b.money, b.setter_id, b.since,
  b.spent_tokens + h.settled_tokens as spent_tokens, b.spent_money + h.settled_money as spent_money,
  h.held_tokens, h.held_money,
  b.tokens - b.spent_tokens - h.settled_tokens as tokens_left, b.money - b.spent_money - h.settled_money as money_left
from kernel.budget b, lateral (
  select coalesce(sum(h.tokens) filter (where is_settled), 0) as settled_tokens,
    coalesce(sum(h.money) filter (where is_settled), 0) as settled_money,
    coalesce(sum(h.tokens) filter (where not is_settled), 0) as held_tokens,
    coalesce(sum(h.money) filter (where not is_settled), 0) as held_money
  from kernel.hold h where h.context_id = b.context_id
) h;

comment on view kernel.balance is 'What each budget has spent, what running calls hold, and what is not yet spent.';
