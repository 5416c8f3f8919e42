create or replace function kj.remove_schedule(name text)
returns kj.schedules
language plpgsql security definer set search_path = ''
as $$
declare
  person integer := kernel.require_scheduler('remove');
  s kernel.schedule := kernel.lock_schedule(name);
  was kj.schedules := kj.schedule(name);
begin
  perform kernel.stop_run(r, kernel.name_of(person) || ' removed its schedule')
  from kernel.schedule_run r where r.schedule_id = s.context_id and r.ended_at is null;
  perform kernel.lock_contexts(array[s.context_id]), kernel.forget_session_rules(s.context_id);
  perform kernel.archive(c.id) from kernel.context c where c.id = s.context_id and c.state <> 'archived';
  update kernel.context c set is_schedule = false where c.id = s.context_id;
  delete from kernel.schedule k where k.context_id = s.context_id;
  return was;
end $$;

comment on function kj.remove_schedule is
  'Stop a schedule''s run, and delete it with its list of runs, its trigger and its remembered approvals. The contexts '
  'and folders of its runs stay.';
