create or replace function kj_worker.hold_attempt(context uuid, worker uuid, step text, process jsonb)
returns boolean
language plpgsql security definer set search_path = ''
as $$
begin
  perform kernel.require_service();
  update kernel.attempt a set process = hold_attempt.process
  from kernel.context c where c.uid = context and a.context_id = c.id and a.worker_id = worker
    and (step = 'fill') = (a.start_digest is null);
  return found;
end $$;

comment on function kj_worker.hold_attempt is
  'Whether an attempt''s folder or check is still this worker''s. If so, its process is on record for whoever takes over.';
