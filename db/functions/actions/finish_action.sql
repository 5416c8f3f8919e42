create or replace function kj_worker.finish_action(target bigint, token bigint, ask uuid, exit_code integer, output text)
returns void
language plpgsql security definer set search_path = ''
as $$
declare
  turn kernel.turn := kernel.lock_turn(target, token);
begin
  -- Safe to repeat: a worker whose connection dropped sends the result again rather than lose it.
  if not exists (select from kernel.outcome where ask_id = ask) then
    update kernel.job set process = null where turn_id = turn.id;
    perform kernel.record_outcome(turn, ask, case exit_code when 0 then 'succeeded' else 'failed' end, exit_code, output);
  end if;
end $$;

comment on function kj_worker.finish_action is 'Record the result of an action. A null exit code means that it did not end by itself.';
