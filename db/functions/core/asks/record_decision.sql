create or replace function kernel.record_decision(
  turn kernel.turn, ask uuid, verdict text, decider integer, reason text
)
returns void
language plpgsql
as $$
begin
  insert into kernel.decision values (ask, turn.performer_id, verdict, decider, reason, kernel.now());
  perform kernel.record_event(turn.context_id, 'ask', jsonb_build_object('ask', ask, 'state', verdict));
end $$;

comment on function kernel.record_decision is 'Answer an ask of a locked turn.';
