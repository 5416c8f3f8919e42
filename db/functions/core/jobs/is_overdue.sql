create or replace function kj_worker.is_overdue(worker uuid)
returns boolean
language plpgsql security definer set search_path = ''
set lock_timeout = '1s'
as $$
begin
  perform kernel.require_service();
  -- This fails where a heartbeat would wait, as during a redaction or an upgrade. Such a silence is not the worker's.
  lock table kernel.worker, kernel.job in row exclusive mode;
  return not exists (select from kernel.worker w where w.id = worker and w.alive_until > kernel.now());
end $$;

comment on function kj_worker.is_overdue is 'Whether a worker''s lease has run out, though it could have renewed it.';
