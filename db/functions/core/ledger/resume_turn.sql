create or replace function kernel.resume_turn(turn kernel.turn)
returns kj.asks
language plpgsql
as $$
begin
  -- A server's question comes during a call, so its turn has kept its job.
  if (select a.options ? 'during' from kernel.ask a where a.id = turn.ask_id) then
    perform kernel.move_turn(turn, 'running');
  else
    perform kernel.move_turn(turn, 'queued');
    perform kernel.enqueue(turn.context_id, 'turn', turn.id);
  end if;
  return kj.ask(turn.ask_id::text);
end $$;

comment on function kernel.resume_turn is 'Queue a turn in the transaction that answered its ask, and return that ask.';
