create or replace view kj.budgets as
select c.label as context, c.uid as context_id, b.tokens, b.money, b.spent_tokens::bigint, b.spent_money,
  b.held_tokens::bigint, b.held_money, setter.name as set_by, b.since
from kernel.balance b
join kernel.context c on c.id = b.context_id
join kernel.character setter on setter.id = b.setter_id;

comment on view kj.budgets is
  'Limits on a context and all below it, in tokens or US dollars, with what has been spent since `since` and what '
  'running calls hold.';
