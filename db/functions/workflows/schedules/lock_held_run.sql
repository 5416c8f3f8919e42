create or replace function kernel.lock_held_run(run bigint, worker uuid, state text)
returns kernel.schedule_run
language plpgsql
as $$
begin
  perform kernel.require_service(), kernel.require_person('report on a scheduled run');
  perform from kernel.schedule s join kernel.schedule_run r on r.schedule_id = s.context_id
  where r.id = run for no key update of s;
  return (select r from kernel.schedule_run r where r.id = run and r.worker_id = worker and r.state = lock_held_run.state);
end $$;

comment on function kernel.lock_held_run is 'Lock a run''s schedule, and return the run if its step is still this worker''s.';
