create or replace function kernel.record_decision(turn kernel.turn, verdict text, decider integer, reason text)
returns void
language plpgsql
as $$
begin
  insert into kernel.decision values (turn.ask_id, verdict, decider, reason, kernel.now());
  perform kernel.record_event(turn.context_id, 'ask', jsonb_build_object('ask', turn.ask_id, 'state', verdict));
end $$;

comment on function kernel.record_decision is 'Answer the ask that a turn waits on.';
