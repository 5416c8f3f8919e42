create or replace function kernel.release_result(turn kernel.turn)
returns void
language sql
as $$
  select kernel.revise_block(
    turn.context_id, a.call_block_id, turn.performer_id, a.options ->> 'output',
    (a.options ->> 'status')::kernel.block_status, more_detail => a.options -> 'detail'
  )
  from kernel.ask a where a.id = turn.ask_id and a.tool = 'result'
$$;

comment on function kernel.release_result is
  'If a turn''s ask holds a result, give that to the model. Nothing has to run, so the decision is all there is to it.';
