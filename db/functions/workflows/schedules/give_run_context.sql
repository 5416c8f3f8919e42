create or replace function kernel.give_run_context(s kernel.schedule, run bigint)
returns void
language plpgsql
as $$
declare
  before text[] := array[current_setting('kj.actor', true), current_setting('kj.acting_in', true)];
  rest record := kernel.days_rest(s);
  fresh kernel.context;
begin
  perform set_config('kj.actor', s.owner_id::text, true), set_config('kj.acting_in', '', true);
  select t.name, t.performer_id, s.name || '-' || run, s.context_id, s.cwd, s.sandbox, s.environment
  into fresh.type, fresh.performer_id, fresh.label, fresh.parent_id, fresh.cwd, fresh.sandbox, fresh.environment
  from kernel.find_type('coder') t;
  if exists (select from kernel.context c where c.label = fresh.label and c.state <> 'archived') then
    fresh.label := fresh.label || '-' || left(gen_random_uuid()::text, 6);
  end if;
  select * into fresh.backend_id, fresh.model from kernel.find_model(s.model);
  fresh := kernel.insert_context(fresh);
  perform kj.set_budget(fresh.uid::text, least(s.tokens, rest.tokens), least(s.money, rest.money))
  where num_nonnulls(s.tokens, s.money, rest.tokens, rest.money) > 0;
  update kernel.schedule_run r
  set context_id = fresh.id,
    has_days_rest = (rest.tokens < least(s.tokens, s.daily_tokens) or rest.money < least(s.money, s.daily_money)) is true
  where r.id = run;
  perform set_config('kj.actor', coalesce(before[1], ''), true), set_config('kj.acting_in', coalesce(before[2], ''), true);
exception when sqlstate 'KJ000' then
  -- A refusal, as of a model that has been removed since, would only recur.
  perform kernel.end_run(run, 'failed', 'it could not start: ' || sqlerrm);
end $$;

comment on function kernel.give_run_context is
  'Make a new run''s context, in the name of the schedule''s owner. Runs do not overlap, so holding each to what is '
  'left of the day''s budget holds them all to it.';
