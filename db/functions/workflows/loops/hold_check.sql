create or replace function kj_worker.hold_check(turn bigint, worker uuid, process jsonb)
returns boolean
language plpgsql security definer set search_path = ''
as $$
begin
  perform kernel.require_service();
  update kernel.pass p set process = hold_check.process where p.turn_id = turn and p.worker_id = worker;
  return found;
end $$;

comment on function kj_worker.hold_check is
  'Whether a pass''s check is still this worker''s. If so, its process is on record for whoever takes over.';
