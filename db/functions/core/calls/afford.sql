create or replace function kernel.afford(
  turn kernel.turn, casting kernel.casting, input_tokens integer,
  out max_tokens integer, out money numeric, out budgets bigint[]
)
language plpgsql
-- The worker tries again later, so a budget held open in psql ties up none of its connections.
set lock_timeout = '100ms'
as $$
declare
  input_cost numeric;
  token_cost numeric;
  tightest bigint;
  room numeric;
  best_room numeric;
begin
  max_tokens := casting.max_tokens;
  if not exists (select from kernel.budget) then
    return;
  end if;
  -- Calls under one budget take turns here, so each sees what all the others hold.
  budgets := array(
    select context_id from kernel.budget where context_id in (select kernel.ancestry(turn.context_id))
    order by context_id for no key update
  );
  if cardinality(budgets) = 0 then
    return;
  end if;
  with settled as (delete from kernel.hold h where h.context_id = any (budgets) and h.is_settled returning h.*)
  update kernel.budget b set spent_tokens = spent_tokens + s.tokens, spent_money = spent_money + s.money
  from (select context_id, sum(tokens) as tokens, coalesce(sum(settled.money), 0) as money from settled group by 1) s
  where s.context_id = b.context_id;

  -- As if the cache missed, and all of it were written anew.
  input_cost := greatest(
    kernel.price(casting.backend_id, casting.model, input_tokens, 0, 0, 0),
    kernel.price(casting.backend_id, casting.model, 0, input_tokens, 0, 0)
  );
  token_cost := kernel.price(casting.backend_id, casting.model, 0, 0, 0, 1);

  -- How long a reply each budget can pay for now, and how long if every running call turned out to be free.
  select b.context_id, min(at_worst) over (), at_best into tightest, room, best_room
  from kernel.balance b,
    kernel.room(tokens_left - held_tokens, money_left - held_money, input_tokens, input_cost, token_cost) at_worst,
    kernel.room(tokens_left, money_left, input_tokens, input_cost, token_cost) at_best
  where b.context_id = any (budgets) order by at_best limit 1;

  if best_room < least(casting.max_tokens, 256) then
    perform kernel.refuse_call(turn, casting, tightest, input_tokens);
    max_tokens := null;
  -- Others will give back most of what they hold, so waiting is better than a reply cut very short.
  elsif room < least(casting.max_tokens, 4096, best_room) then
    perform kernel.release_job(j, kernel.now() + interval '250 ms') from kernel.job j where j.turn_id = turn.id;
    max_tokens := null;
  else
    max_tokens := least(casting.max_tokens, room);
    money := input_cost + max_tokens * token_cost;
  end if;
end $$;

comment on function kernel.afford is
  'The longest reply that every budget above a turn can pay for, with what to hold from each. It is null where the '
  'turn has been failed, or put back until other calls have settled.';
