create or replace function kj.resume_schedule(name text)
returns kj.schedules
language plpgsql security definer set search_path = ''
as $$
declare
  s kernel.schedule;
begin
  perform kernel.require_scheduler('resume');
  s := kernel.lock_schedule(name);
  update kernel.schedule k set paused_because = null, resumed_at = kernel.now(), failures = 0
  where k.context_id = s.context_id and k.paused_because is not null;
  perform pg_notify('kj_work', 'schedules');
  return kj.schedule(name);
end $$;

comment on function kj.resume_schedule is
  'Go on from the next due time. Those that fell in the pause are recorded as skipped, and none is caught up.';
