create or replace function kernel.run_outcome(run kernel.schedule_run, out state text, out reason text)
language sql stable
as $$
  select state, reason from (
    select 1, case l.state when 'done' then 'completed' when 'stopped' then 'stopped' else 'failed' end,
      case when l.state <> 'done' then l.reason end
    from kernel.loop l where l.context_id = run.job_id
    union all
    select 1, case when bool_or(a.outcome = 'passed') then 'completed'
        when bool_and(a.fate is not null and a.outcome = 'unchecked') then 'stopped' else 'failed' end,
      case when not bool_or(a.outcome = 'passed') then 'no attempt passed the check' end
    from kernel.attempt a where a.try_id = run.job_id having count(*) > 0
    union all (
      select 2, replace(t.state::text, 'cancelled', 'stopped'), case t.state when 'cancelled' then 'it was interrupted' else t.error end
      from kernel.turn t where t.context_id = run.context_id order by t.id desc limit 1
    )
    union all
    select 3, 'stopped', 'its work was deleted'
  ) outcomes (rank, state, reason)
  order by rank limit 1
$$;

comment on function kernel.run_outcome is 'How a run went, once nothing is under way in it.';
