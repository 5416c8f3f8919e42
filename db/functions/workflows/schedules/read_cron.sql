create or replace function kj_worker.read_cron(schedule text, cron text, calendar jsonb, problem text)
returns void
language plpgsql security definer set search_path = ''
as $$
declare
  s kernel.schedule;
begin
  perform kernel.require_service(), kernel.require_person('read a schedule''s cron');
  select * into s from kernel.schedule k
  where k.name = schedule and k.cron = read_cron.cron and k.calendar is null and k.paused_because is null
  for no key update skip locked;
  if found then
    s.calendar := calendar;
    update kernel.schedule k
    set calendar = s.calendar, paused_because = problem,
      next_at = (kernel.due_times(s, greatest(s.starts_at, s.created_at), 1))[1]
    where k.context_id = s.context_id;
    perform kernel.tell_owner(s, 'error', 'has paused itself, because its times cannot be read.', s.context_id)
    where problem is not null;
  end if;
end $$;

comment on function kj_worker.read_cron is
  'Store what the cron of a schedule that was added in SQL names. Its due times count from when it was added.';
