create or replace function kernel.lock_schedule(name text)
returns kernel.schedule
language plpgsql
as $$
declare
  s kernel.schedule;
begin
  select * into s from kernel.schedule k where k.name = lock_schedule.name for no key update;
  -- Refuses a name that is unknown, or that was removed during the wait.
  perform kernel.find_schedule(name);
  return s;
end $$;

comment on function kernel.lock_schedule is 'Lock a schedule and its runs. This comes before the lock on any context.';
