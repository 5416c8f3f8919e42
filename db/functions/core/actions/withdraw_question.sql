create or replace function kernel.withdraw_question(turn kernel.turn)
returns kernel.turn
language plpgsql
as $$
begin
  if turn.ask_id is null then
    return turn;
  end if;
  perform kernel.record_decision(turn, turn.ask_id, 'void', turn.performer_id, 'the server no longer waits for it');
  perform kernel.move_turn(turn, 'running');
  return (select t from kernel.turn t where t.id = turn.id);
end $$;

comment on function kernel.withdraw_question is
  'Void the pending ask of a turn that a worker holds, which can only be a server''s question. Returns the turn.';
