create or replace function kj_worker.retire(worker uuid)
returns void
language plpgsql security definer set search_path = ''
as $$
begin
  perform kernel.require_service();
  delete from kernel.worker w where w.id = worker;
  update kernel.job set available_at = kernel.now()
  where id in (select id from kernel.job where worker_id = worker for no key update skip locked);
  perform pg_notify('kj_work', '');
end $$;

comment on function kj_worker.retire is
  'End the leases of a worker that is known to be gone, so nobody waits for them to run out.';
