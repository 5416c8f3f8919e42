create or replace function kernel.turn_down(turn kernel.turn, verdict text, reason text)
returns kj.asks
language plpgsql
as $$
declare
  asked kernel.ask := (select a from kernel.ask a where a.id = turn.ask_id);
  deed text := case when asked.tool = 'ask' then 'declined to answer' else verdict || ' it' end;
begin
  perform kernel.record_decision(turn, turn.ask_id, verdict, kernel.actor(), reason);
  perform kernel.decline_call(
    turn, asked.call_block_id, concat_ws(': ', kernel.name_of(kernel.actor()) || ' ' || deed, reason)
  )
  -- A server's question is declined to the server, and the call goes on.
  where not asked.options ? 'during';
  return kernel.resume_turn(turn);
end $$;

comment on function kernel.turn_down is 'Close a pending ask without running it, and resume its turn with a receipt.';
