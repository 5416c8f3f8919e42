create or replace function kernel.end_run(run bigint, state text, reason text, is_unchanged boolean default false)
returns void
language plpgsql
as $$
declare
  r kernel.schedule_run := kernel.sum_up_run((select k from kernel.schedule_run k where k.id = run));
  s kernel.schedule := (select k from kernel.schedule k where k.context_id = r.schedule_id);
  family bigint[] := array(select below.id from kernel.descendants(r.context_id) below);
  -- A run's own context is empty if a loop or a try did its work.
  shown bigint := coalesce(r.job_id, r.context_id);
begin
  if state = 'failed' and r.is_over_budget and r.has_days_rest then
    -- That is the limit at work, and no fault of the schedule's.
    select 'stopped', 'the day''s budget ran out' into state, reason;
  end if;
  r.changed := case when not is_unchanged then r.changed end;
  r.is_quiet := state = 'completed' and reason is null and r.changed is null
    and (s.kind = 'try' or not kernel.is_news(r.note));
  update kernel.schedule_run k
  set state = end_run.state, reason = end_run.reason, ended_at = kernel.now(), worker_id = null, turn_id = r.turn_id,
    changed = r.changed, tokens = r.tokens, cost = r.cost, is_over_budget = r.is_over_budget, is_quiet = r.is_quiet,
    note = case when length(r.note) > 4000 then '[Its start is left out.] ' || right(r.note, 4000) else r.note end
  where k.id = run;
  if r.is_quiet or r.turn_id is null and r.folder is null then
    perform kernel.lock_contexts(family);
    perform kernel.archive(c.id) from kernel.context c where c.id = any (family) and c.state <> 'archived';
  end if;

  s.failures := case state when 'failed' then s.failures + 1 when 'completed' then 0 else s.failures end;
  update kernel.schedule k set failures = s.failures where k.context_id = s.context_id and k.failures <> s.failures;
  if state = 'failed' and s.failures >= s.max_failures and s.paused_because is null then
    update kernel.schedule k set paused_because = case s.failures
      when 1 then 'its run failed: ' else format('%s runs in a row failed, the last because ', s.failures)
    end || coalesce(reason, 'of an error')
    where k.context_id = s.context_id;
    perform kernel.tell_owner(s, 'error', 'has paused itself, because its runs are failing.', shown);
  elsif state = 'failed' then
    perform kernel.tell_owner(s, 'warning', 'had a run that failed.', shown);
  elsif state = 'stopped' and r.is_over_budget then
    perform kernel.tell_owner(s, 'warning', 'has spent its budget for today.', shown);
  elsif state = 'completed' and not r.is_quiet then
    perform kernel.tell_owner(
      s, 'fyi', case when r.changed is null then 'has something to report.' else 'has changes for you to see.' end, shown
    );
  end if;
end $$;

comment on function kernel.end_run is
  'The only way that a run of a locked schedule ends. It archives a quiet run, counts failures and tells the owner.';
