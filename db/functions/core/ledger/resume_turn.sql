create or replace function kernel.resume_turn(turn kernel.turn)
returns kj.asks
language plpgsql
as $$
begin
  perform kernel.move_turn(turn, 'queued');
  perform kernel.enqueue(turn.context_id, 'turn', turn.id);
  return kj.ask(turn.ask_id::text);
end $$;

comment on function kernel.resume_turn is 'Queue a turn in the transaction that answered its ask, and return that ask.';
