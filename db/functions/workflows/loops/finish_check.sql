create or replace function kj_worker.finish_check(
  turn bigint, worker uuid, exit_code integer, output text, commit_hash text, problem text
)
returns void
language plpgsql security definer set search_path = ''
set lock_timeout = '100ms'
as $$
declare
  pass kernel.pass;
begin
  perform kernel.require_service(), kernel.require_person('report a check');
  perform from kernel.head h join kernel.pass p on p.loop_id = h.context_id
  where p.turn_id = turn for no key update of h;
  select * into pass from kernel.pass p where p.turn_id = turn and p.worker_id = worker;
  if not found then
    -- The loop was stopped, or another worker took the check over.
    return;
  elsif problem is not null then
    perform kernel.end_loop(pass.loop_id, 'gave_up', problem);
  else
    perform kernel.end_pass(
      pass, case exit_code when 0 then 'passed' else 'failed' end, output, exit_code, commit_hash
    );
    perform kernel.go_on(pass.loop_id);
  end if;
end $$;

comment on function kj_worker.finish_check is
  'Record a check, and begin the next pass in the same transaction. A `problem` with it or the commit ends the loop.';
