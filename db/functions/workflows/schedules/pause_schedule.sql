create or replace function kj.pause_schedule(name text)
returns kj.schedules
language plpgsql security definer set search_path = ''
as $$
declare
  person integer := kernel.require_scheduler('pause');
  s kernel.schedule := kernel.lock_schedule(name);
begin
  update kernel.schedule k set paused_because = kernel.name_of(person) || ' paused it'
  where k.context_id = s.context_id and k.paused_because is null;
  return kj.schedule(name);
end $$;

comment on function kj.pause_schedule is 'Let no due time or trigger start a run. One that is under way goes on.';
