create or replace function kernel.days_rest(s kernel.schedule, out money numeric, out tokens bigint, out is_spent boolean)
language sql
as $$
  select s.daily_money - coalesce(sum(r.cost), 0), (s.daily_tokens - coalesce(sum(r.tokens), 0))::bigint,
    (sum(r.cost) >= s.daily_money or sum(r.tokens) >= s.daily_tokens or bool_or(r.has_days_rest and r.is_over_budget)) is true
  from kernel.schedule_run r
  where r.schedule_id = s.context_id and r.state <> 'skipped'
    and r.created_at >= (select date_trunc('day', kernel.now(), s.zone))
$$;

comment on function kernel.days_rest is
  'What is left of a schedule''s budget for today, in its zone. A run counts for the day on which it started.';
