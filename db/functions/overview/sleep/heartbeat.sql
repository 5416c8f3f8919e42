create or replace function kj_worker.heartbeat(
  worker uuid, host text, pid integer, lease interval, contexts bigint[], fences bigint[]
)
returns table (context bigint, fence bigint)
language plpgsql security definer set search_path = ''
as $$
declare
  moment timestamptz := kernel.now();
begin
  perform kernel.require_service();
  -- Only a worker that has come through the silence shows that others may have. A new one takes over at once.
  if kernel.waking_time() < moment and exists (select from kernel.worker w where w.id = worker) then
    perform kernel.postpone_deadlines(moment, lease);
  end if;
  insert into kernel.worker (id, host, pid, started_at, alive_until, expected_by)
  values (worker, host, pid, moment, moment + lease, moment + lease / 2)
  on conflict (id) do update set alive_until = excluded.alive_until, expected_by = excluded.expected_by;
  delete from kernel.worker w where w.id in (
    select dead.id from kernel.worker dead where dead.alive_until < moment - interval '1 hour' for update skip locked
  );

  -- Takes no context lock and skips locked jobs, so no open transaction can cost this worker its other leases.
  update kernel.job j set available_at = moment + lease where j.id in (
    select held.id from kernel.job held
    where held.worker_id = worker and (held.context_id, held.fence) in (select * from unnest(contexts, fences))
    for no key update skip locked
  );
  return query select j.context_id, j.fence from kernel.job j where j.worker_id = worker;
end $$;

comment on function kj_worker.heartbeat is
  'Announce a worker and renew the leases it is working on. Returns those it still holds.';
