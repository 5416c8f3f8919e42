create or replace function kj_worker.retire(worker uuid)
returns void
language plpgsql security definer set search_path = ''
as $$
begin
  perform kernel.require_service();
  update kernel.checkpoint k set watched_until = least(w.alive_until, kernel.now())
  from kernel.redemption r join kernel.worker w on w.id = r.worker_id
  where k.closed_at is null and r.ask_id = k.ask_id and w.id = worker;
  delete from kernel.worker w where w.id = worker;
  update kernel.job set available_at = kernel.now()
  where id in (select id from kernel.job where worker_id = worker for no key update skip locked);
  perform pg_notify('kj_work', '');
end $$;

comment on function kj_worker.retire is
  'End the leases of a worker that is known to be gone, so nobody waits for them to run out.';
