create or replace function kernel.move_turn(
  turn kernel.turn, new_state kernel.turn_state, ask uuid default null, detail jsonb default '{}'
)
returns void
language plpgsql
as $$
begin
  update kernel.turn t set state = new_state, ask_id = ask where t.id = turn.id;
  perform kernel.record_event(
    turn.context_id, 'turn', jsonb_build_object('turn', turn.id, 'state', new_state, 'ask', ask) || detail
  );
end $$;

comment on function kernel.move_turn is 'Move a live turn between queued, running and waiting, and say so on the feed.';
