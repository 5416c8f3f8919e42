create or replace function kj.workers()
returns setof kj.worker
language sql stable security definer set search_path = ''
as $$
  select w.id, w.host, w.pid, w.started_at, (select count(*)::integer from kernel.job j where j.worker_id = w.id)
  from kernel.worker w
  where w.alive_until > kernel.now()
  order by w.started_at
$$;

comment on function kj.workers is 'The workers whose heartbeat is current.';
