create or replace function kernel.disown_turn(turn kernel.turn, cause text)
returns void
language plpgsql
as $$
declare
  call bigint;
begin
  if turn.ask_id is not null then
    perform kernel.record_decision(turn, turn.ask_id, 'void', kernel.caller(), cause);
    turn.ask_id := null;
  end if;
  perform kernel.abandon_step(turn, cause);
  -- A call that had not started by the backup may have since, so its model must not be told that nothing ran.
  for call in
    select r.block_id from kernel.in_flight(turn) r join kernel.block b on b.id = r.block_id
    where b.kind = 'tool_call' order by r.position
  loop
    perform kernel.revise_block(turn.context_id, call, turn.performer_id, new_status => 'error');
    perform kernel.add_round_block(turn, 'tool_result', format(
      '[Outcome unknown: %s that was made before this call started. It may have run since. It will not be run now.]',
      cause
    ), 'error', parent => call);
  end loop;
  perform kernel.end_turn(turn, 'cancelled');
end $$;

comment on function kernel.disown_turn is 'End a locked turn that may have gone on elsewhere.';
