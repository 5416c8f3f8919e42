create or replace function kernel.advance_run(run kernel.schedule_run)
returns void
language plpgsql
as $$
begin
  if run.state <> 'tidying' and (select c.state from kernel.context c where c.id = run.context_id) = 'archived' then
    perform kernel.stop_run(run, 'its context was archived');
  elsif run.state <> 'running' or kernel.is_at_work(run.context_id) or exists (
    select from kernel.loop l where l.context_id = run.job_id and l.ended_at is null
    union all select from kernel.try t where t.context_id = run.job_id and t.ended_at is null
  ) then
    return;
  elsif run.folder is not null or (select sum(a.files) = 0 from kernel.attempt a where a.try_id = run.job_id) then
    update kernel.schedule_run r set state = 'tidying' where r.id = run.id;
  else
    perform kernel.end_run(run.id, o.state, o.reason) from kernel.run_outcome(run) o;
  end if;
end $$;

comment on function kernel.advance_run is
  'End a run of a locked schedule whose work is over. If it may have left folders that hold nothing, a worker looks first.';
