create or replace function kernel.turn_down(turn kernel.turn, verdict text, reason text)
returns kj.asks
language plpgsql
as $$
begin
  perform kernel.record_decision(turn, turn.ask_id, verdict, kernel.actor(), reason);
  perform kernel.decline_call(
    turn, (select call_block_id from kernel.ask where id = turn.ask_id),
    concat_ws(': ', format('%s %s it', kernel.name_of(kernel.actor()), verdict), reason)
  );
  return kernel.resume_turn(turn);
end $$;

comment on function kernel.turn_down is 'Close a pending ask without running it, and resume its turn with a receipt.';
