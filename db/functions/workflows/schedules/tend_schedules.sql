create or replace function kj_worker.tend_schedules(worker uuid)
returns jsonb
language plpgsql security definer set search_path = ''
set lock_timeout = '100ms' set jit = off
as $$
declare
  moment timestamptz := kernel.now();
  busy bigint[];
  alive uuid[];
  s kernel.schedule;
begin
  perform kernel.require_service();
  busy := array(
    select k.context_id from kernel.schedule k
    where k.paused_because is null and (k.next_at <= moment or k.cron is not null and k.calendar is null)
    union all select r.schedule_id from kernel.schedule_run r where r.ended_at is null
  );
  if busy = '{}' then
    return jsonb_build_object('idle_seconds', least(10, (
      select extract(epoch from min(k.next_at) - moment) from kernel.schedule k where k.paused_because is null
    )));
  end if;
  alive := array(select w.id from kernel.worker w where w.alive_until > (select kernel.waking_time()));
  for s in select * from kernel.schedule k where k.context_id = any (busy) and worker = any (alive) for no key update skip locked loop
    begin
      perform kernel.advance_run(r) from kernel.schedule_run r where r.schedule_id = s.context_id and r.ended_at is null;
      -- Read again, since the end of that run may have paused it.
      perform kernel.record_due(k, moment) from kernel.schedule k
      where k.context_id = s.context_id and k.paused_because is null and k.next_at <= moment;
      update kernel.schedule_run r set worker_id = worker
      where r.schedule_id = s.context_id and r.ended_at is null and r.state <> 'running'
        and (r.worker_id = any (alive)) is not true;
    exception when lock_not_available then
      -- Someone holds a run's context open. That stalls this schedule and no other.
      null;
    end;
  end loop;

  return jsonb_build_object(
    'unread', (
      select coalesce(jsonb_object_agg(k.name, k.cron), '{}') from kernel.schedule k
      where k.cron is not null and k.calendar is null and k.paused_because is null
    ),
    'steps', (
      select coalesce(jsonb_agg(jsonb_build_object(
        'run', r.id, 'state', r.state, 'context_id', c.uid, 'label', k.name || '-' || left(c.uid::text, 6),
        'kind', k.kind, 'cwd', k.cwd, 'sandbox', k.sandbox, 'own_files', k.own_files, 'plan', k.plan, 'protect', k.protect,
        'environment', k.environment, 'folder', r.folder, 'job_id', job.uid,
        'has_news', case when r.state = 'tidying' then kernel.is_news((kernel.sum_up_run(r)).note) else false end
      )), '[]')
      from kernel.schedule_run r
      join kernel.schedule k on k.context_id = r.schedule_id
      join kernel.context c on c.id = r.context_id
      left join kernel.context job on job.id = r.job_id
      where r.ended_at is null and r.worker_id = worker
    )
  );
end $$;

comment on function kj_worker.tend_schedules is
  'End the runs whose work is over, and record the due times that have come. Returns the runs that this worker is to '
  'prepare or tidy, and any cron that nobody has read yet; or else how long it may wait before it looks again.';
